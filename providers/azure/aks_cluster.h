// What an AKS cluster decides for its machines.
#pragma once

#include <string>

#include "providers/azure/arm.h"

namespace stowage::azure {

inline constexpr char kAksVersion[] = "?api-version=2026-08-02-preview";

struct AksFacts {
  std::string location;
  int max_pods = 0;       // where the class does not say
  std::string version;    // of the control plane
  bool changing = false;  // as during an upgrade, when that version may not be running yet
  std::string outbound_type;
};

std::string ClusterId(const Arm& arm, const AksCluster& cluster);
std::string AgentPoolId(const Arm& arm, const AksCluster& cluster);

// NotFound if there is no such cluster.
absl::StatusOr<AksFacts> FetchAksFacts(Arm& arm, const AksCluster& cluster, const CallContext& context);

}  // namespace stowage::azure
