// Looks again at each node that is on its way out, up to the very call that ends its machine, and spares it if what
// was decided no longer holds.

#include "core/problem/pod_loss.h"
#include "core/provision/stages.h"
#include "fmt/format.h"

namespace stowage::provision {
namespace {

// For a node that the provisioner chose to remove. Empty if it may still go.
std::string WhySpared(const ProvisionPass& pass, const Worker& worker) {
  const TrackedClaim& claim = *worker.claim;
  if (pass.paused()) return "disruption is paused";
  if (worker.node == nullptr || worker.LetGo()) return "";
  if (worker.HoldsData()) return "it has the local volume " + worker.node->local_volumes.front();
  if (claim->cause == RemovalCause::kUnhealthy) {
    if (worker.Alive()) return "it has recovered";
    // Only a step checks what a repair would destroy.
    if (worker.step() == nullptr && !claim.has_deadline()) return "its repair was cut short";
  }
  if (claim.Unseen(pass.now)) return "the cloud does not show its machine";
  if (claim->cause == RemovalCause::kUnhealthy || claim.has_deadline()) return "";
  const bool outlasts = claim->cause == RemovalCause::kExpired &&
                        claim->termination_grace_period.value_or(absl::InfiniteDuration()) != absl::InfiniteDuration();
  if (worker.node->do_not_disrupt && !outlasts) return "it is marked do-not-disrupt";
  for (const BoundPod& each : worker.pods) {
    if (claim->cause < RemovalCause::kEmpty || !core::NeedsPlace(*each.set, *each.pod)) continue;
    if (claim->cause == RemovalCause::kEmpty || core::RunsToCompletion(*each.set, *each.pod)) {
      return "pod " + each.Name() + " has come";
    }
  }
  return "";
}

// A node can register, recover or be given a pod or a volume between the decision to end its machine and the call.
void ReviewEnd(ProvisionPass& pass, const Worker& worker) {
  TrackedClaim& claim = *worker.claim;
  if (claim.ending || claim->cause == RemovalCause::kInterrupted) return;
  claim.may_have_machine |= worker.Alive() && !worker.LetGo();
  if (!claim.may_have_machine) return;
  const bool overdue = claim->deadline <= pass.now && claim->cause != RemovalCause::kUnhealthy;
  const bool in_use = worker.Alive() && worker.RunsWorkload() && !overdue;
  // A node that is not ready may only be cut off.
  const bool keeps_data = worker.HoldsData() && !worker.LetGo();
  if (!in_use && !keeps_data) return;
  pass.Warn("SPARED", claim->name,
            fmt::format("{} is not terminated after all, as it {}", worker.name(),
                        in_use ? "is ready and in use" : "has the local volume " + worker.node->local_volumes.front()));
  claim.SetPhase(claim->cause ? ClaimPhase::kDraining : ClaimPhase::kReady, pass.now);
}

void Reopen(ProvisionPass& pass, TrackedClaim& claim) {
  if (claim->phase != ClaimPhase::kDraining || claim.must_go()) return;
  claim.Edit().cause.reset();
  claim.Edit().evicting = false;
  claim.SetPhase(ClaimPhase::kReady, pass.now);
}

}  // namespace

void CallOffDrain(ProvisionPass& pass, TrackedClaim& claim, const std::string& why) {
  pass.Warn("STEP_CALLED_OFF", claim->name, fmt::format("{} stays for now: {}", claim->name, why));
  Reopen(pass, claim);
}

void GiveUpDrain(ProvisionPass& pass, const Worker& worker, const std::string& why) {
  pass.Alarm("DRAIN_BLOCKED", (*worker.claim)->name, fmt::format("{} cannot be drained: {}", worker.name(), why));
  Reopen(pass, *worker.claim);
}

void ReviewRemovals(ProvisionPass& pass) {
  if (pass.paused()) pass.Alarm("DISRUPTION_PAUSED", "", "disruption is paused, so no node is drained or terminated");
  for (const Worker& worker : pass.workers) {
    if (worker.In(ClaimPhase::kTerminating)) ReviewEnd(pass, worker);
    if (!worker.In(ClaimPhase::kDraining)) continue;
    TrackedClaim& claim = *worker.claim;
    const std::string why = claim.by_choice() || IsPaused(pass, claim) ? WhySpared(pass, worker) : "";
    if (why.empty()) continue;
    // After a pause, the grace period starts anew.
    if (claim.has_deadline()) claim.Edit().deadline = absl::InfiniteFuture();
    if (worker.step() != nullptr) {
      CallOff(pass, *worker.step(), why);
    } else if (claim.by_choice()) {
      CallOffDrain(pass, claim, why);
    }
  }
}

}  // namespace stowage::provision
