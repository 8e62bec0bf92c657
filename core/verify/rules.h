// The rules of a valid plan. Each reports what it finds to the outcome.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/verify/outcome.h"
#include "core/verify/topology_index.h"

namespace stowage::verify {

// Each node by itself: its state, selectors and taints, resources, hugepages and host ports.
void CheckFit(Outcome& outcome);
// Reasons to buy, prices and totals.
void CheckPurchases(Outcome& outcome);
// Stock, pool limits, static pools, quotas and commitments.
void CheckAllowances(Outcome& outcome);
void CheckFallbacks(Outcome& outcome);
void CheckGroups(Outcome& outcome, TopologyIndex& topology);
void CheckClaims(Outcome& outcome, TopologyIndex& topology);
void CheckAntiAffinity(Outcome& outcome, TopologyIndex& topology);
// With `bind_order`, writes one there; without, checks the plan's own.
void CheckAffinity(Outcome& outcome, TopologyIndex& topology, std::vector<std::string>* bind_order);
void CheckPodSpreads(Outcome& outcome, TopologyIndex& topology);
void CheckNodeSpreads(Outcome& outcome);

// The keys over which required rules tie pods of different nodes together.
std::set<std::string_view> PodTopologyKeys(const Outcome& outcome);
// Only finds the words, once Cluster::CanLaunch has said no. `labels` are all that the node would have.
std::string WhyNotLaunchable(const core::Cluster& cluster, const NodePool& pool, const Offering& offering,
                             const Labels& labels);
// A host port that an added pod shares with another of these pods.
std::optional<int> FindPortClash(const Outcome& outcome, const std::vector<Presence>& pods);

}  // namespace stowage::verify
