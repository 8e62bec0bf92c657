#include "core/provision/history.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace stowage::provision {
namespace {

// Changes this close are recorded as one.
constexpr absl::Duration kOneChange = absl::Seconds(5);
// A workload that stays small for longer than this is not swinging.
constexpr absl::Duration kLongestTrough = absl::Minutes(5);
constexpr absl::Duration kShortestRest = absl::Minutes(15);

int Total(const Replicas& replicas) {
  int total = 0;
  for (const auto& [revision, pods] : replicas) total += pods;
  return total;
}

bool IsJust(const Replicas& replicas, const History::Count& count) {
  return replicas.size() == 1 && replicas.begin()->second == count.pods && replicas.begin()->first == count.revision;
}

// Returns by how many pods it has been scaled.
int Follow(History::Workload& workload, Replicas replicas, absl::Time now) {
  if (replicas == workload.replicas) return 0;
  Replicas growth = replicas;
  for (const auto& [revision, pods] : workload.replicas) growth[revision] -= pods;
  const bool rolls = growth.size() > 1;
  if (rolls && std::ranges::any_of(growth, [](const auto& entry) { return entry.second < 0; })) workload.replaced = now;
  workload.replicas = std::move(replicas);
  // The surge of a rollout is no swing.
  if (workload.replicas.size() > 1) return 0;
  const int added = Total(workload.replicas) - workload.size;
  workload.size += added;
  if (!rolls && added < 0) workload.shrank = now;
  if (!rolls && added > 0 && workload.shrank > workload.regrew && now - workload.shrank <= kLongestTrough) {
    workload.trough = now - workload.shrank;
    workload.regrew = now;
  }
  return std::abs(added);
}

}  // namespace

std::string_view RevisionOf(const PodSet& set) {
  const std::string* hash = FindLabel(set.spec.labels, "pod-template-hash");
  return hash != nullptr ? std::string_view(*hash) : std::string_view();
}

bool History::Workload::Swings(absl::Time now) const { return now - regrew <= kLongestTrough || now < ExpectedBack(); }

absl::Time History::Workload::ExpectedBack() const {
  return regrew < shrank && shrank - regrew <= kLongestTrough ? shrank + 2 * trough : absl::InfinitePast();
}

const std::string& History::NameOf(std::string_view namespace_name, std::string_view name) const {
  name_.assign(namespace_name).push_back('/');
  return name_.append(name);
}

void History::Note(const std::vector<Count>& counts, int pending, absl::Time now, absl::Duration horizon) {
  std::vector<int> earlier;  // by count, the one before it of the same workload
  earlier.reserve(counts.size());
  pods_ = 0;
  for (const Count& count : counts) {
    Entry& entry = workloads_[NameOf(count.namespace_name, count.name)];
    earlier.push_back(std::exchange(entry.last_count, static_cast<int>(earlier.size())));
    pods_ += count.pods;
  }
  int64_t changed = 0;
  for (auto each = workloads_.begin(); each != workloads_.end();) {
    const auto known = each++;
    Workload& workload = known->second.workload;
    const int last = std::exchange(known->second.last_count, -1);
    if (last >= 0 && earlier[last] < 0 && IsJust(workload.replicas, counts[last])) continue;
    Replicas replicas;
    for (int at = last; at >= 0; at = earlier[at]) replicas[std::string(counts[at].revision)] += counts[at].pods;
    changed += Follow(workload, std::move(replicas), now);
    if (last < 0 && now - workload.shrank > 2 * kLongestTrough) workloads_.erase(known);
  }
  if (!std::exchange(begun_, true)) changed = pending;
  while (!changes_.empty() && changes_.front().at + horizon <= now) changes_.pop_front();
  if (changed == 0) return;
  if (changes_.empty() || changes_.back().at + kOneChange <= now) changes_.push_back({now});
  changes_.back().pods += changed;
}

void History::NoteBoot(absl::Duration time) {
  boot_time_ += (std::max(time, absl::ZeroDuration()) - boot_time_) / (has_seen_boot() ? 4 : 1);
}

const History::Workload* History::Find(const std::string& name) const {
  const auto found = workloads_.find(name);
  return found == workloads_.end() ? nullptr : &found->second.workload;
}

// Whether it has been still for much longer than it ever paused between changes. Then what can be saved is saved at
// once, rather than bit by bit for hours.
bool History::IsAtRest(absl::Time now) const {
  absl::Duration rest = kShortestRest;
  for (size_t i = 1; i < changes_.size(); ++i) rest = std::max(rest, 2 * (changes_[i].at - changes_[i - 1].at));
  return changes_.empty() || now - changes_.back().at >= rest;
}

// The new pods of a rollout go where the scheduler likes, and so would take the room that a step counts on.
bool History::IsRolling(absl::Time now) const {
  int64_t rolling = 0;
  for (const auto& [name, entry] : workloads_)
    rolling += now - entry.workload.replaced < boot_time() ? entry.workload.size : 0;
  return rolling > 0 && IsMany(rolling);
}

absl::Duration History::Lifetime(absl::Time now, absl::Duration horizon) const {
  if (IsRolling(now)) return std::min(boot_time(), horizon);
  if (IsAtRest(now)) return horizon;
  int64_t changed = 0;
  for (auto change = changes_.rbegin(); change != changes_.rend(); ++change) {
    changed += change->pods;
    if (IsMany(changed)) return std::min(std::max(now - change->at, kOneChange), horizon);
  }
  return horizon;
}

}  // namespace stowage::provision
