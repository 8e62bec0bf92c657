// The flags that describe a problem, and the reading of it.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/base/cluster_flags.h"
#include "cli/command.h"
#include "cli/inventory.h"
#include "cli/stats.h"
#include "kube/client/api.h"
#include "stowage/manifests.h"
#include "stowage/plan.h"
#include "stowage/problem.h"

namespace stowage::cli {

struct InputFlags {
  std::vector<std::string> paths;
  bool cluster = false;
  kube::ApiOptions api;
  InventoryFlags inventory;
  std::string region;
  std::optional<Policy> policy;
  std::optional<absl::Time> now;
  Settings settings;
  std::string save_path;

  Flags Describe();
  bool live() const { return cluster || !api.kubeconfig.empty() || !api.context.empty(); }
  bool reads_standard_input() const { return std::ranges::count(paths, "-") > 0; }
};

struct Input {
  Problem problem;
  // How many objects of each kind the manifests held; 0 for a kind that a live cluster has none of. Missing for a saved
  // problem.
  std::optional<std::map<std::string, int>> kinds;
  Stats stats;  // of the reading; a command adds its own
};

// The objects behind an input, so that an edit is laid over the very same ones.
struct InputSource {
  std::optional<ManifestReader> reader;  // missing for a saved problem
  ManifestOptions options;
  std::map<std::string, int> kinds;
  std::vector<std::string> warnings;  // printed already
};

struct InputEdit {
  std::vector<std::string> paths;  // their objects replace those of the same kind and name
  bool autoscalers_at_maximum = false;

  bool empty() const { return paths.empty() && !autoscalers_at_maximum; }
};

// Reads a live cluster, manifests or a saved problem, lays the flags over it, prints its warnings, and saves it if
// asked. `default_now` is the time where neither --now nor a saved problem gives one. A live cluster is read at the
// present.
absl::StatusOr<Input> LoadInput(const InputFlags& flags, const Console& console,
                                absl::Time default_now = absl::UnixEpoch(), InputSource* source = nullptr);
// The problem once the edit is applied to `source`, which LoadInput filled in with the same flags.
absl::StatusOr<Problem> EditInput(const InputFlags& flags, const InputEdit& edit, InputSource& source,
                                  const Console& console);

}  // namespace stowage::cli
