// The file that names a cluster's providers; docs/providers/config.md describes it. Private to the project; link
// stowage::config.
//
//   absl::StatusOr<std::unique_ptr<CloudProvider>> cloud = config::LoadProviders("providers.yaml");
//   absl::StatusOr<Inventory> inventory = config::ListForPools(**cloud, problem.pools, problem.node_classes, {});
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "stowage/cloud_provider.h"

namespace stowage::config {

// All that the file names, as one provider. Calls no cloud. InvalidArgument gives the file, line and field at fault.
absl::StatusOr<std::unique_ptr<CloudProvider>> LoadProviders(const std::string& path);

// Lists once for each node class that the pools name, and joins the answers. It names classes as core::NameClasses
// does.
absl::StatusOr<Inventory> ListForPools(CloudProvider& provider, std::vector<NodePool>& pools,
                                       std::vector<NodeClass>& classes, const CallContext& context);

}  // namespace stowage::config
