#include "providers/aws/roster.h"

#include <algorithm>

#include "absl/time/clock.h"

namespace stowage::aws {
namespace {

constexpr size_t kMostIdsPerCall = 500;
constexpr absl::Duration kLongestZoneLookUp = absl::Seconds(10);
// The look-ups hold up a listing that is complete without them.
constexpr absl::Duration kLongestWatch = absl::Seconds(10);

// Whether the zone answered.
bool AddZone(const Api& api, const std::set<std::string>& ids, std::vector<Instance>& instances) {
  for (auto next = ids.begin(); next != ids.end();) {
    std::vector<std::string> batch;
    while (next != ids.end() && batch.size() < kMostIdsPerCall) batch.push_back(*next++);
    absl::StatusOr<std::vector<Instance>> found = GetInstances(api, batch);
    absl::Status rest;
    if (absl::IsNotFound(found.status())) found = GetEachInstance(api, batch, rest);
    if (!found.ok()) return false;
    std::ranges::copy_if(*found, std::back_inserter(instances), [](const Instance& each) { return !each.gone; });
  }
  return true;
}

}  // namespace

absl::StatusOr<Roll> Roster::List(const Api& api) {
  absl::StatusOr<std::vector<Instance>> all =
      FindInstances(api.Within((api.context.deadline - absl::Now()) * 2 / 3), {kNotTerminated});
  std::unique_lock lock(mutex_);
  if (all.ok()) {
    known_.clear();
    for (const Instance& each : *all) known_[each.machine.zone].insert(each.id);
    return Roll{*std::move(all)};
  }
  if (!MayBeOutage(all.status())) return all.status();
  const std::map<std::string, std::set<std::string>> known = known_;
  lock.unlock();
  Roll roll{.gap = all.status()};
  bool answered = false;
  for (const auto& [zone, ids] : known)
    answered = AddZone(api.Within(kLongestZoneLookUp), ids, roll.instances) || answered;
  if (!answered) return all.status();
  return roll;
}

void Roster::Add(const MachineId& launched) {
  const std::lock_guard lock(mutex_);
  known_[launched.zone].insert(launched.instance);
}

absl::Status Roster::Watch(const Api& api, Region& region, const std::vector<Instance>& instances) {
  if (instances.empty()) return absl::OkStatus();
  const Api brief = api.Within(kLongestWatch);
  absl::Status status;
  Notes stale;
  for (const Instance& each : instances) {
    if (each.capacity_block.empty() || !status.ok()) continue;
    const Known<std::vector<Reservation>> blocks = region.reservations.Get(brief, stale, {{.id = each.capacity_block}});
    status.Update(blocks.status());
    if (!blocks.ok() || (*blocks)->empty() || api.Now() < (*blocks)->front().closes()) continue;
    Notify({each.machine.id, Interruption::Kind::kReclaimed, (*blocks)->front().reclaimed}, api.TimerNow());
  }
  stale.clear();
  const Known<std::set<std::string>> ailing = region.ailing.Get(brief, stale);
  status.Update(stale.empty() ? ailing.status() : absl::UnavailableError(stale.front()));
  if (!ailing.ok() || !stale.empty()) return status;
  for (const Instance& each : instances) {
    // It may recover, and it keeps its disks, so whatever protects its node still holds.
    if ((*ailing)->contains(each.id)) Notify({each.machine.id, Interruption::Kind::kAtRisk, api.Now()}, api.TimerNow());
  }
  return status;
}

// Each notice also sets the machine's offering aside, so it is repeated only now and then.
void Roster::Notify(const Interruption& notice, absl::Time now) {
  const std::optional<Interruption::Kind> earlier = notified_.Find(notice.machine_id, now);
  if (earlier == notice.kind || earlier == Interruption::Kind::kReclaimed) return;
  notified_.Replace(notice.machine_id, notice.kind, now);
  const std::lock_guard lock(mutex_);
  notices_[notice.machine_id] = notice;
}

std::vector<Interruption> Roster::TakeNotices() {
  const std::lock_guard lock(mutex_);
  std::vector<Interruption> notices;
  for (auto& [id, notice] : std::exchange(notices_, {})) notices.push_back(std::move(notice));
  return notices;
}

}  // namespace stowage::aws
