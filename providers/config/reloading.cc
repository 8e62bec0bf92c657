#include "providers/config/reloading.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "absl/time/clock.h"
#include "core/problem/pairing.h"
#include "providers/config/file_stamp.h"
#include "support/parallel/for_each.h"
#include "support/text/escape.h"

namespace stowage::config {
namespace {

// Longer than a cloud takes to show a new machine. After this, a repeated launch fares as it would after a restart.
constexpr absl::Duration kHandOverTime = absl::Minutes(5);
// Between tries of a file that was refused for a cause that may pass.
constexpr absl::Duration kRestAfterRefusal = absl::Minutes(1);
// Providers answer a poll sooner than this only if none of their sources is still fetching.
constexpr absl::Duration kPromptPoll = absl::Seconds(2);

bool MayHaveLaunched(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) || absl::IsCancelled(status) ||
         absl::IsAborted(status) || absl::IsUnknown(status) || absl::IsInternal(status);
}

std::set<std::string> FoldedIdsOf(const MachineList& list) {
  std::set<std::string> ids;
  for (const Machine& machine : list.machines) ids.insert(core::FoldedId(machine.id));
  return ids;
}

}  // namespace

absl::StatusOr<std::unique_ptr<ReloadingProvider>> ReloadingProvider::Open(const std::string& path,
                                                                           ReloadOptions options) {
  // First, so that an edit during the load counts as a change.
  std::string stamp = StampOfProvidersFile(path);
  absl::StatusOr<ProvidersFile> file = options.load(path, options.tickets);
  if (!file.ok()) return file.status();
  if (std::error_code error; !std::filesystem::is_regular_file(path, error))
    options.interval = absl::InfiniteDuration();
  return std::unique_ptr<ReloadingProvider>(
      new ReloadingProvider(path, std::move(options), *std::move(file), std::move(stamp)));
}

ReloadingProvider::ReloadingProvider(std::string path, ReloadOptions options, ProvidersFile file, std::string stamp)
    : path_(std::move(path)),
      options_(std::move(options)),
      cluster_(std::move(file.cluster)),
      stamp_in_use_(std::move(stamp)),
      current_(std::move(file.cloud)) {
  if (options_.interval == absl::InfiniteDuration()) return;
  looker_ = std::thread([this] {
    const auto rest = [this] {
      std::unique_lock lock(mutex_);
      return !wake_.wait_for(lock, absl::ToChronoNanoseconds(options_.interval),
                             [this] { return closing_.cancelled(); });
    };
    while (rest()) Look();
  });
}

ReloadingProvider::~ReloadingProvider() {
  {
    const std::lock_guard lock(mutex_);
    closing_.Cancel();
  }
  wake_.notify_all();
  if (looker_.joinable()) looker_.join();
}

absl::Status ReloadingProvider::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

int64_t ReloadingProvider::generation() const {
  const std::lock_guard lock(mutex_);
  return generation_;
}

void ReloadingProvider::Look() {
  DropStaleDuties();
  const std::string stamp = StampOfProvidersFile(path_);
  if (stamp != std::exchange(stamp_seen_, stamp)) return;
  if (stamp == stamp_in_use_) {
    stamp_refused_.clear();
    const std::lock_guard lock(mutex_);
    status_ = absl::OkStatus();
    return;
  }
  if (stamp == stamp_refused_ && options_.clock() < next_try_) return;

  absl::StatusOr<ProvidersFile> file = options_.load(path_, options_.tickets);
  if (StampOfProvidersFile(path_) != stamp) return;
  // What it lacks may be a file that the stamp leaves out.
  if (!file.ok()) return Refuse(stamp, file.status(), kRestAfterRefusal);
  if (!cluster_.empty() && file->cluster != cluster_) {
    return Refuse(
        stamp,
        absl::FailedPreconditionError(text::Excerpt(path_) + ": cluster: changing it from " + text::Quoted(cluster_) +
                                      " to " + text::Quoted(file->cluster) + " would put every machine out of sight"),
        absl::InfiniteDuration());
  }
  const auto set_comparing = [this](bool comparing) {
    const std::lock_guard lock(mutex_);
    comparing_ = comparing;
  };
  set_comparing(true);
  const absl::Status sight = CheckSight(*file->cloud);
  if (closing_.cancelled()) return;
  if (sight.ok()) {
    stamp_in_use_ = stamp;
    Swap(*std::move(file));
  } else {
    Refuse(stamp, sight, kRestAfterRefusal);
  }
  set_comparing(false);
}

// Asking the cloud covers all that can hide a machine: a provider, region, account or resource group that has changed.
absl::Status ReloadingProvider::CheckSight(CloudProvider& next) const {
  const CallContext context{absl::Now() + absl::Minutes(3), closing_};
  const Cloud current = Inner();
  // What the old providers cannot see is not lost, and the edit may be just what mends them.
  const absl::StatusOr<MachineList> before = current->ListMachines({context});
  if (!before.ok() || before->machines.empty()) return absl::OkStatus();
  const absl::StatusOr<MachineList> after = next.ListMachines({context});
  if (!after.ok()) {
    return absl::FailedPreconditionError(text::Excerpt(path_) + ": its providers cannot list the running machines: " +
                                         std::string(after.status().message()));
  }
  const std::set<std::string> shown = FoldedIdsOf(*after);
  for (const Machine& machine : before->machines) {
    if (machine.state == MachineState::kTerminating || shown.contains(core::FoldedId(machine.id))) continue;
    // It may have ended between the two listings.
    const absl::StatusOr<Machine> now = current->GetMachine({machine.id, context});
    if (now.ok() ? now->state == MachineState::kTerminating : absl::IsNotFound(now.status())) continue;
    return absl::FailedPreconditionError(text::Excerpt(path_) + ": its providers do not show the running machine " +
                                         text::Excerpt(machine.id) + " in " + text::Excerpt(machine.region) +
                                         ", which could then never be terminated; remove the nodes there first");
  }
  return absl::OkStatus();
}

void ReloadingProvider::Swap(ProvidersFile file) {
  cluster_ = std::move(file.cluster);
  stamp_refused_.clear();
  Cloud old;
  {
    const std::lock_guard lock(mutex_);
    old = std::exchange(current_, std::move(file.cloud));
    if (std::exchange(polled_, false)) unread_notices_[std::to_string(generation_)] = {old, options_.clock()};
    ++generation_;
    status_ = absl::OkStatus();
  }
  if (options_.report) options_.report(absl::OkStatus());
}

void ReloadingProvider::Refuse(const std::string& stamp, const absl::Status& why, absl::Duration rest) {
  next_try_ = options_.clock() + rest;
  {
    const std::lock_guard lock(mutex_);
    status_ = why;
  }
  if (stamp != std::exchange(stamp_refused_, stamp) && options_.report) options_.report(why);
}

void ReloadingProvider::DropStaleDuties() {
  std::vector<Cloud> released;
  const absl::Time stale = options_.clock() - kHandOverTime;
  const std::lock_guard lock(mutex_);
  for (Duties* duties : {&open_launches_, &unread_notices_, &unlisted_machines_}) {
    std::erase_if(*duties, [&](const auto& entry) {
      const Duty& duty = entry.second;
      // A machine that only earlier providers show is theirs for as long as it runs.
      if (duty.since > stale || (duties == &unlisted_machines_ && duty.cloud != current_)) return false;
      released.push_back(duty.cloud);
      return true;
    });
  }
}

void ReloadingProvider::Forget(Duties& duties, const std::string& key) {
  Duties::node_type released;
  const std::lock_guard lock(mutex_);
  released = duties.extract(key);
}

ReloadingProvider::Cloud ReloadingProvider::Inner() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

ReloadingProvider::Cloud ReloadingProvider::CloudOf(const std::string& machine_id) const {
  const std::lock_guard lock(mutex_);
  const auto found = unlisted_machines_.find(machine_id);
  return found == unlisted_machines_.end() ? current_ : found->second.cloud;
}

// Only the providers that began a launch are sure to repeat it unchanged, and in the same place.
LaunchResult ReloadingProvider::Launch(const LaunchRequest& request) {
  Cloud cloud;
  {
    const std::lock_guard lock(mutex_);
    Duty& duty = open_launches_.try_emplace(request.idempotency_key, Duty{current_}).first->second;
    if (duty.cloud == current_) duty.since = options_.clock();
    cloud = duty.cloud;
  }
  LaunchResult result = cloud->Launch(request);
  if (result.machine.ok()) {
    const std::lock_guard lock(mutex_);
    unlisted_machines_.try_emplace(result.machine->id, Duty{cloud, options_.clock(), result.machine->region});
  }
  if (!MayHaveLaunched(result.machine.status())) Forget(open_launches_, request.idempotency_key);
  return result;
}

absl::Status ReloadingProvider::Terminate(const MachineRequest& request) {
  return CloudOf(request.id)->Terminate(request);
}

absl::StatusOr<Machine> ReloadingProvider::GetMachine(const MachineRequest& request) {
  return CloudOf(request.id)->GetMachine(request);
}

absl::StatusOr<MachineList> ReloadingProvider::ListMachines(const ListMachinesRequest& request) {
  const Cloud cloud = Inner();
  absl::StatusOr<MachineList> list = cloud->ListMachines(request);
  if (!list.ok()) return list;
  const std::set<std::string> shown = FoldedIdsOf(*list);
  Duties unlisted;
  {
    const std::lock_guard lock(mutex_);
    unlisted = unlisted_machines_;
    if (cloud == current_ && !comparing_)
      std::erase_if(unlisted_machines_, [&](const auto& entry) { return shown.contains(core::FoldedId(entry.first)); });
  }
  for (const auto& [id, duty] : unlisted) {
    if (duty.cloud == cloud || shown.contains(core::FoldedId(id))) continue;
    absl::StatusOr<Machine> machine = duty.cloud->GetMachine({id, request.context});
    if (machine.ok()) {
      list->machines.push_back(*std::move(machine));
    } else if (!absl::IsNotFound(machine.status())) {
      if (std::ranges::count(list->unreachable_regions, duty.region) == 0)
        list->unreachable_regions.push_back(duty.region);
    } else if (duty.since + kHandOverTime <= options_.clock()) {
      Forget(unlisted_machines_, id);
    }
  }
  return list;
}

// A provider may have taken a notice off its queue and kept it for the next call. Only the leader polls, so no thread
// of this class may.
absl::StatusOr<std::vector<Interruption>> ReloadingProvider::PollInterruptions(
    const PollInterruptionsRequest& request) {
  Cloud cloud;
  std::vector<std::pair<std::string, Duty>> earlier;
  {
    const std::lock_guard lock(mutex_);
    polled_ = true;
    cloud = current_;
    earlier.assign(unread_notices_.begin(), unread_notices_.end());
  }
  std::vector<absl::StatusOr<std::vector<Interruption>>> answers(earlier.size() + 1);
  parallel::ForEach(answers.size(), static_cast<int>(answers.size()), [&](size_t i) {
    if (i == 0) {
      answers[i] = cloud->PollInterruptions(request);
      return;
    }
    PollInterruptionsRequest brief = request;
    brief.context.deadline = std::min(request.context.deadline, absl::Now() + 2 * kPromptPoll);
    const absl::Time began = options_.clock();
    answers[i] = earlier[i - 1].second.cloud->PollInterruptions(brief);
    if (answers[i].ok() && options_.clock() < began + kPromptPoll) Forget(unread_notices_, earlier[i - 1].first);
  });
  std::vector<Interruption> notices;
  for (const auto& answer : answers) {
    if (answer.ok()) notices.insert(notices.end(), answer->begin(), answer->end());
  }
  if (notices.empty()) return answers.front();
  return notices;
}

}  // namespace stowage::config
