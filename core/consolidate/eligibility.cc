#include "core/consolidate/eligibility.h"

#include <fmt/format.h>

#include "core/problem/billing.h"
#include "core/problem/due.h"

namespace stowage {

std::string_view NameOf(RemovalCause cause) {
  constexpr std::array<std::string_view, 8> kNames = {"Deleting", "Interrupted", "Unhealthy",         "Expired",
                                                      "Drifted",  "Empty",       "PreferredCapacity", "Underutilized"};
  return kNames.at(static_cast<size_t>(cause));
}

namespace consolidate {
namespace {

struct Census {
  int64_t nodes = 0;
  int64_t unhealthy = 0;
};

// What the pods on a node have to say. Each verdict is that of the first pod with one.
struct Objections {
  Verdict to_deadline;  // holds even when the node has a grace period
  Verdict to_eviction;
  Verdict to_saving;
};

std::string Mention(const PodSet& set, const Pod& pod) {
  return fmt::format("pod {}/{}", set.namespace_name, pod.name);
}

void Hear(const Problem& problem, const core::PodBudgets& budgets, int at, const Pod& pod, Objections& heard,
          RemovalEligibility& eligibility) {
  const PodSet& set = problem.pods[at];
  if (heard.to_saving.reason.empty()) {
    if (core::IsReturning(set, pod)) {
      heard.to_saving = {"RETURNING_POD", Mention(set, pod) + " is terminating, and needs its room when it returns"};
    } else if (core::NeedsPlace(set, pod) && core::RunsToCompletion(set, pod)) {
      heard.to_saving = {"RUNNING_JOB", Mention(set, pod) + " runs to completion, and would lose its work"};
    }
  }
  // Kubernetes marks the pods of an unreachable node as terminating, though they may still run.
  const bool unhealthy = eligibility.state == NodeState::kUnhealthy;
  if (pod.terminating && !unhealthy) return;
  if (heard.to_eviction.reason.empty()) heard.to_eviction = Protection(problem, budgets, at, pod);
  if ((unhealthy || set.role == PodRole::kDaemon) && !budgets.Exempts(at, pod)) {
    ++eligibility.unpaced[budgets.Covering(at).front()];
  }
  if (!core::NeedsPlace(set, pod)) return;
  ++eligibility.pods;
  if (!heard.to_deadline.reason.empty()) return;
  if (!set.spec.unsupported.empty()) {
    heard.to_deadline = {reason::kUnsupported, Mention(set, pod) + " cannot be moved: " + set.spec.unsupported.front()};
  } else if (set.role == PodRole::kBare) {
    heard.to_deadline = Protection(problem, budgets, at, pod);
  }
  if (heard.to_eviction.reason.empty()) heard.to_eviction = heard.to_deadline;
}

// A step may have marked its own nodes as deleting.
NodeState StateBefore(const Node& node, std::optional<RemovalCause> given) {
  if (node.state != NodeState::kDeleting || !given || given == RemovalCause::kDeleting) return node.state;
  if (given == RemovalCause::kInterrupted) return NodeState::kInterrupted;
  return given == RemovalCause::kUnhealthy ? NodeState::kUnhealthy : NodeState::kReady;
}

Verdict MarkedNode() { return {"DO_NOT_DISRUPT", "it is marked do-not-disrupt"}; }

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

  void Decide(const Node& node, std::optional<RemovalCause> given, const Objections& heard,
              RemovalEligibility& eligibility) const {
    const NodePool* pool = cluster_.PoolOf(node);
    if (pool == nullptr) {
      const std::string* name = FindLabel(node.labels, kNodePoolLabel);
      eligibility.blocker = {"NO_POOL",
                             name == nullptr ? "it belongs to no pool" : "the input lacks its pool, " + *name};
      return;
    }
    eligibility.due = core::DueCause(node, eligibility.state, *pool, now_);
    RemovalCause cause = eligibility.due.value_or(RemovalCause::kUnderutilized);
    // A step gains no force from a cause that has come up since it was made.
    if (given && eligibility.state == NodeState::kReady) cause = std::max(cause, *given);
    if (OverridesPods(node, *pool, cause)) eligibility.unpaced.clear();
    eligibility.blocker = Blocker(node, *pool, cause, heard, eligibility);
    if (eligibility.blocker.reason.empty() && cause == RemovalCause::kDeleting && eligibility.pods == 0 && !given) {
      eligibility.blocker = {"LEAVING", "it is on its way out already"};
    }
  }

 private:
  // Whether the user has agreed that a node that goes by choice takes its protected pods with it.
  static bool OverridesPods(const Node& node, const NodePool& pool, RemovalCause cause) {
    if (cause == RemovalCause::kUnhealthy) return pool.disruption.repair == RepairPolicy::kAlways;
    return !core::IsForced(cause) && GracePeriod(node, pool, cause) != absl::InfiniteDuration();
  }

  Verdict Blocker(const Node& node, const NodePool& pool, RemovalCause cause, const Objections& heard,
                  const RemovalEligibility& eligibility) const {
    if (cause == RemovalCause::kInterrupted) return {};
    if (cluster_.problem().settings.pause_disruption) return {"PAUSED", "all disruption is paused"};
    if (cause == RemovalCause::kDeleting) return {};
    if (eligibility.state == NodeState::kBooting) return {"BOOTING", "it is not ready yet"};
    if (!node.local_volumes.empty()) {
      return {"LOCAL_VOLUME", fmt::format("the data of volume {} is on it alone", node.local_volumes.front())};
    }
    if (cause == RemovalCause::kUnhealthy) return ToRepair(node, pool, heard);
    const bool has_deadline = OverridesPods(node, pool, cause);
    if (node.do_not_disrupt && !(has_deadline && cause == RemovalCause::kExpired)) return MarkedNode();
    const Verdict& objection = has_deadline ? heard.to_deadline : heard.to_eviction;
    if (!objection.reason.empty() || !core::IsSaving(cause)) return objection;
    return heard.to_saving.reason.empty() ? ToSaving(node, pool, eligibility.pods) : heard.to_saving;
  }

  Verdict ToRepair(const Node& node, const NodePool& pool, const Objections& heard) const {
    const RepairPolicy policy = pool.disruption.repair;
    if (policy == RepairPolicy::kNever) return {"REPAIR_POLICY", fmt::format("pool {} repairs no node", pool.name)};
    if (policy == RepairPolicy::kUnprotected) {
      if (node.do_not_disrupt) return MarkedNode();
      if (!heard.to_eviction.reason.empty()) return heard.to_eviction;
    }
    // A node that its own repair has marked as deleting no longer shows how long it has been unhealthy.
    if (node.state != NodeState::kUnhealthy) return {};
    if (now_ - node.state_since < options_.repair_after) {
      return {"UNHEALTHY", "it has " + absl::FormatDuration(options_.repair_after) + " to recover"};
    }
    const Census& census = pools_.at(&pool);
    if (census.unhealthy <= (census.nodes * options_.max_unhealthy_percent + 99) / 100) return {};
    return {"TOO_MANY_UNHEALTHY", fmt::format("{} of the {} nodes of pool {} are unhealthy, so none is replaced",
                                              census.unhealthy, census.nodes, pool.name)};
  }

  Verdict ToSaving(const Node& node, const NodePool& pool, int pods) const {
    const DisruptionPolicy& policy = pool.disruption;
    // A static pool sheds only its surplus, which neither prices nor its consolidation settings govern.
    if (pool.replicas) return {};
    if (!node.price_per_hour && cluster_.OfferingOf(node) == nullptr) return {"NO_PRICE", "its price is not known"};
    if (policy.consolidate_after == absl::InfiniteDuration()) {
      return {"CONSOLIDATION_POLICY", fmt::format("pool {} has consolidateAfter: Never", pool.name)};
    }
    if (policy.consolidation == ConsolidationPolicy::kWhenEmpty && pods > 0) {
      return {"CONSOLIDATION_POLICY", fmt::format("pool {} gives back only empty nodes", pool.name)};
    }
    if (policy.consolidate_after > absl::ZeroDuration() &&
        now_ - std::max(node.last_pod_change, node.created) < policy.consolidate_after) {
      return {reason::kConsolidateAfter, fmt::format("its pods changed less than {} ago, which pool {} waits for",
                                                     absl::FormatDuration(policy.consolidate_after), pool.name)};
    }
    return ToPaidTime(node);
  }

  Verdict ToPaidTime(const Node& node) const {
    // Enough to launch a replacement, drain the node and end it.
    constexpr absl::Duration kTimeToLeave = absl::Minutes(5);
    const Offering* offering = cluster_.OfferingOf(node);
    if (offering == nullptr || node.created == absl::InfinitePast()) return {};
    const absl::Duration age = std::max(now_ - node.created, absl::Nanoseconds(1));
    const absl::Duration left = core::BilledTime(*offering, age) - age;
    if (left <= kTimeToLeave) return {};
    return {reason::kPaidFor, "it is paid for another " + absl::FormatDuration(absl::Floor(left, absl::Minutes(1)))};
  }

  const core::Cluster& cluster_;
  const ConsolidateOptions& options_;
  absl::Time now_;
  absl::flat_hash_map<const NodePool*, Census> pools_;
};

}  // namespace

absl::flat_hash_map<std::string_view, size_t> IndexNodes(const Problem& problem) {
  absl::flat_hash_map<std::string_view, size_t> index;
  for (const Node& node : problem.nodes) index.try_emplace(node.name, index.size());
  return index;
}

Verdict Protection(const Problem& problem, const core::PodBudgets& budgets, int set, const Pod& pod) {
  const auto who = [&] { return Mention(problem.pods[set], pod); };
  if (pod.do_not_disrupt) return {"DO_NOT_DISRUPT", who() + " is marked do-not-disrupt"};
  if (problem.pods[set].role == PodRole::kBare) return {"NO_CONTROLLER", who() + " has no controller to make it again"};
  if (budgets.Exempts(set, pod)) return {};
  const std::vector<int>& covering = budgets.Covering(set);
  const std::string& name = problem.pod_disruption_budgets[covering.front()].name;
  if (covering.size() > 1) {
    return {reason::kPodDisruptionBudget,
            fmt::format("Kubernetes will not evict {}, which has two disruption budgets, {} and {}", who(), name,
                        problem.pod_disruption_budgets[covering[1]].name)};
  }
  if (budgets.Allowed(covering.front()) > 0) return {};
  return {reason::kPodDisruptionBudget, fmt::format("disruption budget {} allows no eviction of {}", name, who())};
}

Eligibilities EligibilitiesOf(const core::Cluster& cluster, const core::PodBudgets& budgets,
                              const ConsolidateOptions& options, const std::vector<Removal>& in_hand) {
  const Problem& problem = cluster.problem();
  const auto node_named = IndexNodes(problem);
  std::vector<std::optional<RemovalCause>> given(problem.nodes.size());
  for (const Removal& each : in_hand) {
    if (const auto node = node_named.find(each.node); node != node_named.end()) given[node->second] = each.cause;
  }
  Eligibilities eligibilities(problem.nodes.size());
  for (size_t at = 0; at < eligibilities.size(); ++at)
    eligibilities[at].state = StateBefore(problem.nodes[at], given[at]);
  std::vector<Objections> objections(problem.nodes.size());
  for (int at = 0; at < std::ssize(problem.pods); ++at) {
    if (problem.pods[at].role == PodRole::kHeadroom) continue;
    for (const Pod& pod : problem.pods[at].pods) {
      const auto node = node_named.find(pod.node);
      if (node != node_named.end())
        Hear(problem, budgets, at, pod, objections[node->second], eligibilities[node->second]);
    }
  }
  const Judge judge(cluster, options);
  for (size_t at = 0; at < eligibilities.size(); ++at) {
    judge.Decide(problem.nodes[at], given[at], objections[at], eligibilities[at]);
  }
  return eligibilities;
}

KeptNode KeptFor(const Verdict& verdict, const Node& node, std::optional<RemovalCause> due) {
  std::string preamble;
  if (due == RemovalCause::kUnhealthy) preamble = "it is unhealthy, but ";
  if (due == RemovalCause::kExpired) preamble = "it has expired, but ";
  if (due == RemovalCause::kDrifted) preamble = "it has drifted, but ";
  return {node.name, verdict.reason, preamble + verdict.Sentence()};
}

absl::Duration GracePeriod(const Node& node, const NodePool& pool, RemovalCause cause) {
  // Pods cannot shut down on a machine that does not answer.
  if (cause == RemovalCause::kUnhealthy) return absl::ZeroDuration();
  if (core::IsSaving(cause)) return absl::InfiniteDuration();
  return node.termination_grace_period.value_or(pool.disruption.termination_grace_period);
}

}  // namespace consolidate
}  // namespace stowage
