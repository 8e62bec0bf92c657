// The cluster that machines join, with what EKS knows of it.
#pragma once

#include <set>
#include <string>

#include "providers/aws/api.h"

namespace stowage::aws {

struct Cluster {
  BootstrapOptions boot;  // the options', with what they leave out read from EKS
  // These are empty unless EKS was asked.
  std::string arn;
  std::string vpc;
  std::string authentication_mode;
  bool zonal_shift = false;

  bool ipv6() const {
    return boot.service_cidr.find(':') != std::string::npos && boot.service_cidr.find('.') == std::string::npos;
  }
};

// An EKS cluster's nodes must be in its VPC, and so in its region, which is the first.
inline bool CanJoinFrom(const std::string& region, const AwsOptions& options) {
  return options.bootstrap.kind != BootstrapKind::kEks || region == options.regions.front().name;
}

// Asks EKS only if the bootstrap is of that kind and leaves something out.
absl::StatusOr<Cluster> FetchCluster(const Api& api);
// The ids of the zones that Application Recovery Controller has shifted the cluster away from.
absl::StatusOr<std::set<std::string>> FetchShiftedZones(const Api& api, const std::string& cluster_arn);
// Whether the cluster has an access entry for the role of this name.
absl::StatusOr<bool> HasAccessEntry(const Api& api, const Cluster& cluster, const std::string& role);

}  // namespace stowage::aws
