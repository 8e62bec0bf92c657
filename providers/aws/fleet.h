// One CreateFleet call: one machine, from any of several offerings of one region and capacity type.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "providers/aws/templates.h"

namespace stowage::aws {

struct FleetChoice {
  const Offering* offering;
  std::string subnet;
  LaunchTemplate launch_template;
};

struct FleetResult {
  enum class Outcome {
    kLaunched,
    // EC2 has recorded under this token that it launched nothing, and will say so again if asked again.
    kRefused,
    kRefusedInPassing,  // the same, but for a cause that another token may not meet
    kTemplateMissing,   // not recorded
    kTokenTaken,        // by an earlier request that differed; what came of that is not known
    kFailed,            // not recorded, or not known
  };
  Outcome outcome = Outcome::kFailed;
  absl::Status status;  // unless launched
  Machine machine;      // if launched
  std::vector<Shortage> shortages;
};

FleetResult CreateFleet(const Api& api, const Types& types, const ClassSpec& spec, const LaunchRequest& request,
                        const std::vector<FleetChoice>& choices, const std::string& token);

// One type in one zone, as spot or on-demand.
Requirements PoolScope(const std::string& type, const std::string& zone, const std::string& capacity_type);

}  // namespace stowage::aws
