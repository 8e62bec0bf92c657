// Checks steps from the problem alone, with none of the search's state.
#include <fmt/format.h>

#include <map>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/consolidate/returning.h"
#include "core/devices/lowered.h"
#include "core/problem/apply.h"
#include "core/problem/validate.h"
#include "core/verify/check.h"
#include "core/verify/rules.h"

namespace stowage {
namespace consolidate {
namespace {

using Violations = std::vector<Violation>;

// The plan with the pending pods that it does not name left out, and without prices that may have moved since.
Plan Completed(const Problem& problem, Plan plan) {
  absl::flat_hash_set<std::string> named;
  core::ForEachPlacement(plan, [&](const std::string& pod, const std::string& /*node*/) { named.insert(pod); });
  plan.unschedulable.clear();
  for (const PodSet& set : problem.pods) {
    if (set.role == PodRole::kHeadroom) continue;
    set.ForEachPending([&](std::string pod) {
      if (!named.contains(pod))
        plan.unschedulable.push_back({std::move(pod), reason::kNotAttempted, "not in this step"});
    });
  }
  plan.cluster_price_before = plan.cluster_price_after = Money();
  return plan;
}

// Verify counts the cluster that the step leaves, but the old nodes are still there when the new ones launch.
void CheckOverlap(const core::Cluster& cluster, const Plan& plan, Violations& found) {
  if (plan.remove_nodes.empty() || plan.nodes.empty()) return;
  for (const PlannedNode& node : plan.nodes) {
    if (node.offering_id.empty()) return found.push_back({"STEP", "node " + node.name + " has no offering id"});
  }
  const auto is_unlimited = [](const NodePool& pool) { return pool.limits.empty(); };
  if (cluster.quotas().empty() && std::ranges::all_of(cluster.pools(), is_unlimited)) return;
  outcome::Outcome overlap(cluster, plan);
  for (const outcome::Host& host : overlap.removed) overlap.hosts.push_back(host);
  verify::CheckAllowances(overlap);
  for (const Violation& each : overlap.violations) {
    if (each.rule != reason::kPoolLimits && each.rule != reason::kQuota) continue;
    found.push_back({each.rule, each.message + " until the old nodes go"});
  }
}

Violation Breach(const Removal& removal, const Verdict& verdict) {
  return {verdict.reason,
          fmt::format("node {} goes as {}, but {}", removal.node, NameOf(removal.cause), verdict.fault)};
}

void CheckBudgets(const core::Cluster& cluster, const core::PodBudgets& budgets, const Eligibilities& eligibilities,
                  const std::vector<Removal>& removals, const ConsolidateOptions& options, Violations& found) {
  const auto index = IndexNodes(cluster.problem());
  RemovalAllowance allowance(cluster, budgets, options, eligibilities);
  for (const Removal& each : removals) {
    const auto node = index.find(each.node);
    if (node == index.end()) continue;
    const NodePool* pool = cluster.PoolOf(cluster.problem().nodes[node->second]);
    if (pool == nullptr) continue;
    const Verdict denial = allowance.Denial(*pool, eligibilities[node->second], each.cause);
    if (denial.reason.empty()) {
      allowance.Count(*pool, eligibilities[node->second], each.cause);
    } else {
      found.push_back(Breach(each, denial));
    }
  }
}

void CheckRemovals(const core::Cluster& cluster, const Eligibilities& eligibilities, const Step& step,
                   Violations& found) {
  const std::vector<Node>& nodes = cluster.problem().nodes;
  const auto index = IndexNodes(cluster.problem());
  struct Size {
    int64_t before = 0;
    int64_t change = 0;
  };
  std::map<const NodePool*, Size> sizes;
  const auto counts = [&](size_t at) { return eligibilities[at].state == NodeState::kDeleting ? 0 : 1; };
  for (size_t at = 0; at < nodes.size(); ++at) sizes[cluster.PoolOf(nodes[at])].before += counts(at);
  for (const PlannedNode& node : step.plan.nodes) ++sizes[cluster.FindPool(node.pool)].change;
  for (const Removal& each : step.removals) {
    sizes[cluster.PoolOf(nodes[index.at(each.node)])].change -= counts(index.at(each.node));
  }
  for (const Removal& each : step.removals) {
    const Node& node = nodes[index.at(each.node)];
    const NodePool& pool = *cluster.PoolOf(node);
    const RemovalEligibility& eligibility = eligibilities[index.at(each.node)];
    const auto report = [&](const Verdict& verdict) { found.push_back(Breach(each, verdict)); };
    const Size size = sizes[&pool];
    // A pool that is short anyway may still swap a node that is due for a new one.
    const bool leaves_short = pool.replicas && !core::IsForced(each.cause) &&
                              size.before + size.change < *pool.replicas &&
                              (core::IsSaving(each.cause) || size.change < 0);
    const bool past_saving = core::IsInevitable(each.cause) && node.state == NodeState::kDeleting;
    if (!eligibility.blocker.reason.empty()) {
      report(eligibility.blocker);
    } else if (!core::IsSaving(each.cause) && !(eligibility.due && *eligibility.due <= each.cause)) {
      report({"CAUSE", "it is not"});
    } else if (each.cause == RemovalCause::kEmpty && eligibility.pods > 0) {
      report({"CAUSE", "it has pods"});
    } else if (!past_saving && each.grace_period < GracePeriod(node, pool, each.cause)) {
      report({"GRACE_PERIOD", "its pods get less time than its termination grace period"});
    } else if (leaves_short) {
      report({"STATIC_POOL", fmt::format("pool {} is set to {} nodes", pool.name, *pool.replicas)});
    }
  }
}

void CheckReturning(const Problem& problem, const Eligibilities& eligibilities, const Step& step,
                    const ConsolidateOptions& options, Violations& found) {
  const auto saving =
      std::ranges::find_if(step.removals, [](const Removal& each) { return core::IsSaving(each.cause); });
  const auto has_returning = [](const PodSet& set) {
    return std::ranges::any_of(set.pods, [&](const Pod& pod) { return core::IsReturning(set, pod); });
  };
  if (saving == step.removals.end() || std::ranges::none_of(problem.pods, has_returning)) return;
  Problem before = problem;
  for (size_t at = 0; at < eligibilities.size(); ++at) before.nodes[at].state = eligibilities[at].state;
  const absl::StatusOr<Problem> after = ApplyPlan(problem, step.plan);
  if (!after.ok()) return found.push_back({"STEP", std::string(after.status().message())});
  const core::Cluster old_cluster(before);
  const core::Cluster new_cluster(*after);
  const Layout old_layout(old_cluster, options);
  const Layout new_layout(new_cluster, options);
  const ReturningRoom room(old_layout, RuleIndex(old_layout));
  if (const std::optional<MoveFault> fault = room.LostIn(new_layout, RuleIndex(new_layout))) {
    found.push_back(Breach(*saving, fault->verdict));
  }
}

void CheckWaves(const Problem& problem, const core::PodBudgets& budgets, const Step& step, Violations& found) {
  absl::flat_hash_map<std::string_view, size_t> wave_of;
  size_t listed = 0;
  for (size_t wave = 0; wave < step.waves.size(); ++wave) {
    listed += step.waves[wave].size();
    for (const std::string& pod : step.waves[wave]) wave_of[pod] = wave;
  }
  absl::flat_hash_map<std::string_view, RemovalCause> cause_of;
  for (const Removal& each : step.removals) cause_of[each.node] = each.cause;
  std::map<std::pair<int, size_t>, int64_t> evictions;  // by budget and wave
  for (int at = 0; at < std::ssize(problem.pods); ++at) {
    const PodSet& set = problem.pods[at];
    for (const Pod& pod : set.pods) {
      const auto cause = cause_of.find(pod.node);
      if (cause == cause_of.end() || set.role == PodRole::kHeadroom || !core::NeedsPlace(set, pod)) continue;
      const std::string name = set.namespace_name + '/' + pod.name;
      const auto wave = wave_of.find(name);
      if (wave == wave_of.end()) {
        if (core::IsSaving(cause->second)) found.push_back({"STEP", "pod " + name + " is in no wave"});
        continue;
      }
      --listed;
      Verdict protection = Protection(problem, budgets, at, pod);
      if (!protection.reason.empty()) {
        found.push_back({std::move(protection.reason), protection.fault + ", but is in a wave"});
      } else if (!budgets.Exempts(at, pod)) {
        ++evictions[{budgets.Covering(at).front(), wave->second}];
      }
    }
  }
  if (listed > 0) found.push_back({"STEP", "a wave repeats a pod, or names one that is on none of the step's nodes"});
  for (const auto& [key, pods] : evictions) {
    if (pods <= budgets.Allowed(key.first)) continue;
    found.push_back({reason::kPodDisruptionBudget,
                     fmt::format("wave {} evicts {} pods of disruption budget {}, which allows {}", key.second + 1,
                                 pods, problem.pod_disruption_budgets[key.first].name, budgets.Allowed(key.first))});
  }
}

// What a plan does, in a form that does not depend on the order of its lists.
struct Deeds {
  std::vector<std::pair<std::string_view, std::string_view>> placed, launched;
  std::vector<std::string_view> removed;

  void Add(const Plan& plan) {
    core::ForEachPlacement(plan,
                           [&](const std::string& pod, const std::string& node) { placed.emplace_back(pod, node); });
    for (const PlannedNode& node : plan.nodes) launched.emplace_back(node.name, node.offering_id);
    removed.insert(removed.end(), plan.remove_nodes.begin(), plan.remove_nodes.end());
  }
  Deeds& Sort() {
    std::sort(placed.begin(), placed.end());
    std::sort(launched.begin(), launched.end());
    std::sort(removed.begin(), removed.end());
    return *this;
  }
  bool operator==(const Deeds&) const = default;
};

// The rules alone, for a problem that is known to be valid.
Violations CheckPlan(const core::Cluster& cluster, const Plan& plan) {
  // CheckRules has the last word, as it knows where the policy gives way.
  return verify::Check(cluster, plan).empty() ? Violations() : verify::CheckRules(cluster.problem(), plan);
}

// The problem is valid.
Violations CheckStep(const core::Cluster& cluster, const Step& step, const ConsolidateOptions& options) {
  const Problem& problem = cluster.problem();
  Violations found = CheckPlan(cluster, Completed(problem, step.plan));
  std::multiset<std::string_view> with_cause;
  for (const Removal& each : step.removals) with_cause.insert(each.node);
  if (with_cause != std::multiset<std::string_view>(step.plan.remove_nodes.begin(), step.plan.remove_nodes.end())) {
    found.push_back({"STEP", "the step's removals are not the nodes that its plan removes"});
  }
  if (!found.empty()) return found;
  const core::PodBudgets budgets(problem);
  CheckOverlap(cluster, step.plan, found);
  const Eligibilities eligibilities = EligibilitiesOf(cluster, budgets, options, step.removals);
  CheckRemovals(cluster, eligibilities, step, found);
  CheckReturning(problem, eligibilities, step, options, found);
  // That cap is on a whole result, which was cut to it when it was made.
  ConsolidateOptions uncapped = options;
  uncapped.max_removals.reset();
  CheckBudgets(cluster, budgets, eligibilities, step.removals, uncapped, found);
  CheckWaves(problem, budgets, step, found);
  return found;
}

Violations CheckProblem(const Problem& problem) {
  absl::Status status = core::ValidateBudgets(problem);
  status.Update(core::ValidateProblem(problem));
  return status.ok() ? Violations() : Violations{{reason::kInvalidProblem, std::string(status.message())}};
}

Violations CheckConsolidation(const Problem& problem, const Consolidation& result, const ConsolidateOptions& options) {
  const core::Cluster cluster(problem);
  Violations found = CheckPlan(cluster, result.plan);
  if (!found.empty()) return found;
  Deeds whole;
  Deeds parts;
  whole.Add(result.plan);
  std::vector<Removal> removals;
  std::optional<Problem> later;
  for (size_t at = 0; at < result.steps.size(); ++at) {
    const Step& step = result.steps[at];
    found = later ? CheckStep(core::Cluster(*later), step, options) : CheckStep(cluster, step, options);
    for (Violation& each : found) each.message = fmt::format("step {}: {}", at + 1, each.message);
    if (!found.empty()) return found;
    parts.Add(step.plan);
    removals.insert(removals.end(), step.removals.begin(), step.removals.end());
    if (at + 1 == result.steps.size()) break;
    absl::StatusOr<Problem> next = ApplyPlan(later ? *std::move(later) : Problem(problem), step.plan);
    if (!next.ok()) return {{"STEP", fmt::format("step {}: {}", at + 1, std::string(next.status().message()))}};
    later = *std::move(next);
  }
  if (whole.Sort() != parts.Sort()) found.push_back({"STEP", "the steps do not add up to the plan"});
  const core::PodBudgets budgets(problem);
  CheckBudgets(cluster, budgets, EligibilitiesOf(cluster, budgets, options, removals), removals, options, found);
  return found;
}

}  // namespace
}  // namespace consolidate

std::vector<Violation> VerifyStep(const Problem& problem, const Step& step, const ConsolidateOptions& options) {
  std::vector<Violation> found = consolidate::CheckProblem(problem);
  if (!found.empty()) return found;
  const devices::Lowered lowered(problem);
  found = consolidate::CheckStep(core::Cluster(lowered.problem()), step, options);
  lowered.Raise(found);
  return found;
}

std::vector<Violation> VerifyConsolidation(const Problem& problem, const Consolidation& result,
                                           const ConsolidateOptions& options) {
  std::vector<Violation> found = consolidate::CheckProblem(problem);
  if (!found.empty()) return found;
  const devices::Lowered lowered(problem);
  found = consolidate::CheckConsolidation(lowered.problem(), result, options);
  lowered.Raise(found);
  return found;
}

}  // namespace stowage
