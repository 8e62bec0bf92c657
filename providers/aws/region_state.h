// All that the provider keeps for one region.
#pragma once

#include <map>
#include <string>

#include "providers/aws/recent.h"
#include "providers/aws/roster.h"
#include "providers/aws/templates.h"
#include "support/cache/troubles.h"

namespace stowage::aws {

// Safe to use from many threads.
struct RegionState {
  Region facts;
  Templates templates;
  Roster roster;
  // Both become notes on the inventory. A trouble stands until the same thing works.
  cache::Troubles troubles;
  Recent<std::string> incidents{absl::Minutes(15)};
  Recent<absl::Status> polls{absl::Minutes(5)};  // the latest outcome, by the queue's URL
};

using RegionStates = std::map<std::string, RegionState>;

}  // namespace stowage::aws
