// The ResourceSlices that a machine's device drivers publish.
#pragma once

#include <string>
#include <vector>

#include "kube/fake_cloud/journaled_cloud.h"
#include "kube/kinds/resource.h"

namespace stowage::fake_cloud {

inline constexpr kube::Resource kSlices{"resource.k8s.io/v1", "resourceslices", "ResourceSlice"};
inline constexpr kube::Resource kDeviceClasses{"resource.k8s.io/v1", "deviceclasses", "DeviceClass"};

// As JSON. Their names follow from the machine, so a restart or another replica makes no second copy.
std::vector<std::string> NewSlices(const Host& host, const std::string& node_uid);

}  // namespace stowage::fake_cloud
