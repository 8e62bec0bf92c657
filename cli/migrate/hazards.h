// What in a cluster stands in the way of a move. Each is a sentence.
#pragma once

#include <string>
#include <vector>

#include "cli/migrate/twins.h"

namespace stowage::cli::migrate {

inline constexpr char kAppLabel[] = "app.kubernetes.io/name";
inline constexpr char kAppName[] = "stowage";

// Pods, daemon sets, volumes, overlays and pools whose rules tell an old pool's nodes from its twin's.
std::vector<std::string> RulesThatTellTwinsApart(const Problem& problem, const Twins& twins);
// Whether the controller would be left with nowhere to run. Only for a problem that holds a cluster's nodes.
std::vector<std::string> ThreatsToController(const Problem& problem);
// Nodes that `kubectl drain` would empty though something on them is protected.
std::vector<std::string> ProtectedNodes(const Problem& problem, const Twins& twins);

}  // namespace stowage::cli::migrate
