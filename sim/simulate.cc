// The simulator's loop: it jumps to the next thing that happens, and steps the policy until the cluster is still.
#include "sim/simulate.h"

#include <algorithm>
#include <deque>
#include <set>

#include "core/devices/lowered.h"
#include "core/problem/validate.h"
#include "sim/check.h"
#include "sim/defaults.h"
#include "sim/mock_cluster.h"

namespace stowage {
namespace sim {
namespace {

constexpr int kMostStepsAtOneTime = 10'000;

bool ChangesCloud(const CloudCall& call) {
  return call.kind == CloudCall::Kind::kLaunch || call.kind == CloudCall::Kind::kTerminate;
}

// Keeps what a policy gets done before it dies: the first few of its changes, in the order in which they are made.
// Calls run in parallel, so any of them may have been sent. Returns false if there was nothing to cut into.
bool CutShort(Actions& actions, Dice& dice) {
  const size_t total = actions.placements.size() + actions.store.size() + actions.evict.size() +
                       actions.delete_pods.size() + actions.delete_nodes.size() + actions.erase.size() +
                       std::count_if(actions.calls.begin(), actions.calls.end(), ChangesCloud);
  if (total == 0) return false;
  size_t left = dice.Below(total + 1);
  const auto cut = [&](auto& list) {
    list.resize(std::min(list.size(), left));
    left -= list.size();
  };
  cut(actions.placements);
  cut(actions.store);
  cut(actions.evict);
  cut(actions.delete_pods);
  cut(actions.delete_nodes);
  cut(actions.erase);
  actions.deletion_costs.reset();
  std::erase_if(actions.calls, [&](const CloudCall& call) { return !ChangesCloud(call); });
  while (actions.calls.size() > left) {
    actions.calls.erase(actions.calls.begin() + static_cast<std::ptrdiff_t>(dice.Below(actions.calls.size())));
  }
  actions.events.push_back({.reason = "CRASHED", .warning = true, .message = "the policy crashed"});
  return true;
}

class Simulation {
 public:
  Simulation(const Scenario& scenario, const SimulationOptions& options, const MakeInsider& make_insider, bool trusted)
      : scenario_(&scenario),
        options_(&options),
        make_insider_(&make_insider),
        start_(scenario.problem.now),
        now_(start_),
        restart_(start_),
        dice_(scenario.cloud.seed),
        refusals_(start_, now_),
        cluster_(scenario, options, dice_, refusals_, trusted),
        steerer_(cluster_.steerer()) {
    if (!trusted) referee_.emplace(scenario, cluster_, refusals_);
    for (const ScenarioEvent& event : scenario.events) events_.push_back(&event);
    std::stable_sort(events_.begin(), events_.end(), [](auto* a, auto* b) { return a->at < b->at; });
  }

  absl::StatusOr<SimulationReport> Run() {
    FakeProviderOptions cloud_options = scenario_->cloud;
    cloud_options.clock = [this] { return now_; };
    absl::StatusOr<std::unique_ptr<FakeProvider>> cloud =
        FakeProvider::Create(scenario_->problem.catalog->inventory(), cloud_options);
    if (!cloud.ok()) return cloud.status();
    cloud_ = *std::move(cloud);

    SimulationReport report;
    const absl::Time end = start_ + scenario_->duration;
    for (absl::Time next_sample = start_;; now_ = std::min(NextHappening(), next_sample)) {
      if (options_->cancellation.cancelled()) return absl::CancelledError("the simulation was cancelled");
      cluster_.AdvanceTo(now_);
      for (; !events_.empty() && start_ + events_.front()->at <= now_; events_.pop_front()) Happen(*events_.front());
      if (absl::Status status = Settle(); !status.ok()) return status;
      if (last_boot_ <= now_ || now_ == end) cluster_.binder().RefuseWaiting();
      if (now_ < next_sample) continue;
      report.samples.push_back(Sample());
      if (now_ == end) break;
      next_sample = std::min(now_ + scenario_->sample_interval, end);
    }
    cluster_.Summarise(*cloud_, report);
    refusals_.Summarise(report);
    return report;
  }

 private:
  absl::Time NextHappening() const {
    absl::Time next = std::min({policy_ != nullptr ? wake_ : restart_, machines_change_, cluster_.NextChange()});
    if (!events_.empty()) next = std::min(next, start_ + events_.front()->at);
    if (policy_ != nullptr && steerer_ != nullptr) next = std::min(next, steerer_->wake_at());
    if (poll_) next = std::min(next, next_poll_);
    if (!replies_.empty()) next = std::min(next, replies_.front().first);
    return std::max(next, now_);
  }

  void Happen(const ScenarioEvent& event) {
    using Kind = ScenarioEvent::Kind;
    switch (event.kind) {
      case Kind::kScale:
        return cluster_.Scale(event.workload, event.count);
      case Kind::kArrive:
        return cluster_.Arrive(event);
      case Kind::kRoll:
        return cluster_.Roll(event.workload, event.max_surge, event.max_unavailable);
      case Kind::kStockOut:
        return cloud_->SellOut(event.scope, event.duration);
      case Kind::kPrice:
        return cloud_->ChangePrices(event.scope, event.price);
      case Kind::kInterrupt:
        return Interrupt(event);
      case Kind::kZoneOutage:
        machines_change_ = now_;
        return cloud_->FailZone(event.place, event.duration);
      case Kind::kRegionOutage:
        return cloud_->CutOffRegion(event.place, event.duration);
      case Kind::kFaults:
        lost_writes_ = event.lost_writes;
        cluster_.set_stuck_pods(event.stuck_pods);
        return cloud_->SetFaults(event.faults);
      case Kind::kCrash:
        downtime_ = event.duration;
    }
  }

  void Interrupt(const ScenarioEvent& event) {
    const Catalog& catalog = *scenario_->problem.catalog;
    std::vector<FakeMachine> exposed = cloud_->Machines();
    std::erase_if(exposed, [&](const FakeMachine& each) {
      return each.machine.capacity_type != kSpot || each.ends != absl::InfiniteFuture() ||
             !Matches(event.scope, catalog.LabelsOf(*catalog.FindOffering(each.machine.offering_id)));
    });
    for (int i = 0; i < event.count && !exposed.empty(); ++i) {
      std::swap(exposed[dice_.Below(exposed.size())], exposed.back());
      cloud_->Interrupt(exposed.back().machine.id, event.duration).IgnoreError();
      exposed.pop_back();
    }
    machines_change_ = now_;
  }

  void FollowMachines() {
    if (now_ < machines_change_) return;
    const std::vector<FakeMachine> machines = cloud_->Machines();
    cluster_.Follow(machines);
    if (referee_) referee_->Follow(machines);
    machines_change_ = absl::InfiniteFuture();
    last_boot_ = now_;
    for (const FakeMachine& each : machines) {
      launched_.insert(each.machine.id);
      if (each.ends == absl::InfiniteFuture()) last_boot_ = std::max(last_boot_, each.boots);
      machines_change_ = std::min(machines_change_, each.boots > now_ ? std::min(each.boots, each.ends) : each.ends);
    }
  }

  absl::Status StartPolicy() {
    absl::StatusOr<std::unique_ptr<Provisioner>> policy = *make_insider_ ? (*make_insider_)(*referee_)
                                                          : options_->make_policy
                                                              ? options_->make_policy()
                                                              : Provisioner::Create(scenario_->provisioner);
    if (!policy.ok()) return policy.status();
    policy_ = *std::move(policy);
    wake_ = now_;
    if (steerer_ != nullptr) steerer_->Restart();
    return policy_ != nullptr ? absl::OkStatus() : absl::InvalidArgumentError("make_policy returned no policy");
  }

  absl::Status Settle() {
    for (int steps = 0; steps < kMostStepsAtOneTime; ++steps) {
      FollowMachines();
      cluster_.Reconcile();
      const bool is_new = policy_ == nullptr;
      if (is_new) {
        if (now_ < restart_) return absl::OkStatus();
        if (absl::Status status = StartPolicy(); !status.ok()) return status;
      }
      if (steerer_ != nullptr && !is_new) {
        steerer_->Review(cluster_.snapshot().claims, {}, now_);
        cluster_.Reconcile();
      }
      Poll();
      std::vector<CloudResult> results;
      for (; !replies_.empty() && replies_.front().first <= now_; replies_.pop_front()) {
        results.push_back(std::move(replies_.front().second));
      }
      if (!cluster_.TakeChange() && results.empty() && now_ < wake_) return absl::OkStatus();
      Actions actions = policy_->Step(cluster_.snapshot(), std::move(results), now_);
      if (options_->cancellation.cancelled()) return absl::CancelledError("the simulation was cancelled");
      const absl::Duration downtime = downtime_.value_or(absl::ZeroDuration());
      const bool crashed = downtime_.has_value() && CutShort(actions, dice_);
      if (options_->observe) options_->observe(cluster_.snapshot(), actions, *cloud_);
      CarryOut(std::move(actions));
      if (crashed) {
        policy_.reset();
        replies_.clear();
        poll_.reset();
        downtime_.reset();
        restart_ = now_ + downtime;
      }
    }
    return absl::InternalError("the policy keeps acting at " + absl::FormatDuration(now_ - start_));
  }

  void Reply(CloudResult result) { replies_.emplace_back(now_ + scenario_->call_delay, std::move(result)); }

  // Polls at the provisioner's pace but keeps empty answers from it, as they would make most of a day's steps.
  void Poll() {
    if (!poll_ || now_ < next_poll_) return;
    next_poll_ = now_ + std::max(scenario_->provisioner.interruptions_interval, scenario_->call_delay);
    CloudResult result = Perform(*cloud_, *poll_);
    if (result.status.ok() && result.interruptions.empty()) return;
    Reply(std::move(result));
    poll_.reset();
  }

  void CarryOut(Actions actions) {
    if (referee_) {
      for (CloudResult& refused : referee_->Review(actions, *cloud_)) Reply(std::move(refused));
    }
    const auto apply = [&](const auto& changes, auto method) {
      for (const auto& change : changes) {
        if (!dice_.Happens(lost_writes_)) (cluster_.*method)(change);
      }
    };
    std::vector<bool> lost(actions.placements.size());
    std::generate(lost.begin(), lost.end(), [&] { return dice_.Happens(lost_writes_); });
    cluster_.Place(std::move(actions.placements), lost);
    apply(actions.store, &MockCluster::Store);
    if (steerer_ != nullptr) {
      steerer_->Shun(actions.shunned);
      if (!actions.evict.empty()) steerer_->Review(cluster_.snapshot().claims, actions.destinations, now_);
    }
    apply(actions.evict, &MockCluster::Evict);
    apply(actions.delete_pods, &MockCluster::DeletePod);
    apply(actions.delete_nodes, &MockCluster::DeleteNode);
    apply(actions.erase, &MockCluster::Erase);
    if (actions.deletion_costs) cluster_.SetDeletionCosts(*actions.deletion_costs);
    for (const CloudCall& call : actions.calls) {
      if (call.kind == CloudCall::Kind::kPollInterruptions && scenario_->steering && !options_->make_policy) {
        poll_ = call;
        continue;
      }
      const bool is_judged = referee_ && call.kind == CloudCall::Kind::kLaunch;
      CloudResult result = is_judged ? referee_->Launch(call, *cloud_) : Perform(*cloud_, call);
      if (call.kind == CloudCall::Kind::kTerminate && result.status.ok()) cluster_.NoteTermination(call.machine_id);
      Reply(std::move(result));
      if (ChangesCloud(call)) machines_change_ = now_;
    }
    wake_ = actions.wake_at;
  }

  SimulationSample Sample() {
    SimulationSample sample{.at = now_ - start_, .cost = cloud_->Spent(), .launches = std::ssize(launched_)};
    for (const FakeMachine& machine : cloud_->Machines()) {
      ++sample.machines;
      sample.price_per_hour += machine.price_per_hour;
      if (machine.boots > now_) sample.booting_price_per_hour += machine.price_per_hour;
    }
    cluster_.Measure(sample);
    return sample;
  }

  const Scenario* scenario_;
  const SimulationOptions* options_;
  const MakeInsider* make_insider_;
  absl::Time start_;
  absl::Time now_;
  absl::Time restart_;
  absl::Time wake_;
  absl::Time machines_change_ = absl::InfiniteFuture();
  absl::Time last_boot_;  // of the machines that are on their way
  Dice dice_;
  Refusals refusals_;
  MockCluster cluster_;
  std::optional<Referee> referee_;  // unless the policy is trusted
  MockSteerer* steerer_;
  std::unique_ptr<FakeProvider> cloud_;
  std::unique_ptr<Provisioner> policy_;
  std::deque<const ScenarioEvent*> events_;
  std::deque<std::pair<absl::Time, CloudResult>> replies_;
  std::optional<CloudCall> poll_;  // for interruptions, which has brought none so far
  absl::Time next_poll_ = absl::InfinitePast();
  std::set<std::string> launched_;
  std::optional<absl::Duration> downtime_;  // of a crash that is yet to strike
  double lost_writes_ = 0;
};

// Once and for all, so the mock cluster knows only resources. That cannot follow who shares a claim as pods come and
// go.
void LowerDevices(Problem& problem) {
  if (!devices::HasDevices(problem)) return;
  for (PodSet& set : problem.pods) {
    if (std::erase_if(set.spec.device_claims, [](const DeviceClaim& each) { return !each.name.empty(); }) > 0)
      set.spec.unsupported.emplace_back("a ResourceClaim that pods may share is not simulated");
  }
  problem = devices::Lowered(problem).TakeProblem();
}

absl::StatusOr<SimulationReport> CheckAndRun(Scenario scenario, const SimulationOptions& options,
                                             const MakeInsider& make_insider, bool trusted) {
  FillDefaults(scenario);
  if (absl::Status status = CheckScenario(scenario); !status.ok()) return status;
  if (absl::Status status = core::ValidateProblem(scenario.problem); !status.ok()) return status;
  LowerDevices(scenario.problem);
  return Simulation(scenario, options, make_insider, trusted).Run();
}

}  // namespace

absl::StatusOr<SimulationReport> RunScenario(Scenario scenario, const SimulationOptions& options,
                                             const MakeInsider& make_insider) {
  return CheckAndRun(std::move(scenario), options, make_insider, /*trusted=*/false);
}

absl::StatusOr<SimulationReport> RunOnTrust(Scenario scenario, const SimulationOptions& options) {
  return CheckAndRun(std::move(scenario), options, {}, /*trusted=*/true);
}

}  // namespace sim

absl::StatusOr<SimulationReport> Simulate(const Scenario& scenario, const SimulationOptions& options) {
  return options.make_policy ? sim::RunScenario(scenario, options) : sim::RunOnTrust(scenario, options);
}

}  // namespace stowage
