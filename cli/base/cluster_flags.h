// Flags that name a cluster and how to plan for it.
#pragma once

#include "cli/base/flags.h"
#include "kube/client/api.h"
#include "kube/client/namespaced_name.h"
#include "stowage/problem.h"

namespace stowage::cli {

// --kubeconfig and --context.
Flags ClusterFlags(kube::ApiOptions& options);
Flag RegionFlag(std::string& region);
Flag PolicyFlag(std::optional<Policy>& policy);
Flag NamespacedNameFlag(std::string names, std::string help, std::function<void(const kube::NamespacedName&)> set);
Flag LeaseFlag(std::string help, std::string& lease);

}  // namespace stowage::cli
