#include "stowage/provisioner.h"

#include <utility>

#include "core/provision/demand.h"
#include "core/provision/holds.h"
#include "core/provision/stages.h"

namespace stowage {
namespace provision {
namespace {

void Reword(const devices::Lowered& lowered, Actions& actions) {
  if (!lowered.has_devices()) return;
  for (Event& event : actions.events) event.message = lowered.Reworded(std::move(event.message));
  if (!actions.kept) return;
  for (KeptNode& kept : *actions.kept) kept.message = lowered.Reworded(std::move(kept.message));
}

class StateMachine final : public Provisioner {
 public:
  explicit StateMachine(ProvisionerOptions options) { state_.options = std::move(options); }

  Actions Step(const Snapshot& snapshot, std::vector<CloudResult> results, absl::Time now) override {
    state_.clock.Read(now, snapshot.uptime);
    for (const TrackedClaim* claim : state_.claims.Read(snapshot, state_.options.solve.seed, state_.clock))
      Resume(**claim);
    FollowRequests(snapshot, state_);
    const RealDemand demand(snapshot, state_);
    const DeviceView devices(demand.snapshot(), state_);
    ProvisionPass pass(state_, devices.snapshot(), &devices.lowered());
    demand.Report(pass);
    TakeResults(pass, std::move(results));
    pass.CompleteLabels();
    FollowNodes(pass);
    FollowSuccessors(pass);
    FollowWorkloads(pass);
    GiveBackUnrequested(pass);
    ReviewNominations(pass);
    // A catalog that has come during this pass is solved on in the next.
    const bool may_solve = devices.HoldsFor(state_.offerings.catalog());
    if (may_solve) {
      Buy(pass);
      BookSpareRoom(pass);
    } else {
      pass.actions.wake_at = pass.now;
    }
    PlacePods(pass);
    if (may_solve) AnswerRequests(pass);
    ReviewHolds(pass);
    ReviewRemovals(pass);
    if (may_solve && state_.offerings.catalog() != nullptr) {
      AdvanceSteps(pass);
      SeekSteps(pass);
      StartSteps(pass);
    }
    Drain(pass);
    OrderDeletions(pass);
    CallCloud(pass);
    Reword(devices.lowered(), pass.actions);
    state_.claims.Write(state_.clock, pass.actions);
    pass.actions.wake_at = state_.clock.TimeOfDay(pass.actions.wake_at);
    return std::move(pass.actions);
  }

 private:
  void Resume(const Claim& claim) {
    for (const std::string& pod : claim.pods) {
      state_.nominations.try_emplace(pod, Nomination{claim.name, state_.next_order++, true});
    }
    RestoreHolds(state_, claim);
  }

  State state_;
};

absl::Status CheckOptions(const ProvisionerOptions& options) {
  const std::pair<const char*, absl::Duration> positive[] = {{"retry_interval", options.retry_interval},
                                                             {"consolidation_interval", options.consolidation_interval},
                                                             {"offerings_interval", options.offerings_interval},
                                                             {"machines_interval", options.machines_interval},
                                                             {"interruptions_interval", options.interruptions_interval},
                                                             {"launch_timeout", options.launch_timeout},
                                                             {"registration_timeout", options.registration_timeout},
                                                             {"placement_timeout", options.placement_timeout},
                                                             {"drain_timeout", options.drain_timeout},
                                                             {"listing_lag", options.listing_lag},
                                                             {"failed_launch_pause", options.failed_launch_pause},
                                                             {"detach_timeout", options.detach_timeout}};
  for (const auto& [name, duration] : positive) {
    if (duration <= absl::ZeroDuration()) return absl::InvalidArgumentError(std::string(name) + " must be positive");
  }
  if (std::min(options.batch_idle, options.batch_max) < absl::ZeroDuration()) {
    return absl::InvalidArgumentError("batch_idle and batch_max must not be negative");
  }
  if (options.payback_horizon < absl::ZeroDuration() || options.payback_horizon > absl::Hours(24 * 365)) {
    return absl::InvalidArgumentError("payback_horizon must be from zero to a year");
  }
  if (options.max_failed_launches < 1) return absl::InvalidArgumentError("max_failed_launches must be at least 1");
  return absl::OkStatus();
}

}  // namespace
}  // namespace provision

absl::StatusOr<std::unique_ptr<Provisioner>> Provisioner::Create(ProvisionerOptions options) {
  if (absl::Status status = provision::CheckOptions(options); !status.ok()) return status;
  return std::make_unique<provision::StateMachine>(std::move(options));
}

}  // namespace stowage
