// One CreateFleet call: one machine, from any of several offerings of one region and capacity type.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "providers/aws/templates.h"

namespace stowage::aws {

inline constexpr char kSpotRole[] = "AWSServiceRoleForEC2Spot";
inline constexpr char kHowToMakeSpotRole[] =
    "run `aws iam create-service-linked-role --aws-service-name spot.amazonaws.com`";

struct FleetChoice {
  const Offering* offering;
  std::string subnet;
  LaunchTemplate launch_template;
  std::string boot_data;  // in base64; holds the join token
};

struct FleetResult {
  enum class Outcome {
    kLaunched,
    // EC2 has recorded under this token that it launched nothing, and will say so again if asked again.
    kRefused,
    kRefusedInPassing,  // the same, but for a cause that another token may not meet
    kTemplateMissing,   // not recorded
    // The token is spent, by an earlier request that differed or with no word of what came of it.
    kTokenTaken,
    kFailed,  // not recorded, or not known
  };
  Outcome outcome = Outcome::kFailed;
  absl::Status status;  // unless launched
  Machine machine;      // if launched
  std::vector<Shortage> shortages;
  bool misses_template = false;
  bool misses_spot_role = false;
};

http::Form FleetForm(const AwsOptions& options, const ClassSpec& spec, const LaunchRequest& request,
                     const std::vector<FleetChoice>& choices);

FleetResult CreateFleet(const Api& api, const Types& types, const ClassSpec& spec, const LaunchRequest& request,
                        const std::vector<FleetChoice>& choices, const std::string& token);

// One type in one zone, as spot or on-demand.
Requirements PoolScope(const std::string& type, const std::string& zone, const std::string& capacity_type);

}  // namespace stowage::aws
