// The thorough part of an inspection: dry runs, and what IAM and EKS must hold.
#pragma once

#include <optional>
#include <string>

#include "providers/aws/findings.h"

namespace stowage::aws {

// A launch that the class could make in the region, or as much of one as is known.
struct Specimen {
  std::optional<Offering> offering;
  std::string subnet;
  std::string instance_profile;  // if it exists
  std::string role;
};

void CheckPermissions(const Api& api, Region& region, const ClassSpec& spec, const Specimen& specimen,
                      Findings& findings);
void CheckAccessEntry(const Api& api, const Cluster& cluster, const ClassSpec& spec, const std::string& role,
                      Findings& findings);
void CheckSpotRole(const Api& api, Findings& findings);

}  // namespace stowage::aws
