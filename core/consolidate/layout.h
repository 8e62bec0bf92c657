// The cluster as the moves so far would leave it. Nothing is carried out during the search, so a node that one move
// launches and a later one removes is never bought, and a pod goes straight to its last place.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "core/consolidate/allowance.h"
#include "core/problem/free_nodes.h"
#include "core/problem/id.h"
#include "core/problem/node_shape.h"

namespace stowage::consolidate {

using core::IdVector;
using NodeId = core::Id<struct LayoutNode>;  // the problem's nodes, then every one that a move has launched
using PodId = core::Id<struct LayoutPod>;
using WorkloadId = core::Id<struct LayoutWorkload>;  // as the cluster's workloads

// Thousandths of each of Layout::resources().
using Load = std::vector<int64_t>;

inline bool Fits(const Load& load, const Load& room) {
  for (size_t at = 0; at < load.size(); ++at) {
    if (load[at] > room[at] && load[at] > 0) return false;
  }
  return true;
}

inline void AddLoad(const Load& load, int64_t times, Load& sum) {
  for (size_t at = 0; at < load.size(); ++at) sum[at] = internal::Saturate(sum[at] + internal::Wide{load[at]} * times);
}

struct LayoutWorkload : core::Workload {
  Load load;          // of one pod
  int admission = 0;  // equal for workloads that accept the same nodes
  int rank = 0;       // by name, so that the problem's order does not matter
  uint64_t name_hash = 0;
  std::vector<PodId> pods;
};

struct LayoutPod {
  WorkloadId workload;
  const Pod* object = nullptr;  // null for a replica, and for a daemon pod that has yet to start
  int ordinal = 0;              // of a replica
  bool movable = false;
  NodeId origin;  // where it really runs
  NodeId node;
  NodeId was;     // its node before the move in hand
  NodeId anchor;  // headroom: the last real node that it was moved off

  bool terminating() const { return object != nullptr && object->terminating; }
};

struct LayoutNode {
  const Node* object = nullptr;
  core::NodeShape shape;
  const NodePool* pool = nullptr;
  Money cost;                              // its price, less any commitment that covers it
  int tier = 0;                            // higher is less wanted
  const std::string* spot_type = nullptr;  // its instance type, if it is spot
  RemovalEligibility eligibility;
  std::optional<PlannedNode> planned;  // without its pods; missing for a node that exists
  bool alive = true;
  bool leaving = false;                               // the move in hand removes it
  RemovalCause cause = RemovalCause::kUnderutilized;  // once it is not
  int changed_at = 0;                                 // the move that launched or removed it
  std::vector<PodId> pods;
  Load spare;
  Verdict note;  // why the last try to remove it failed

  const std::string* Label(std::string_view key) const { return FindLabel(shape.labels, key); }
  bool free() const { return shape.price && core::IsFree(cost); }
  bool takes_pods() const { return alive && core::TakesPods(*object); }
  // Whether it counts for the pool's replicas and spreads. One that is being deleted is as good as gone.
  bool CountsFor(const NodePool& other) const { return pool == &other && object->state != NodeState::kDeleting; }
  // Whether pods may be moved onto it. On a node that is due to go they would be evicted twice, and a saving can wait
  // for a node that is ready.
  bool receives(bool for_saving) const {
    return takes_pods() && !eligibility.due && (!for_saving || object->state == NodeState::kReady);
  }
};

struct LayoutMove {
  std::vector<std::pair<NodeId, RemovalCause>> removals;
  std::vector<std::pair<PodId, NodeId>> shifts;  // onto nodes that are there already
  std::vector<std::pair<PlannedNode, std::vector<PodId>>> launches;
};

// Whether the pool's own rules count its nodes one by one.
inline bool CountsNodes(const NodePool* pool) { return pool != nullptr && (pool->replicas || !pool->spreads.empty()); }

class Layout {
 public:
  // Both outlive this.
  Layout(const core::Cluster& cluster, const ConsolidateOptions& options);

  const core::Cluster& cluster() const { return *cluster_; }
  const Problem& problem() const { return cluster_->problem(); }
  const ConsolidateOptions& options() const { return *options_; }
  const core::PodBudgets& pod_budgets() const { return pod_budgets_; }
  // Every resource that some pod asks for.
  const std::vector<std::string>& resources() const { return resources_; }
  const IdVector<WorkloadId, LayoutWorkload>& workloads() const { return workloads_; }
  const IdVector<PodId, LayoutPod>& pods() const { return pods_; }
  const LayoutPod& pod(PodId id) const { return pods_[id]; }
  // The terminating pods that will be made again, even if their nodes are gone.
  const std::vector<LayoutPod>& returning() const { return returning_; }
  // The reference stays good as nodes are launched.
  const LayoutNode& node(NodeId id) const { return nodes_[id.index()]; }
  // These take in the nodes that are not alive.
  size_t node_count() const { return nodes_.size(); }
  core::IdRange<NodeId> node_ids() const { return {NodeId(0), NodeId(std::ssize(nodes_))}; }
  core::IdRange<NodeId> real_node_ids() const { return {NodeId(0), NodeId(std::ssize(problem().nodes))}; }
  const RemovalAllowance& allowance() const { return allowance_; }
  int moves() const { return moves_; }

  int IndexOf(const NodePool* pool) const { return static_cast<int>(pool - cluster_->pools().data()); }
  size_t tiers() const { return 2 * weights_.size(); }
  int TierOf(const NodePool& pool, const std::string& region) const;
  // What a node without pods has to spare.
  Load RoomOf(const core::NodeShape& shape) const;
  NodeId NodeNamed(std::string_view name) const { return NodeId(node_named_.at(name)); }
  std::string NameOf(PodId pod) const;
  const LayoutWorkload& WorkloadOf(PodId pod) const { return workloads_[pods_[pod].workload]; }
  bool IsHeadroom(PodId pod) const { return WorkloadOf(pod).role == PodRole::kHeadroom; }
  std::vector<PodId> MovablePods(NodeId id) const;
  bool Admits(WorkloadId workload, NodeId id) const;
  // The live nodes in an order that depends on what they are and hold, not on how they came to be.
  const std::vector<NodeId>& Alive() const;
  Money Price() const;
  // The nodes that count towards a static pool's replicas.
  int64_t Staying(const NodePool& pool) const;

  void Note(NodeId id, Verdict note) { Edit(id).note = std::move(note); }
  // Each Apply is followed by one of the other two.
  void Apply(LayoutMove move);
  void Commit();
  void Undo();
  // Keeps a removed node in the place of a new one that gets, among others, a pod of the same workload for each of
  // `residents`, the pods that really run on it. Not during a move.
  void Revive(NodeId removed, NodeId planned, const std::vector<PodId>& residents);
  // Of the move in hand.
  const std::vector<PodId>& shifted() const { return shifted_; }
  const std::vector<NodeId>& removed() const { return removed_; }
  bool WasAlive(NodeId id) const { return id < first_launch_ && (node(id).alive || node(id).leaving); }

 private:
  LayoutNode& Edit(NodeId id) { return nodes_[id.index()]; }
  void CountRemoval(NodeId id, int64_t times);
  void AddWorkloads();
  void AddPods();
  PodId AddPod(const LayoutPod& pod);
  NodeId AddNode(const Node& object);
  void AwaitDaemons(NodeId id);
  void DiscountCommitted();
  void Seat(PodId id, NodeId to);
  void Shift(PodId id, NodeId to);

  const core::Cluster* cluster_;
  const ConsolidateOptions* options_;
  core::PodBudgets pod_budgets_;
  RemovalAllowance allowance_;
  std::vector<std::string> resources_;
  std::vector<int> weights_;  // of the pools, heaviest first
  IdVector<WorkloadId, LayoutWorkload> workloads_;
  IdVector<PodId, LayoutPod> pods_;
  std::vector<LayoutPod> returning_;
  std::deque<LayoutNode> nodes_;
  std::deque<Node> launched_;
  absl::flat_hash_map<std::string_view, int> node_named_;
  int moves_ = 0;
  std::vector<PodId> shifted_;
  std::vector<NodeId> removed_;
  NodeId first_launch_;
  mutable std::vector<IdVector<NodeId, std::optional<bool>>> admits_;  // by admission
  mutable std::optional<std::vector<NodeId>> alive_;
};

}  // namespace stowage::consolidate
