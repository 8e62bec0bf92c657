// Batches pending pods, solves, and turns the plan into claims and nominations.
#include <algorithm>

#include "core/problem/launch_labels.h"
#include "core/problem/reasons.h"
#include "core/provision/allowance.h"
#include "core/provision/holds.h"
#include "core/provision/narrow_view.h"
#include "core/provision/stages.h"
#include "core/provision/view.h"
#include "fmt/format.h"

namespace stowage::provision {
namespace {

// The pending pods that have no room and may be bought for. One paused member pauses its group.
std::set<std::string> WantedPods(ProvisionPass& pass) {
  std::set<std::string> paused_groups;
  std::set<std::string> wanted;
  std::map<const PodSet*, bool> held;
  for (const auto& [pod, set] : pass.pending) {
    if (pass.state.nominations.contains(pod)) continue;
    const auto [known, added] = held.try_emplace(set);
    if (added) known->second = IsHeld(pass, *set) || TakesOnlySpareRoom(pass.state, *set);
    if (!known->second) {
      wanted.insert(pod);
    } else if (!set->spec.group.name.empty()) {
      paused_groups.insert(GroupOf(*set));
    }
  }
  if (!paused_groups.empty()) {
    std::erase_if(wanted, [&](const std::string& pod) { return paused_groups.contains(GroupOf(*pass.pending[pod])); });
  }
  LeaveSurges(pass, wanted);
  return wanted;
}

// Pods that come soon after a purchase are likely to have more behind them, and together they need fewer and fuller
// nodes. Beside a boot, the wait for those is small.
absl::Duration RampWait(const ProvisionPass& pass) {
  const State& state = pass.state;
  const absl::Duration boot = state.history.boot_time();
  const bool ramps = state.history.has_seen_boot() && state.batch_opened - state.last_purchase < 2 * boot;
  return ramps && !pass.IsInHurry() ? boot * 2 / 3 : absl::ZeroDuration();
}

bool SolveIsDue(ProvisionPass& pass, const std::set<std::string>& wanted) {
  State& state = pass.state;
  std::erase_if(state.batch, [&](const std::string& pod) { return !wanted.contains(pod); });
  for (const std::string& pod : wanted) {
    if (state.refusals.contains(pod) || !state.batch.insert(pod).second) continue;
    if (state.batch.size() == 1) state.batch_opened = pass.now;
    state.batch_grew = pass.now;
  }
  if (state.offerings.catalog() == nullptr) return false;
  if (std::exchange(state.solve_now, false) && !wanted.empty()) return true;
  if (!state.batch.empty()) {
    const absl::Time complete =
        std::max(state.batch_grew + pass.options.batch_idle, state.batch_opened + RampWait(pass));
    return pass.Due(std::min(complete, state.batch_opened + pass.options.batch_max));
  }
  return (!wanted.empty() || HasStandingDemand(pass.problem)) && pass.Due(state.next_retry);
}

// A group that has lost a node keeps the others while a solve can fill the gap. When it cannot, they are given back,
// and the group is free to go to another domain. Returns whether any was.
bool RollBackGroups(ProvisionPass& pass, const std::function<bool(const std::string&)>& has_room) {
  const std::set<std::string> groups = IncompleteGroups(pass, has_room);
  if (groups.empty()) return false;
  std::map<std::string, std::vector<std::string>> undone;
  std::erase_if(pass.state.nominations, [&](const auto& entry) {
    const auto& [pod, nomination] = entry;
    const std::string group = GroupOf(*pass.pending[pod]);
    if (!groups.contains(group) || nomination.placed <= pass.now) return false;
    Worker& worker = *pass.FindWorker(nomination.worker);
    if (nomination.launched_for && worker.claim != nullptr && worker.claim->starting() && !worker.RunsWorkload())
      pass.Retire(*worker.claim);
    undone[group].push_back(pod);
    return true;
  });
  for (auto& [group, pods] : undone) {
    pass.Warn("GROUP_ROLLED_BACK", "",
              fmt::format("not all of the group {} can be placed, so the nodes launched for it are given back", group),
              std::move(pods));
  }
  if (!undone.empty()) ReviewNominations(pass);
  return !undone.empty();
}

// The solver takes a closed pool for one at its limit, and offerings that have failed for sold out.
std::string TrueCause(const ProvisionPass& pass, const Refusal& refusal, const std::string& last_failure) {
  for (const auto& [pool, why] : pass.closed_pools) {
    if (refusal.reason == reason::kPoolLimit &&
        refusal.message.find("pool " + pool + " is held") != std::string::npos) {
      return fmt::format("POOL_CLOSED: pool {} launches nothing for now: {}", pool, why);
    }
  }
  if (refusal.reason == reason::kSoldOut && !last_failure.empty()) {
    return "LAUNCHES_FAILING: the nodes that would hold it are not tried again yet; the last failure: " + last_failure;
  }
  return refusal.reason + ": " + refusal.message;
}

void ReportRefusals(ProvisionPass& pass, const std::vector<Refusal>& refusals) {
  std::map<std::string, std::vector<std::string>> news;
  const std::string last_failure = pass.state.offerings.LastFailure(pass.now);
  for (Refusal refusal : refusals) {
    if (!pass.pending.contains(refusal.pod)) continue;
    if (pass.lowered != nullptr) pass.lowered->Raise(refusal);
    const std::string message = TrueCause(pass, refusal, last_failure);
    if (std::exchange(pass.state.refusals[refusal.pod], message) != message) news[message].push_back(refusal.pod);
  }
  for (auto& [message, pods] : news) pass.Warn("UNSCHEDULABLE", "", message, std::move(pods));
}

Claim ClaimFor(ProvisionPass& pass, PlannedNode node) {
  const core::Cluster& rules = pass.rules();
  const NodePool& pool = *rules.FindPool(node.pool);
  if (pass.lowered != nullptr) pass.lowered->Raise(node);
  Claim claim{.attempt = FailuresOf(pass.state, pool.name) + 1,
              .pool = pool.name,
              .offerings = {*rules.catalog().FindOffering(node.offering_id)},
              .labels = std::move(node.labels),
              .taints = pool.taints,
              .hugepages = std::move(node.hugepages),
              .requests = std::move(node.requested),
              .expire_after = pool.disruption.expire_after,
              .termination_grace_period = pool.disruption.termination_grace_period};
  claim.labels[kNodePoolLabel] = pool.name;
  for (const std::vector<Taint>* passing : {&pool.startup_taints, &pass.options.startup_taints}) {
    claim.taints.insert(claim.taints.end(), passing->begin(), passing->end());
  }
  for (const Fallback& fallback : node.fallbacks) {
    const Offering& offering = *rules.catalog().FindOffering(fallback.offering_id);
    // The machine boots with one set of hugepages, and a share of memory differs from type to type.
    const std::optional<core::NodeShape> shape =
        claim.hugepages.empty() ? std::nullopt : PromiseOf(rules, claim, offering.id);
    if (!shape || shape->resources.Hugepages(claim.hugepages) == claim.hugepages) claim.offerings.push_back(offering);
  }
  ExpectOffering(rules, node.offering_id, claim);
  for (std::string& pod : node.pods) {
    if (pass.pending.contains(pod)) claim.pods.push_back(std::move(pod));
  }
  return claim;
}

// Launches one node in a pool that is held back, if the pods or its replicas want one. The solve that follows fills it.
// Returns whether it did.
bool Probe(ProvisionPass& pass, const std::set<std::string>& wanted, const std::string& pool) {
  const Problem view = ViewForBuying(pass, wanted, pool);
  absl::StatusOr<Plan> plan = Solve(view, pass.Hurried(pass.options.solve));
  if (!plan.ok()) return false;
  std::erase_if(plan->nodes, [&](const PlannedNode& node) { return node.pool != pool; });
  if (plan->nodes.empty()) return false;
  // The fault may lie with only some of the pods' nodes.
  const auto failures = [&](const PlannedNode& node) {
    const auto pod = node.pods.empty() ? pass.pending.end() : pass.pending.find(node.pods.front());
    return pod == pass.pending.end() ? 0 : FailuresOf(pass.state, *pod->second);
  };
  PlannedNode node = *std::ranges::min_element(plan->nodes, {}, failures);
  // It must show its devices, though it keeps them for no pod.
  if (pass.lowered != nullptr) pass.lowered->Raise(node);
  node.pods.clear();
  pass.FindWorker(ClaimNodes(pass, view, {std::move(node)}).front())->claim->probe = true;
  return true;
}

// Pods wait for a probe, which will likely fail, only if no other pool can take them.
void SolveAroundProbes(ProvisionPass& pass, const std::set<std::string>& wanted) {
  std::set<std::string_view> probes;
  for (const Worker& worker : pass.workers) {
    if (worker.claim == nullptr || !worker.claim->starting()) continue;
    if (IsHeld(pass.state, (*worker.claim)->pool)) probes.insert(worker.name());
  }
  if (probes.empty() || wanted.empty()) return;
  Problem view = ViewForBuying(pass, wanted);
  for (Node& node : view.nodes) {
    if (probes.contains(node.name)) node.allocatable[kPods] = Quantity();
  }
  const absl::StatusOr<Plan> plan = Solve(view, pass.Hurried(pass.options.solve));
  if (plan.ok()) Nominate(pass, *plan, ClaimNodes(pass, view, plan->nodes));
}

struct Solved {
  Problem view;
  absl::StatusOr<Plan> plan;
  bool explained = true;  // its refusals are fit to be told
};

// Whether it refuses a pod for the first time, or the known refusals are due to be looked at again.
bool NeedsExplaining(const ProvisionPass& pass, const Plan& plan) {
  return std::ranges::any_of(plan.unschedulable, [&](const Refusal& each) {
    return pass.pending.contains(each.pod) &&
           (!pass.state.refusals.contains(each.pod) || pass.state.next_explanation <= pass.now);
  });
}

// Only the whole cluster can say why a pod is refused, but a pod that never fits must not slow all others down.
Solved SolveNarrowlyFirst(ProvisionPass& pass, const std::set<std::string>& wanted) {
  constexpr size_t kFewestToNarrow = 100;
  const SolveOptions options = pass.Hurried(pass.options.solve);
  std::optional<Problem> part;
  if (pass.workers.size() >= kFewestToNarrow) part = NarrowViewForBuying(pass, wanted);
  if (part) {
    absl::StatusOr<Plan> plan = Solve(*part, options);
    // A solve that ran out of time is not made twice.
    const bool stopped = plan.ok() && plan->status == PlanStatus::kStopped;
    if (stopped || (plan.ok() && !NeedsExplaining(pass, *plan))) return {*std::move(part), std::move(plan), stopped};
  }
  Problem view = ViewForBuying(pass, wanted);
  absl::StatusOr<Plan> plan = Solve(view, options);
  pass.state.next_explanation = pass.now + pass.options.retry_interval;
  return {std::move(view), std::move(plan)};
}

// Returns false if a group was rolled back, which spoils the plan.
bool SolveFor(ProvisionPass& pass, const std::set<std::string>& wanted) {
  const auto [view, plan, explained] = SolveNarrowlyFirst(pass, wanted);
  if (!plan.ok()) {
    pass.Warn("SOLVE_FAILED", "", plan.status().ToString());
    for (const std::string& pod : wanted) pass.state.refusals.try_emplace(pod);
    return true;
  }
  std::set<std::string_view> refused;
  for (const Refusal& refusal : plan->unschedulable) refused.insert(refusal.pod);
  if (RollBackGroups(pass, [&](const std::string& pod) {
        return pass.state.nominations.contains(pod) || (wanted.contains(pod) && !refused.contains(pod));
      })) {
    return false;
  }
  Nominate(pass, *plan, ClaimNodes(pass, view, plan->nodes));
  if (!plan->nodes.empty()) pass.state.last_purchase = pass.now;
  if (explained) ReportRefusals(pass, plan->unschedulable);
  return true;
}

}  // namespace

void Nominate(ProvisionPass& pass, const Plan& plan, const std::vector<std::string>& claims) {
  State& state = pass.state;
  const auto nominate = [&](const std::vector<std::string>& pods, Nomination nomination) {
    for (const std::string& pod : pods) {
      nomination.order = state.next_order++;
      state.nominations[pod] = nomination;
      state.refusals.erase(pod);
    }
  };
  for (size_t i = 0; i < claims.size(); ++i) nominate(plan.nodes[i].pods, {.worker = claims[i], .launched_for = true});
  for (const Assignment& assignment : plan.existing_nodes) {
    const Worker& worker = *pass.FindWorker(assignment.node);
    nominate(assignment.pods,
             {.worker = assignment.node,
              .launched_for = worker.claim != nullptr && worker.claim->probe && worker.claim->starting(),
              .tentative = worker.In(ClaimPhase::kLaunching)});
  }
  for (const std::string& pod : plan.bind_order) {
    if (const auto found = state.nominations.find(pod); found != state.nominations.end()) {
      found->second.order = state.next_order++;
    }
  }
}

bool HasStandingDemand(const Problem& problem) {
  return std::ranges::count(problem.pods, PodRole::kHeadroom, &PodSet::role) > 0 ||
         std::ranges::any_of(problem.pools, [](const NodePool& pool) { return pool.replicas.has_value(); });
}

std::vector<std::string> ClaimNodes(ProvisionPass& pass, const Problem& view, std::vector<PlannedNode> nodes) {
  std::vector<Claim> claims;
  claims.reserve(nodes.size());
  for (PlannedNode& node : nodes) claims.push_back(ClaimFor(pass, std::move(node)));
  TrimFallbacks(pass.rules(), view, claims);
  std::vector<std::string> names;
  for (Claim& each : claims) {
    each.labels.merge(core::SharedLabels(pass.rules().catalog(), each.offerings));
    TrackedClaim& claim = *pass.AddWorker(std::move(each)).claim;
    claim.Edit().labels[kClaimLabel] = claim->name;
    claim.may_have_machine = false;
    claim.on_trial_since = pass.now;
    names.push_back(claim->name);
  }
  return names;
}

void Buy(ProvisionPass& pass) {
  State& state = pass.state;
  std::set<std::string> wanted = WantedPods(pass);
  if (wanted.size() + state.nominations.size() < pass.pending.size() &&
      RollBackGroups(pass,
                     [&](const std::string& pod) { return state.nominations.contains(pod) || wanted.contains(pod); })) {
    wanted = WantedPods(pass);
  }
  if (!SolveIsDue(pass, wanted)) return;
  for (const std::string& pool : PoolsToProbe(pass)) {
    // Offerings that have not failed get the first try.
    if (Probe(pass, wanted, pool) || state.offerings.LastFailure(pass.now).empty()) continue;
    state.offerings.ForgiveFailures();
    Probe(pass, wanted, pool);
  }
  SolveAroundProbes(pass, wanted);
  std::erase_if(wanted, [&](const std::string& pod) { return state.nominations.contains(pod); });
  // Each round that fails frees a group's nominations and makes none, so this ends.
  while (!SolveFor(pass, wanted)) wanted = WantedPods(pass);
  state.batch.clear();
  state.solve_now = state.crowded = false;
  state.next_retry = pass.now + pass.options.retry_interval;
  if (!state.refusals.empty() || HasStandingDemand(pass.problem)) pass.Due(state.next_retry);
}

}  // namespace stowage::provision
