#include "core/explain/refusals/refusals.h"

#include "core/explain/refusals/tied_pods.h"

namespace stowage::explain {
namespace {

// For a pod that nothing can be shown to block.
std::string SearchMessage(const std::string& code, const std::string& group) {
  const std::string what = group.empty() ? "it" : "all of group " + group;
  if (code == reason::kNotAttempted) return "the search stopped before it reached " + what + "; allow it more time";
  if (code == reason::kNoRoom)
    return "no plan places " + what + " without leaving out pods that matter as much or more";
  return "the search found no place for " + what + ", though one may exist; try a higher effort";
}

}  // namespace

void ExplainRefusals(const core::Cluster& cluster, Plan& plan, const std::function<bool()>& is_out_of_time) {
  if (plan.unschedulable.empty()) return;
  const std::vector<PodSet>& sets = cluster.problem().pods;
  outcome::Outcome outcome(cluster, plan, outcome::Outcome::Headroom::kLeftOut);
  Diagnosis diagnosis(outcome);
  TiedPods tied_pods(diagnosis);
  std::vector<std::optional<Refusal>> explained(sets.size());
  for (Refusal& refusal : plan.unschedulable) {
    const std::optional<core::PodNames::Entry> pod = outcome.pod_names.Find(refusal.pod);
    if (!pod) {
      refusal.message = SearchMessage(refusal.reason, "");
      continue;
    }
    std::optional<Refusal>& known = explained[pod->set];
    if (!known) {
      const Verdict verdict = is_out_of_time && is_out_of_time() ? Verdict() : tied_pods.Of(pod->set);
      known = Refusal{.reason = verdict.reason, .message = verdict.Sentence()};
    }
    if (known->reason.empty()) {
      refusal.message = SearchMessage(refusal.reason, sets[pod->set].spec.group.name);
    } else {
      refusal.reason = known->reason;
      refusal.message = known->message;
    }
  }
}

}  // namespace stowage::explain
