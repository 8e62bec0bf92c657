#include "cli/caveats.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/problem/cluster.h"
#include "core/problem/idle_rules.h"
#include "stowage/catalog.h"
#include "support/text/words.h"

namespace stowage::cli {

std::vector<std::string> WarningsOfUnknownPlaces(const Problem& problem) {
  std::vector<std::string> warnings;
  const std::vector<Offering>& offerings = problem.catalog->inventory().offerings;
  const auto sells_in = [&](std::string Offering::*place, const std::string& name) {
    return std::any_of(offerings.begin(), offerings.end(), [&](const Offering& each) { return each.*place == name; });
  };
  if (const std::string home = core::Cluster(problem).home_region(); !sells_in(&Offering::region, home)) {
    std::set<std::string> regions;
    for (const Offering& offering : offerings) regions.insert(offering.region);
    warnings.push_back(regions.empty() ? "the catalog offers nothing"
                                       : "the catalog offers nothing in the home region, " + home + "; it has " +
                                             text::SomeOf(regions, 8) + " (see --region, --provider and --catalog)");
  }
  for (const std::string& zone : problem.settings.impaired_zones) {
    if (!sells_in(&Offering::zone, zone)) warnings.push_back("the impaired zone " + zone + " is not in the catalog");
  }
  return warnings;
}

std::vector<std::string> WarningsOfMissingKinds(const std::map<std::string, int>& kinds) {
  const auto lacks = [&](const char* kind) { return !kinds.contains(kind); };
  if (lacks("Node")) return {"the input has no Node, so there is nothing to consolidate"};
  std::vector<std::string> warnings;
  const auto has_none = [&](const char* kind) { return lacks(kind) || kinds.at(kind) == 0; };
  if (has_none("NodePool") && has_none("Provisioner")) {
    warnings.emplace_back("the input has no NodePool, and only a pool's nodes are removed");
  }
  if (lacks("PodDisruptionBudget"))
    warnings.emplace_back("the input has no PodDisruptionBudget, so none guards its pods");
  if (lacks("DaemonSet"))
    warnings.emplace_back("the input has no DaemonSet, so new nodes keep no room for daemon pods");
  for (const char* kind : {"PersistentVolumeClaim", "PersistentVolume"}) {
    if (!lacks(kind)) continue;
    warnings.push_back(
        fmt::format("the input has no {}, so the zones of volumes are not known, nor which nodes hold data", kind));
    break;
  }
  return warnings;
}

void AddCatalogNotes(const Problem& problem, Plan& plan) {
  for (const std::string& note : problem.catalog->inventory().notes) {
    if (std::count(plan.warnings.begin(), plan.warnings.end(), note) == 0) plan.warnings.push_back(note);
  }
  for (std::string& each : core::WarningsOfIdleRules(core::Cluster(problem))) plan.warnings.push_back(std::move(each));
}

}  // namespace stowage::cli
