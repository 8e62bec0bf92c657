// What to tell the user about an input that is valid, but may not be what was meant.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "stowage/plan.h"
#include "stowage/problem.h"

namespace stowage::cli {

// These are warnings because a cluster's home, or a zone that it avoids, may be somewhere that sells nothing.
std::vector<std::string> WarningsOfUnknownPlaces(const Problem& problem);
// What a dump leaves out cannot hold a node back, so the savings come out too high. Takes Manifests::kinds.
std::vector<std::string> WarningsOfMissingKinds(const std::map<std::string, int>& kinds);
// Adds the catalog's notes, such as that its prices are estimates, to the plan's warnings.
void AddCatalogNotes(const Problem& problem, Plan& plan);

}  // namespace stowage::cli
