// All that the pools can launch, as the nodes that it would make.
#pragma once

#include <string>
#include <vector>

#include "core/problem/node_load.h"
#include "stowage/simulator.h"

namespace stowage::sim {

struct Choice {
  const NodePool* pool = nullptr;
  Labels own_labels;
  const Offering* offering = nullptr;
  core::NodeShape shape;     // less Scenario::hidden
  std::vector<int> daemons;  // indexes into Problem::daemon_sets
  core::NodeLoad load;       // of those
  Money price;               // as it is billed
  absl::Time sold_out_until = absl::InfinitePast();
};

// What is left of the node's room beside the load.
Resources FreeRoom(const core::NodeResources& node, const core::NodeLoad& load);

class Menu {
 public:
  explicit Menu(const Scenario& scenario);
  Menu(const Menu&) = delete;
  Menu& operator=(const Menu&) = delete;

  const Problem& problem() const { return problem_; }
  const std::vector<Choice>& choices() const { return choices_; }
  // The choices that are not known to be sold out, cheapest first.
  const std::vector<size_t>& on_sale() const { return on_sale_; }
  // Rises whenever that list or a price changes.
  int64_t version() const { return version_; }
  // One choice for each kind of node that the pods' rules can tell apart.
  std::vector<size_t> Representatives() const;
  // The one that the machine was launched as.
  size_t ChoiceOf(const FakeMachine& machine) const;

  void NoteShortage(const Shortage& shortage, absl::Time now);
  void NotePrices(const Inventory& inventory);
  void AdvanceTo(absl::Time now);

 private:
  Problem problem_;
  core::Cluster rules_;
  std::vector<Choice> choices_;
  std::vector<size_t> on_sale_;
  int64_t version_ = 0;
  absl::Time next_change_ = absl::InfinitePast();
};

}  // namespace stowage::sim
