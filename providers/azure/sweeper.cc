#include "providers/azure/sweeper.h"

#include "stowage/internal/cluster_mark.h"
#include "support/cache/timer.h"

namespace stowage::azure {
namespace {

// Longer than any launch that is still being retried.
constexpr absl::Duration kAbandonedAfter = absl::Minutes(30);

// All of a provisioner's keys begin with its cluster's mark. Any other key stands only for itself.
std::string MarkOrKey(const std::string& key) {
  const std::string_view mark = internal::MarkOf(key);
  return mark.empty() ? key : std::string(mark) + '-';
}

absl::StatusOr<std::set<std::string>> MarksInUse(Fleet& fleet, const CallContext& context) {
  const absl::StatusOr<Listing> listing = fleet.List(context);
  if (!listing.ok()) return listing.status();
  std::set<std::string> marks;
  for (const Instance& each : listing->instances) {
    if (!each.is_only_a_record() && !each.deleting) marks.insert(MarkOrKey(each.machine.idempotency_key));
  }
  return marks;
}

absl::Status DeleteUnlessInUse(Fleet& fleet, const std::string& cluster, const std::string& name,
                               const CallContext& context) {
  const absl::StatusOr<Instance> instance = fleet.Read(name, context);
  if (!instance.ok()) {
    return absl::IsNotFound(instance.status()) ? fleet.DeleteLeftovers(name, context) : instance.status();
  }
  return instance->cluster == cluster && instance->is_only_a_record() ? fleet.Delete(name, context) : absl::OkStatus();
}

}  // namespace

void Sweeper::NoteLaunch(const std::string& idempotency_key, const absl::Status& outcome) {
  std::string sign = MarkOrKey(idempotency_key);
  const absl::Time now = cache::TimerNow(options_.clock);
  const std::lock_guard lock(mutex_);
  if (outcome.ok() && sign == idempotency_key) {
    own_.erase(sign);
  } else {
    own_.insert(std::move(sign));
  }
  std::erase_if(failed_,
                [&](const auto& each) { return each.first == idempotency_key || each.second < now - kAbandonedAfter; });
  if (!outcome.ok() && !IsPassing(outcome)) failed_[idempotency_key] = now;
}

void Sweeper::NoteTermination(const std::string& idempotency_key) {
  const std::lock_guard lock(mutex_);
  if (!internal::MarkOf(idempotency_key).empty()) own_.insert(MarkOrKey(idempotency_key));
}

bool Sweeper::IsOwn(const std::string& idempotency_key) {
  const std::lock_guard lock(mutex_);
  return own_.contains(MarkOrKey(idempotency_key));
}

bool Sweeper::HasFailed(const std::string& idempotency_key) {
  const std::lock_guard lock(mutex_);
  return failed_.contains(idempotency_key);
}

Sweeper::Result Sweeper::Sweep(Fleet& fleet, bool everything, const CallContext& context) {
  const absl::StatusOr<Leftovers> leftovers = fleet.ListLeftovers(context);
  if (!leftovers.ok()) return {leftovers.status()};
  absl::StatusOr<std::set<std::string>> in_use = std::set<std::string>();
  if (everything && !leftovers->empty()) in_use = MarksInUse(fleet, context);
  if (!in_use.ok()) return {in_use.status()};
  const absl::Time cutoff = cache::TimeOfDay(options_.clock) - kAbandonedAfter;
  Result result;
  for (const auto& [key, since] : *leftovers) {
    const std::string name = MachineName(options_.cluster, key);
    const providers::NameLocks::Guard idle(names_, name, {.deadline = absl::InfinitePast()});
    const bool abandoned = since < cutoff;
    if (!idle.status().ok() || (!everything && !abandoned && !HasFailed(key))) continue;
    // Whoever uninstalls has launched nothing, so then it is enough that no cluster with this mark has a machine.
    if (!IsOwn(key) && (!everything || !abandoned || in_use->contains(MarkOrKey(key)))) {
      result.spared.Update(
          absl::FailedPreconditionError("those of " + name + " may be another cluster's of the same name"));
      continue;
    }
    const absl::Status status = DeleteUnlessInUse(fleet, options_.cluster, name, context);
    if (!IsInterfaceHeld(status)) {
      result.failure.Update(status);
    } else if (everything) {
      result.failure.Update(absl::UnavailableError(status.message()));
    }
  }
  return result;
}

}  // namespace stowage::azure
