#include "providers/azure/spot_watch.h"

#include <algorithm>
#include <utility>

namespace stowage::azure {
namespace {

// A whole subscription may list 300 pages of VMs a minute in a region, and 60 of AKS's machines. This takes 12.
constexpr absl::Duration kRestForEachPage = absl::Seconds(5);
constexpr absl::Duration kRestWhenThrottled = absl::Seconds(30);

}  // namespace

void SpotWatch::NoteLaunch(const Machine& machine) {
  const std::lock_guard lock(mutex_);
  if (machine.capacity_type == kSpot) machines_.try_emplace(machine.id, Watched{machine.region});
}

void SpotWatch::NoteTermination(const std::string& id) {
  const std::lock_guard lock(mutex_);
  if (const auto found = machines_.find(id); found != machines_.end()) found->second.given_up = true;
}

void SpotWatch::NoteListing(const std::string& region, const absl::StatusOr<Listing>& listing, absl::Time now) {
  const std::lock_guard lock(mutex_);
  Pace& pace = regions_[region];
  if (absl::IsUnavailable(listing.status())) pace.next = now + kRestWhenThrottled;
  if (!listing.ok()) return;
  // For a single page, the caller's own pace will do.
  pace = {.listed = true, .next = listing->pages > 1 ? now + kRestForEachPage * listing->pages : now};
  for (auto& [id, watched] : machines_) watched.suspect = watched.suspect || watched.region == region;
  for (const Instance& each : listing->instances) {
    if (each.machine.capacity_type != kSpot || each.deleting) continue;
    if (each.machine.state == MachineState::kPending && !machines_.contains(each.machine.id)) continue;
    machines_.try_emplace(each.machine.id, Watched{region}).first->second.suspect = each.vm_gone;
  }
}

bool SpotWatch::IsListingDue(const std::string& region, absl::Time now) {
  const std::lock_guard lock(mutex_);
  const Pace& pace = regions_[region];
  const auto is_there = [&](const auto& each) { return each.second.region == region; };
  return now >= pace.next && (!pace.listed || std::ranges::any_of(machines_, is_there));
}

std::map<std::string, std::string> SpotWatch::TakeSuspects() {
  std::map<std::string, std::string> suspects;
  const std::lock_guard lock(mutex_);
  for (auto& [id, watched] : machines_) {
    if (std::exchange(watched.suspect, false)) suspects[id] = watched.region;
  }
  return suspects;
}

bool SpotWatch::Forget(const std::string& id) {
  const std::lock_guard lock(mutex_);
  const auto entry = machines_.extract(id);
  return entry && !entry.mapped().given_up;
}

}  // namespace stowage::azure
