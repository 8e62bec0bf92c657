// The machines that really exist, as the nodes of a problem, and what the pools allow beside them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/problem/node_shape.h"
#include "core/problem/running_use.h"
#include "stowage/fake_provider.h"
#include "stowage/verify.h"

namespace stowage::sim {

// A node is NodeState::kDeleting once its machine's end is set or it has expired, and ready until then.
class Fleet {
 public:
  // Whether Overrun also minds the catalog's quotas, which the cloud enforces by itself.
  enum class Quotas { kOwn, kAll };

  Fleet(const Problem& problem, Quotas quotas, absl::Duration longest_launch);
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;

  const core::Cluster& rules() const { return rules_; }
  // These two are in the same order.
  const std::vector<FakeMachine>& machines() const { return machines_; }
  const std::vector<Node>& nodes() const { return problem_.nodes; }
  // Null if there is none.
  const FakeMachine* Find(const std::string& machine_id) const;

  void Follow(const std::vector<FakeMachine>& machines);
  void Add(const FakeMachine& machine);
  void AdvanceTo(absl::Time now);

  // Why the pool cannot launch one of the offerings, or does not give it these labels or hugepages.
  std::optional<Violation> FaultOf(const LaunchRequest& request) const;
  // The limit, quota or number of replicas that one more node would pass.
  std::optional<Violation> Overrun(const NodePool& pool, const Labels& own_labels, const Offering& offering);

 private:
  Node NodeOf(const FakeMachine& machine) const;

  Problem bare_problem_;  // with no nodes
  core::Cluster bare_rules_;
  Problem problem_;
  core::Cluster rules_;
  absl::Duration longest_launch_;
  std::vector<FakeMachine> machines_;
  std::optional<core::RunningUse> use_;  // until the nodes change
};

}  // namespace stowage::sim
