#include "core/provision/spare_room.h"

#include <algorithm>

#include "core/problem/kubelet.h"
#include "core/problem/prefetch.h"

namespace stowage::provision {

SpareRoom::SpareRoom(const ProvisionPass& pass, const std::vector<const PodSet*>& wanted) : resources_{kPods} {
  for (const PodSet* set : wanted) {
    for (const auto& [name, amount] : set->spec.requests) {
      // A node that states no attach limit has none, so those are left to the pods that have volumes.
      if (amount > Quantity() && !name.starts_with(kAttachLimitPrefix) && std::ranges::count(resources_, name) == 0)
        resources_.push_back(name);
    }
  }
  const size_t width = resources_.size();
  for (const PodSet& set : pass.problem.pods) core::Prefetch(set.spec.requests);
  loads_.resize(pass.workers.size() * width);
  for (size_t set = 0; set < pass.problem.pods.size(); ++set) {
    for (size_t at = 0; at < width; ++at) {
      const Quantity each = DemandOf(pass.problem.pods[set].spec, at);
      Quantity* loads = loads_.data() + at;
      for (const int seat : pass.seating().SeatsOf(set)) {
        if (seat >= 0) loads[seat * width] += each;
      }
    }
  }
}

Quantity SpareRoom::DemandOf(const PodSpec& spec, size_t resource) const {
  // A request below zero is set aside as a fault.
  return resource == 0 ? Quantity::Units(1) : std::max(spec.requests.Get(resources_[resource]), Quantity());
}

std::vector<Quantity> SpareRoom::DemandOf(const PodSpec& spec) const {
  std::vector<Quantity> demand(resources_.size());
  for (size_t at = 0; at < demand.size(); ++at) demand[at] = DemandOf(spec, at);
  return demand;
}

int SpareRoom::UsablePercent(size_t resource, const NodePool* pool) const {
  if (pool == nullptr || pool->headroom_percent <= 0 || pool->headroom_percent >= 100) return 100;
  return resources_[resource] == kCpu || resources_[resource] == kMemory ? 100 - pool->headroom_percent : 100;
}

Quantity SpareRoom::RoomOf(size_t resource, const Node& node, const NodePool* pool) const {
  const Quantity allocatable = node.allocatable.Get(resources_[resource]);
  const int percent = UsablePercent(resource, pool);
  return percent == 100 ? allocatable : core::PercentOf(allocatable, Quantity::Units(percent));
}

bool SpareRoom::Holds(size_t worker, const Node& node, const NodePool* pool, std::span<const Quantity> demand) const {
  // The count of pods goes last, as it seldom decides.
  for (size_t at = demand.size(); at-- > 0;) {
    if (demand[at] > Quantity() && loads_[worker * demand.size() + at] + demand[at] > RoomOf(at, node, pool))
      return false;
  }
  return true;
}

void SpareRoom::Fold(size_t worker, const NodePool* pool, const std::vector<const PodSet*>& kept, Node& node) const {
  const size_t width = resources_.size();
  std::vector<Quantity> room(width);
  for (size_t at = 0; at < width; ++at) room[at] = RoomOf(at, node, pool) - loads_[worker * width + at];
  for (const PodSet* set : kept) std::ranges::transform(room, DemandOf(set->spec), room.begin(), std::plus());
  for (size_t at = 0; at < width; ++at) {
    // The solve will take the pool's headroom off again.
    const int percent = UsablePercent(at, pool);
    const internal::Wide millis = std::max<int64_t>(room[at].millis(), 0);
    node.allocatable[resources_[at]] = Quantity::Millis(internal::Saturate((millis * 100 + percent - 1) / percent));
  }
}

}  // namespace stowage::provision
