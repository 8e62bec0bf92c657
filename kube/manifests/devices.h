// Dynamic resource allocation: what the readers of pods and pools need of it.
#pragma once

#include "kube/manifests/objects.h"

namespace stowage::manifests {

// The `resourceClaims` of a Pod or a template.
std::vector<DeviceClaimUse> ReadDeviceClaimUses(Value pod, Unknowns unknowns);
// Adds the claim to `spec`, or says there why it cannot be had.
void AddDeviceClaim(const Objects& objects, const std::string& namespace_name, const DeviceClaimUse& use,
                    PodSpec& spec);
// An entry of a pool's `devices`.
DeviceRule ReadDeviceRule(Value entry);

// A ResourceClaim's devices, wherever they are.
struct ClaimedDevices {
  DeviceAllocation allocation;
  std::string node;  // if the allocation names one
};
std::vector<ClaimedDevices> AllocationsIn(const Objects& objects);

}  // namespace stowage::manifests
