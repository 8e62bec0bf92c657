// The flags that describe a problem, and the reading of it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/inventory.h"
#include "cli/stats.h"
#include "stowage/plan.h"
#include "stowage/problem.h"

namespace stowage::cli {

struct InputFlags {
  std::vector<std::string> paths;
  InventoryFlags inventory;
  std::string region;
  std::optional<Policy> policy;
  std::optional<absl::Time> now;
  Settings settings;
  std::string save_path;

  Flags Describe();
};

struct Input {
  Problem problem;
  // How many objects of each kind the manifests held. Missing for a saved problem.
  std::optional<std::map<std::string, int>> kinds;
};

// Reads manifests or a saved problem, lays the flags over it, prints its warnings, and saves it if asked.
// `default_now` is the time where neither --now nor a saved problem gives one.
absl::StatusOr<Input> LoadInput(const InputFlags& flags, const Console& console, Stats& stats,
                                absl::Time default_now = absl::UnixEpoch());

// Adds the catalog's notes, such as that its prices are estimates, to the plan's warnings.
void AddCatalogNotes(const Problem& problem, Plan& plan);

}  // namespace stowage::cli
