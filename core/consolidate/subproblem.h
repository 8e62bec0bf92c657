// The problem of finding new places for a few pods, cut down to what bears on them.
//
// Nodes that may take the pods are copied, with the room of unrelated pods taken off their allocatable. All others
// shrink to one stand-in for each kind of node, which holds the related pods and keeps its domains in the count. Limits
// and quotas state what is left while the nodes to be removed still run.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/consolidate/rule_index.h"
#include "core/problem/surroundings.h"

namespace stowage::consolidate {

struct Subproblem {
  Problem problem;  // each pod is named by its id
  core::Surroundings around;
  int64_t size = 0;  // roughly, the work of a quick solve, in pods
};

class Reducer {
 public:
  // Both outlive this.
  Reducer(const Layout& layout, const RuleIndex& rules);

  // Places `pending` while the nodes `leaving` go. With `alone`, only on new nodes.
  Subproblem Build(const std::vector<NodeId>& leaving, const std::vector<PodId>& pending, bool alone);

  // The labels over which rules tie the pods of different nodes together.
  const explain::Names& topology_keys() const { return topology_keys_; }

 private:
  enum class Role : char { kAbsent, kStandIn, kShut, kOpen };  // of a node
  enum class Need : char { kNone, kNear, kAll };               // which pods of a workload matter
  using Roles = IdVector<NodeId, Role>;
  using Needs = IdVector<WorkloadId, Need>;
  using Wanted = std::map<WorkloadId, int>;  // the pods to place

  void ChooseReceivers(const Wanted& wanted, bool for_saving, bool only_free, Roles& roles) const;
  core::Surroundings SurroundingsOf(const std::vector<NodeId>& leaving, const Wanted& wanted, const Roles& roles) const;
  Needs NeedsOf(const Wanted& wanted, const core::Surroundings& around) const;
  Node Copy(NodeId node, bool open, const Needs& needs) const;
  int LookOf(NodeId node);
  void AddPods(const std::vector<PodId>& pending, const Needs& needs, const Roles& roles,
               const IdVector<NodeId, const std::string*>& homes, Subproblem& sub) const;
  void ReduceLimits(const Roles& roles, Problem& problem) const;
  void ReduceQuotas(const Roles& roles, Problem& problem);

  const Layout* layout_;
  const RuleIndex* rules_;
  explain::Names label_keys_;  // those that copies of nodes keep
  Problem base_;
  explain::Names topology_keys_;
  explain::Names look_keys_;
  absl::flat_hash_map<std::string, int> looks_;
  IdVector<NodeId, int> look_of_;
  IdVector<NodeId, std::vector<int>> quotas_of_;  // those whose requirements it meets
};

}  // namespace stowage::consolidate
