// What a machine is told at its first boot, and whether a class's machines can join at all.
#pragma once

#include <optional>
#include <string>

#include "providers/aws/instance_types.h"
#include "providers/aws/node_class.h"

namespace stowage::aws {

struct ClassFlaw {
  std::string message;  // names the class and the field
  std::string remedy;
};

// What would keep the class's machines from joining, or from being as planned, whatever the account holds.
std::optional<ClassFlaw> FlawOf(const ClassSpec& spec, const AwsOptions& options);

// Not encoded. It holds the join token. `types` must have the offering's.
absl::StatusOr<std::string> BootData(const BootstrapOptions& boot, const AwsOptions& options, const ClassSpec& spec,
                                     const Types& types, const LaunchRequest& request, const Offering& offering);

}  // namespace stowage::aws
