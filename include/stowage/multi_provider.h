// Several providers as one. Link stowage::multi.
//
//   absl::StatusOr<std::unique_ptr<CloudProvider>> provider = MakeMultiProvider({.parts = {
//       {.name = "aws", .provider = aws, .regions = {"us-east-1"}},
//       {.name = "azure", .provider = azure, .regions = {"eastus"}}}});
//
// Parts are asked in parallel, and one that is down or slow costs only its own offerings and machines. A launch goes to
// the part of its first offering and ignores fallbacks in other parts, so that no retry can make a machine in each.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "stowage/cloud_provider.h"

namespace stowage {

struct MultiPart {
  // Begins the ids of the part's offerings, so keep it the same from run to run. Not empty, and without a colon.
  std::string name;
  std::shared_ptr<CloudProvider> provider;  // kept for as long as the whole lasts
  // What ListMachines calls unreachable when the part fails. With them go the regions that it has listed; if there
  // are none at all, ListMachines fails.
  std::vector<std::string> regions;
};

struct MultiOptions {
  std::vector<MultiPart> parts;  // the first offering of the first decides the default home region
  // How long a part has to answer any call but Launch and Terminate.
  absl::Duration part_timeout = absl::Minutes(2);
};

// InvalidArgument for no parts, a null provider, or a bad or repeated name. The provider's destructor waits for calls
// to parts that have overrun their deadline.
absl::StatusOr<std::unique_ptr<CloudProvider>> MakeMultiProvider(MultiOptions options);

}  // namespace stowage
