#include "core/disrupt/standing.h"

#include <fmt/format.h>

#include <map>

#include "absl/container/flat_hash_map.h"
#include "core/cluster/node_shape.h"

namespace stowage {

std::string_view NameOf(RemovalCause cause) {
  constexpr std::array<std::string_view, 8> kNames = {"Deleting", "Interrupted", "Unhealthy",         "Expired",
                                                      "Drifted",  "Empty",       "PreferredCapacity", "Underutilized"};
  return kNames.at(static_cast<size_t>(cause));
}

namespace disrupt {
namespace {

// A missing label is no drift: dumps and hand-written nodes often leave labels out.
bool HasDrifted(const Node& node, const NodePool& pool) {
  const auto fails = [&](const Requirement& each) {
    const std::string* value = FindLabel(node.labels, each.key);
    return value != nullptr && !each.Allows(value);
  };
  const auto differs = [&](const auto& label) { return fails({label.first, Operator::kIn, {label.second}}); };
  return node.drifted || std::any_of(pool.requirements.begin(), pool.requirements.end(), fails) ||
         std::any_of(pool.labels.begin(), pool.labels.end(), differs);
}

struct Census {
  int64_t nodes = 0;
  int64_t unhealthy = 0;
};

// What the pods on a node have to say.
struct Objections {
  Verdict lasting;  // holds even when the pool has a grace period
  Verdict any;
};

class Judge {
 public:
  Judge(const core::Cluster& cluster, const ConsolidateOptions& options)
      : cluster_(cluster), options_(options), now_(cluster.problem().now) {
    for (const Node& node : cluster.problem().nodes) {
      Census& census = pools_[cluster.PoolOf(node)];
      ++census.nodes;
      census.unhealthy += node.state == NodeState::kUnhealthy ? 1 : 0;
    }
  }

  void Decide(const Node& node, NodeState state, const Objections& objections, Standing& standing) const {
    const NodePool* pool = cluster_.PoolOf(node);
    if (pool == nullptr) {
      const std::string* name = FindLabel(node.labels, kNodePoolLabel);
      standing.blocker = {"NO_POOL", name == nullptr ? "it belongs to no pool" : "the input lacks its pool, " + *name};
      return;
    }
    standing.due = DueCause(node, state, *pool);
    standing.blocker = state == NodeState::kReady ? OfReady(node, *pool, objections, standing)
                                                  : OfUnready(node, state, *pool, standing.pods);
  }

 private:
  std::optional<RemovalCause> DueCause(const Node& node, NodeState state, const NodePool& pool) const {
    if (state == NodeState::kBooting) return std::nullopt;
    if (state == NodeState::kDeleting) return RemovalCause::kDeleting;
    if (state == NodeState::kInterrupted) return RemovalCause::kInterrupted;
    if (state == NodeState::kUnhealthy) return RemovalCause::kUnhealthy;
    if (node.created != absl::InfinitePast() && now_ - node.created >= pool.disruption.expire_after) {
      return RemovalCause::kExpired;
    }
    return HasDrifted(node, pool) ? std::optional(RemovalCause::kDrifted) : std::nullopt;
  }

  Verdict OfUnready(const Node& node, NodeState state, const NodePool& pool, int pods) const {
    if (state == NodeState::kBooting) return {"BOOTING", "it is not ready yet"};
    if (state == NodeState::kDeleting && pods == 0) return {"LEAVING", "it is on its way out already"};
    if (state != NodeState::kUnhealthy) return {};
    if (now_ - node.state_since < options_.repair_after) {
      return {"UNHEALTHY", "it is unhealthy, and has " + absl::FormatDuration(options_.repair_after) + " to recover"};
    }
    const Census& census = pools_.at(&pool);
    if (census.unhealthy <= (census.nodes * options_.max_unhealthy_percent + 99) / 100) return {};
    return {"TOO_MANY_UNHEALTHY", fmt::format("{} of the {} nodes of pool {} are unhealthy, so none is replaced",
                                              census.unhealthy, census.nodes, pool.name)};
  }

  Verdict OfReady(const Node& node, const NodePool& pool, const Objections& objections,
                  const Standing& standing) const {
    const DisruptionPolicy& policy = pool.disruption;
    if (!node.price_per_hour && cluster_.OfferingOf(node) == nullptr) return {"NO_PRICE", "its price is not known"};
    // As in Karpenter, a node cannot opt out of expiry.
    if (node.do_not_disrupt && standing.due != RemovalCause::kExpired) {
      return {"DO_NOT_DISRUPT", "it is marked do-not-disrupt"};
    }
    const bool outlasts_pods = standing.due && policy.termination_grace_period != absl::InfiniteDuration();
    const Verdict& objection = outlasts_pods ? objections.lasting : objections.any;
    if (!objection.reason.empty() || standing.due) return objection;
    // A static pool sheds only its surplus, which its consolidation settings do not govern.
    if (pool.replicas) return {};
    if (policy.consolidate_after == absl::InfiniteDuration()) {
      return {"CONSOLIDATION_POLICY", fmt::format("pool {} has consolidateAfter: Never", pool.name)};
    }
    if (policy.consolidation == ConsolidationPolicy::kWhenEmpty && standing.pods > 0) {
      return {"CONSOLIDATION_POLICY", fmt::format("pool {} gives back only empty nodes", pool.name)};
    }
    if (policy.consolidate_after > absl::ZeroDuration() &&
        now_ - std::max(node.last_pod_change, node.created) < policy.consolidate_after) {
      return {"CONSOLIDATE_AFTER", fmt::format("its pods changed less than {} ago, which pool {} waits for",
                                               absl::FormatDuration(policy.consolidate_after), pool.name)};
    }
    return {};
  }

  const core::Cluster& cluster_;
  const ConsolidateOptions& options_;
  absl::Time now_;
  absl::flat_hash_map<const NodePool*, Census> pools_;
};

}  // namespace

Verdict Protection(const Problem& problem, const PodBudgets& budgets, int set, const Pod& pod) {
  const PodSet& pods = problem.pods[set];
  const auto who = [&] { return fmt::format("pod {}/{}", pods.namespace_name, pod.name); };
  if (pod.do_not_disrupt) return {"DO_NOT_DISRUPT", who() + " is marked do-not-disrupt"};
  if (pods.role == PodRole::kDaemon) return {};
  if (pods.role == PodRole::kBare) return {"NO_CONTROLLER", who() + " has no controller to make it again"};
  const std::vector<int>& covering = budgets.Covering(set);
  if (covering.empty()) return {};
  const std::string& name = problem.pod_disruption_budgets[covering.front()].name;
  if (covering.size() > 1) {
    return {"POD_DISRUPTION_BUDGET",
            fmt::format("Kubernetes will not evict {}, which has two disruption budgets, {} and {}", who(), name,
                        problem.pod_disruption_budgets[covering[1]].name)};
  }
  if (budgets.Allowed(covering.front()) > 0) return {};
  return {"POD_DISRUPTION_BUDGET", fmt::format("disruption budget {} allows no eviction of {}", name, who())};
}

std::vector<Standing> StandingsOf(const core::Cluster& cluster, const PodBudgets& budgets,
                                  const ConsolidateOptions& options, const std::set<std::string_view>& own) {
  const Problem& problem = cluster.problem();
  absl::flat_hash_map<std::string_view, size_t> node_named;
  for (const Node& node : problem.nodes) node_named.try_emplace(node.name, node_named.size());
  std::vector<Standing> standings(problem.nodes.size());
  std::vector<Objections> objections(problem.nodes.size());
  for (int at = 0; at < std::ssize(problem.pods); ++at) {
    const PodSet& set = problem.pods[at];
    if (set.role == PodRole::kHeadroom) continue;
    for (const Pod& pod : set.pods) {
      const auto node = node_named.find(pod.node);
      if (node == node_named.end() || pod.terminating) continue;
      Objections& heard = objections[node->second];
      if (heard.any.reason.empty()) heard.any = Protection(problem, budgets, at, pod);
      if (!NeedsPlace(set, pod)) continue;
      ++standings[node->second].pods;
      if (!heard.lasting.reason.empty()) continue;
      if (!set.spec.unsupported.empty()) {
        heard.lasting = {"UNSUPPORTED", fmt::format("pod {}/{} cannot be moved: {}", set.namespace_name, pod.name,
                                                    set.spec.unsupported.front())};
      } else if (set.role == PodRole::kBare) {
        heard.lasting = Protection(problem, budgets, at, pod);
      }
      if (heard.any.reason.empty()) heard.any = heard.lasting;
    }
  }
  const Judge judge(cluster, options);
  for (size_t at = 0; at < standings.size(); ++at) {
    const Node& node = problem.nodes[at];
    const bool as_ready = node.state == NodeState::kDeleting && own.contains(node.name);
    judge.Decide(node, as_ready ? NodeState::kReady : node.state, objections[at], standings[at]);
  }
  return standings;
}

absl::Duration GracePeriod(const NodePool& pool, RemovalCause cause) {
  // Pods cannot shut down on a machine that does not answer.
  if (cause == RemovalCause::kUnhealthy) return absl::ZeroDuration();
  return cause <= RemovalCause::kDrifted ? pool.disruption.termination_grace_period : absl::InfiniteDuration();
}

}  // namespace disrupt
}  // namespace stowage
