// Times launches and drains, and counts the nodes that go.
#pragma once

#include "kube/controller/metrics.h"
#include "stowage/provisioner.h"

namespace stowage::controller {

// For each new version of a claim. A drain that is called off counts for nothing.
inline void MeasureChange(const Claim& before, const Claim& after, Metrics& metrics) {
  if (before.phase == after.phase) return;
  const Labels of_pool = {{"pool", after.pool}};
  if (before.phase < ClaimPhase::kReady && after.phase == ClaimPhase::kReady && after.created != absl::InfinitePast())
    metrics.Observe(kLaunchSeconds, of_pool, after.phase_since - after.created);
  if (after.phase != ClaimPhase::kTerminating || !after.cause) return;
  metrics.Add(kDisruptions, {{"pool", after.pool}, {"cause", std::string(NameOf(*after.cause))}});
  if (before.phase == ClaimPhase::kDraining && before.phase_since != absl::InfinitePast())
    metrics.Observe(kDrainSeconds, of_pool, after.phase_since - before.phase_since);
}

// A counter that first appears at 1 shows no increase.
inline void ExpectDisruptions(const std::string& pool, Metrics& metrics) {
  for (int cause = 0; cause <= static_cast<int>(RemovalCause::kUnderutilized); ++cause)
    metrics.Add(kDisruptions, {{"pool", pool}, {"cause", std::string(NameOf(static_cast<RemovalCause>(cause)))}}, 0);
}

}  // namespace stowage::controller
