// The stowage.dev object that stands for each of Karpenter's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/migrate/originals.h"

namespace stowage::cli::migrate {

struct Twin {
  const Original* original = nullptr;
  std::string kind;
  std::string name;
  std::string yaml;
  // For a pool: it and its twin, as Stowage reads them.
  std::optional<NodePool> old_pool;
  std::optional<NodePool> new_pool;
  std::optional<NodeOverlay> overlay;  // the twin, if it is one
};

struct Twins {
  std::vector<Twin> made;
  std::vector<std::string> missing;   // why an object has none
  std::vector<std::string> cautions;  // what a twin does not carry over
};

// A twin is made only if it reads without fault, and as its original does. `findings` outlive the result.
Twins MakeTwins(const Findings& findings, const std::string& suffix);

}  // namespace stowage::cli::migrate
