#include "core/provision/keeping.h"

#include "absl/container/flat_hash_set.h"
#include "core/problem/reasons.h"

namespace stowage::provision {
namespace {

// Consolidation's words for these give prices and times, which move while nothing happens.
KeptNode InSteadyWords(KeptNode kept) {
  if (kept.reason == reason::kNoSaving) kept.message = "no move of its pods saves enough to pay for their evictions";
  if (kept.reason == reason::kPaidFor) kept.message = "it is paid for in advance";
  return kept;
}

}  // namespace

void NoteSearch(ProvisionPass& pass, const std::vector<KeptNode>& kept, const std::vector<KeptNode>& protections,
                const std::vector<Step>& unpaid) {
  const auto note = [&](const KeptNode& each) {
    if (TrackedClaim* claim = pass.FindWorker(each.node)->claim) claim->judgement = each;
  };
  for (const KeptNode& each : kept) {
    if (each.reason != reason::kNotAttempted) note(each);
  }
  // A protection is judged afresh at each look, and must not be remembered past its end.
  for (const KeptNode& each : protections) {
    if (TrackedClaim* claim = pass.FindWorker(each.node)->claim) claim->judgement = {};
  }
  for (const Step& step : unpaid) {
    for (const Removal& removal : step.removals) {
      note({removal.node, "NO_PAYBACK", "moving its pods would not pay before they are likely to change again"});
    }
  }
}

void ReportKept(ProvisionPass& pass, const std::vector<KeptNode>& kept, bool capped) {
  absl::flat_hash_map<std::string_view, const KeptNode*> fresh;
  for (const KeptNode& each : kept) {
    if (each.reason != reason::kNotAttempted) fresh[each.node] = &each;
  }
  absl::flat_hash_set<std::string_view> going;
  for (const Step& step : pass.state.queue) going.insert(step.plan.remove_nodes.begin(), step.plan.remove_nodes.end());

  std::vector<KeptNode> all;
  for (const Worker& worker : pass.workers) {
    if (!worker.In(ClaimPhase::kReady) || going.contains(worker.name())) continue;
    const std::string& name = worker.name();
    if (const auto withheld = pass.withheld.find(name); withheld != pass.withheld.end() && !pass.paused()) {
      all.push_back(withheld->second);
    } else if (const auto found = fresh.find(name); found != fresh.end()) {
      all.push_back(InSteadyWords(*found->second));
    } else if (capped) {
      all.push_back({name, "TERMINATIONS_CAPPED", "as many nodes have gone within the hour as may"});
    } else if (worker.claim->judgement.node == name) {
      all.push_back(InSteadyWords(worker.claim->judgement));
    } else {
      all.push_back(
          {name, reason::kNotAttempted, "nothing protects it, and the next search for savings will weigh it"});
    }
  }
  if (pass.state.kept != all) pass.actions.kept = pass.state.kept = std::move(all);
}

}  // namespace stowage::provision
