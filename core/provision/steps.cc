// Carries out consolidation's steps. Each is checked when it starts, and again between its launch and its drain.
#include <algorithm>

#include "core/problem/closed_pool.h"
#include "core/problem/pod_loss.h"
#include "core/problem/reasons.h"
#include "core/provision/stages.h"
#include "core/provision/view.h"
#include "fmt/format.h"

namespace stowage::provision {
namespace {

// Each start checks the whole cluster, and pending pods should not wait behind a long queue of them.
constexpr int kStartsPerPass = 8;

// Fits a step to the cluster as it is now: nodes that have gone or are not ours to remove drop out, as do the pods that
// are no longer on the rest. Returns the pods that are.
std::map<std::string, BoundPod> Refit(ProvisionPass& pass, Step& step, bool started) {
  std::map<std::string, BoundPod> moving;
  std::erase_if(step.removals, [&](const Removal& removal) {
    const Worker* worker = pass.FindWorker(removal.node);
    if (worker == nullptr || worker->claim == nullptr || worker->In(ClaimPhase::kTerminating)) return true;
    if (!started && worker->step() != nullptr) return true;
    for (const BoundPod& each : worker->pods) {
      if (core::NeedsPlace(*each.set, *each.pod)) moving.emplace(each.Name(), each);
    }
    return false;
  });
  step.plan.remove_nodes.clear();
  for (const Removal& removal : step.removals) step.plan.remove_nodes.push_back(removal.node);
  const auto gone = [&](const std::string& pod) { return !moving.contains(pod); };
  for (PlannedNode& node : step.plan.nodes) std::erase_if(node.pods, gone);
  for (Assignment& assignment : step.plan.existing_nodes) {
    std::erase_if(assignment.pods, gone);
    if (const Worker* worker = pass.FindWorker(assignment.node)) assignment.node = worker->name();
  }
  std::erase_if(step.plan.existing_nodes,
                [](const Assignment& each) { return each.pods.empty() && each.headroom.empty(); });
  // The drain goes by the budgets as they are at each moment. Only a saving has to fit them beforehand.
  const auto unchecked = [&](const std::string& pod) {
    return gone(pod) || std::ranges::any_of(step.removals, [&](const Removal& removal) {
             return !core::IsSaving(removal.cause) && removal.node == moving.at(pod).pod->node;
           });
  };
  for (std::vector<std::string>& wave : step.waves) std::erase_if(wave, unchecked);
  std::erase_if(step.waves, [](const auto& wave) { return wave.empty(); });
  std::erase_if(step.plan.bind_order, gone);
  return moving;
}

void LaunchNodes(ProvisionPass& pass, const Problem& view, ActiveStep& active) {
  Plan& plan = active.step.plan;
  active.launched = ClaimNodes(pass, view, plan.nodes);
  for (size_t i = 0; i < active.launched.size(); ++i) {
    for (Step& later : pass.state.queue) {
      for (Assignment& assignment : later.plan.existing_nodes) {
        if (assignment.node == plan.nodes[i].name) assignment.node = active.launched[i];
      }
    }
    plan.existing_nodes.push_back({active.launched[i], plan.nodes[i].pods, plan.nodes[i].headroom});
  }
  plan.nodes.clear();
  plan.price_per_hour = plan.lower_bound_per_hour = Money();
}

// What the step takes off the cluster's price, with these of its new nodes.
Money SavingOf(ProvisionPass& pass, const Step& step, const std::vector<std::string>& launched) {
  Money saving;
  for (const Removal& removal : step.removals) {
    if (core::IsSaving(removal.cause)) saving += pass.FindWorker(removal.node)->Price();
  }
  for (const std::string& name : launched) {
    if (const Worker* worker = pass.FindWorker(name)) saving -= worker->Price();
  }
  return saving;
}

void Start(ProvisionPass& pass, Step step) {
  const std::map<std::string, BoundPod> moving = Refit(pass, step, false);
  const auto rests = [&](const Removal& each) {
    return pass.FindWorker(each.node)->claim->Rests(each.cause, pass.now);
  };
  if (std::ranges::all_of(step.removals, rests)) return;
  const auto chosen =
      std::ranges::count_if(step.removals, [](const Removal& each) { return !core::IsInevitable(each.cause); });
  if (chosen > 0 && chosen > TerminationsLeft(pass)) return;
  const Problem view = ViewForConsolidating(pass);
  if (const std::vector<Violation> faults = VerifyStep(view, step, pass.options.consolidate); !faults.empty()) {
    pass.Note("STEP_SKIPPED", "",
              fmt::format("{} stays for now: {}", step.removals.front().node, faults.front().message));
    return;
  }
  ActiveStep active{.step = std::move(step), .progress = pass.now};
  LaunchNodes(pass, view, active);
  KeepRoom(pass, moving, active);
  active.saving = SavingOf(pass, active.step, active.launched);
  for (const Removal& removal : active.step.removals) {
    TrackedClaim& claim = *pass.FindWorker(removal.node)->claim;
    if (!claim->cause) pass.StartDraining(claim, removal.cause);
  }
  pass.state.active_steps.push_back(std::move(active));
  pass.LinkSteps();
}

// Each try may have cost a launch, so a node whose steps keep failing is tried ever more rarely.
void Spare(ProvisionPass& pass, TrackedClaim& claim, const std::string& why) {
  if (++claim.failed_steps > 1) claim.rests_until = pass.now + absl::Minutes(1 << std::min(claim.failed_steps, 6));
  if (claim.must_go()) pass.state.next_rescue = absl::InfinitePast();  // and the next try can use the step's new nodes
  CallOffDrain(pass, claim, why);
}

// A budget that another drain or a rollout has used up will soon have room.
bool WillPass(const std::vector<Violation>& faults) {
  return std::ranges::all_of(faults, [](const Violation& each) { return each.rule == reason::kPodDisruptionBudget; });
}

// The step with its pods placed anew on the nodes that there are, less the removals whose pods no longer all fit.
std::optional<Step> Replanned(ProvisionPass& pass, const ActiveStep& active) {
  const Problem view = ViewForConsolidating(pass, &active);
  Problem without_launches = view;
  if (view.pools.empty()) without_launches.pools = pass.rules().pools();  // the one that is assumed
  for (NodePool& pool : without_launches.pools) core::StopLaunches(pool);
  ConsolidateOptions options = pass.options.consolidate;
  options.solve = pass.Hurried(std::move(options.solve));
  options.seek_savings = false;
  options.max_removals = 0;
  absl::StatusOr<Consolidation> result = Consolidate(without_launches, options);
  if (!result.ok()) return std::nullopt;
  Step step{.plan = std::move(result->plan), .removals = active.step.removals};
  for (const Step& part : result->steps) step.waves.insert(step.waves.end(), part.waves.begin(), part.waves.end());
  std::erase_if(step.removals, [&](const Removal& each) {
    const Worker* worker = pass.FindWorker(each.node);
    return worker != nullptr && std::ranges::count(step.plan.remove_nodes, each.node) == 0 && worker->PodsToPlace() > 0;
  });
  Refit(pass, step, true);
  if (step.removals.empty() || !WillPass(VerifyStep(view, step, pass.options.consolidate))) return std::nullopt;
  return step;
}

// Pods have come to the room that was kept, or to the nodes that go. The new nodes are paid for and some pods may have
// moved, so the step keeps what it still can. Returns false if it is called off.
bool Mend(ProvisionPass& pass, ActiveStep& active, const std::string& why) {
  std::optional<Step> step = Replanned(pass, active);
  const Money saving = step ? SavingOf(pass, *step, active.launched) : Money();
  if (!step || (!active.draining && saving <= Money() && active.saving > Money())) {
    CallOff(pass, active, why);
    return false;
  }
  active.saving += saving - SavingOf(pass, active.step, active.launched);
  for (const std::string& name : active.step.plan.remove_nodes) {
    if (std::ranges::count(step->plan.remove_nodes, name) > 0) continue;
    Spare(pass, *pass.FindWorker(name)->claim, why);
  }
  active.step = *std::move(step);
  KeepRoom(pass, Refit(pass, active.step, true), active);
  pass.LinkSteps();
  return true;
}

void BeginDrain(ProvisionPass& pass, ActiveStep& active) {
  Refit(pass, active.step, true);
  const auto is_empty = [](const Removal& removal) { return removal.cause == RemovalCause::kEmpty; };
  if (!active.launched.empty() || !std::ranges::all_of(active.step.removals, is_empty)) {
    const std::vector<Violation> faults =
        VerifyStep(ViewForConsolidating(pass, &active), active.step, pass.options.consolidate);
    if (!faults.empty() && WillPass(faults) && pass.now < active.progress + pass.options.drain_timeout) {
      active.next_check = pass.now + 2 * kRepeatAfter;
      pass.Due(active.next_check);
      return;
    }
    if (!faults.empty() && WillPass(faults)) return CallOff(pass, active, faults.front().message);
    // The mended step is checked again, as its places may not be ready.
    if (!faults.empty()) {
      if (Mend(pass, active, faults.front().message)) pass.Due(active.next_check = pass.now + absl::Seconds(1));
      return;
    }
  }
  active.draining = true;
  active.progress = pass.now;
  for (const Removal& removal : active.step.removals) {
    TrackedClaim& claim = *pass.FindWorker(removal.node)->claim;
    claim.StartEvicting();
    // A saving that is resumed after a crash shows as kDeleting, and must not gain that cause's force.
    if (claim->cause == removal.cause && pass.now + removal.grace_period < claim->deadline) {
      claim.Edit().deadline = pass.now + removal.grace_period;
    }
  }
}

// The claims of the step's nodes that have neither gone nor been spared.
std::vector<TrackedClaim*> StillDraining(ProvisionPass& pass, const ActiveStep& active) {
  std::vector<TrackedClaim*> claims;
  for (const std::string& name : active.step.plan.remove_nodes) {
    const Worker* worker = pass.FindWorker(name);
    if (worker != nullptr && worker->In(ClaimPhase::kDraining)) claims.push_back(worker->claim);
  }
  return claims;
}

void Advance(ProvisionPass& pass, ActiveStep& active) {
  const std::vector<TrackedClaim*> draining = StillDraining(pass, active);
  active.over = draining.empty();
  if (active.over) {
    pass.actions.saved_per_hour += std::max(active.saving, Money());
    return;
  }
  bool may_drain = std::ranges::all_of(draining, &TrackedClaim::durable);
  std::set<std::string_view> destinations;
  if (!active.draining) destinations.insert(active.launched.begin(), active.launched.end());
  for (const auto& [pod, room] : active.rooms) destinations.insert(room.to);
  for (const std::string_view name : destinations) {
    const Worker* worker = pass.FindOpenWorker(name);
    if (worker == nullptr) return CallOff(pass, active, fmt::format("{} cannot take its pods", name));
    may_drain &= worker->State() == NodeState::kReady;
  }
  if (may_drain && !active.draining && pass.Due(active.next_check)) BeginDrain(pass, active);
  if (active.draining && !active.over && active.next_check <= pass.now && !HasRoom(pass, active)) {
    Refit(pass, active.step, true);
    active.next_check = pass.now + absl::Seconds(1);
    Mend(pass, active, "other pods have taken the room that was kept for its pods");
  }
}

}  // namespace

void CallOff(ProvisionPass& pass, ActiveStep& active, const std::string& why) {
  active.over = true;
  active.rooms.clear();
  bool must_go = false;
  for (TrackedClaim* claim : StillDraining(pass, active)) {
    must_go |= claim->must_go();
    Spare(pass, *claim, why);
  }
  if (must_go) return;
  std::set<const Worker*> awaited = AwaitedWorkers(pass);
  for (const std::string& name : active.launched) {
    const Worker* worker = pass.FindWorker(name);
    if (worker != nullptr && worker->claim != nullptr && !awaited.contains(worker) && !worker->RunsWorkload())
      pass.Retire(*worker->claim);
  }
}

void AdvanceSteps(ProvisionPass& pass) {
  State& state = pass.state;
  for (ActiveStep& active : state.active_steps) {
    if (!active.over) Advance(pass, active);
  }
  state.active_steps.remove_if([](const ActiveStep& active) { return active.over; });
  pass.LinkSteps();
}

void StartSteps(ProvisionPass& pass) {
  State& state = pass.state;
  for (int i = 0; i < kStartsPerPass && !state.queue.empty(); ++i) {
    Step step = std::move(state.queue.front());
    state.queue.pop_front();
    Start(pass, std::move(step));
  }
  if (!state.queue.empty()) pass.actions.wake_at = pass.now;
}

}  // namespace stowage::provision
