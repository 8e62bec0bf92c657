// Quick guesses, for every node, at what removing it would save. They choose what to solve and decide nothing.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "core/consolidate/spot_prices.h"

namespace stowage::consolidate {

// What a saving is counted in. With kFreeNodes, there are no others, and each is priced at core::kFreeNodeWorth.
enum class SavingIn { kMoney, kFreeNodes };

inline Money CostIn(SavingIn unit, const LayoutNode& node) {
  return unit == SavingIn::kMoney ? node.cost : core::kFreeNodeWorth;
}

// In dollars an hour.
struct SavingEstimate {
  NodeId node;
  double cost = 0;
  double charge = 0;  // as if none of its pods had moved yet
  double worth = 0;   // of its pods, packed without waste on the nodes that suit them best
  // With the pods that fit elsewhere gone, and the rest on the one cheapest node that holds them. Of topology, it only
  // knows when a spread keeps a pod in its zone.
  double saving_alone = 0;
  bool outranked = false;  // a more wanted pool or region could launch a node for one of its pods

  double waste() const { return cost - worth - charge; }
  bool wasteful() const { return waste() > 0; }
  // By more than these guesses are likely to be off.
  bool plainly_wasteful() const { return waste() > cost / 5; }
  bool worth_a_try_alone() const { return saving_alone > charge; }
};

class Screens {
 public:
  // `layout` outlives this. No fallback changes one of `topology_keys`.
  Screens(const Layout& layout, const explain::Names& topology_keys, SavingIn unit);

  // For these nodes, the least used first.
  std::vector<SavingEstimate> Of(const std::vector<NodeId>& nodes) const;

 private:
  // What the pods of one admission class could have, from one tier up.
  struct LaunchMenu {
    std::vector<MenuItem> items;  // cheapest first; none is beaten in price, tier and room at once
    std::map<std::string_view, std::vector<MenuItem>> items_by_zone;  // empty unless spot nodes' zones matter
    std::map<int, std::vector<double>> prices_by_tier;
    Load demand;
  };
  class Lister;
  // All that is read of a workload for each of its pods, close together.
  struct Traits {
    double worth = 0;  // of one pod
    int rank = 0;
    int likeness = 0;  // equal for pods of one size that accept the same nodes
    int menu = 0;
    int best_tier = 0;
    bool keeps_zones_even = false;  // by a required spread, on a menu whose zones differ
  };
  using Homes = std::vector<std::vector<NodeId>>;  // by likeness: some nodes with room for one such pod

  void PriceResources(LaunchMenu& menu) const;
  // The most wanted tier that can launch a node for the workload, or a higher number than any.
  int BestTier(const LayoutWorkload& workload) const;
  Traits TraitsOf(WorkloadId workload, int likeness) const;
  const Load& LoadOf(WorkloadId workload) const {
    return layout_->workloads()[examples_[traits_[workload].likeness]].load;
  }
  // Whether the workload's spread lets no pod leave the zone, as none has fewer.
  bool IsHeldIn(const std::string& zone, WorkloadId workload) const;
  // Of one node for all these pods, if there is one.
  std::optional<double> ReplacementPrice(const LayoutNode& node, const std::vector<WorkloadId>& pods) const;
  double SavingAlone(NodeId node, std::vector<WorkloadId> pods, const Homes& homes,
                     IdVector<NodeId, Load>& spare) const;

  const Layout* layout_;
  SavingIn unit_;
  std::vector<LaunchMenu> menus_;
  std::map<int, int> menu_of_admission_;
  IdVector<WorkloadId, Traits> traits_;
  std::vector<WorkloadId> examples_;  // by likeness
};

}  // namespace stowage::consolidate
