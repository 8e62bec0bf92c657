// The file that names a cluster's providers; docs/providers/config.md describes it. Private to the project; link
// stowage::config.
//
//   absl::StatusOr<std::unique_ptr<CloudProvider>> cloud = config::LoadProviders("providers.yaml");
//   absl::StatusOr<Inventory> inventory = config::ListForPools(**cloud, problem.pools, problem.node_classes, {});
//   launch.node_classes = config::ClassesNamed(pool.node_class, problem.node_classes);
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "stowage/cloud_provider.h"

namespace stowage::config {

// All that the file names, as one provider. Calls no cloud. InvalidArgument gives the file, line and field at fault.
absl::StatusOr<std::unique_ptr<CloudProvider>> LoadProviders(const std::string& path);

// Lists once for each node class that the pools name, and joins the answers.
//
// Any pool may launch an offering that names no class, though its own class may have no subnet or image for it. So
// unless no pool names a class, this makes every cloud's offerings carry one: it gives the name "stowage-default" to
// pools with none, and adds for each name a blank class, which stands for a cloud's defaults.
absl::StatusOr<Inventory> ListForPools(CloudProvider& provider, std::vector<NodePool>& pools,
                                       std::vector<NodeClass>& classes, const CallContext& context);

// What a request for a pool with this class carries.
std::vector<NodeClass> ClassesNamed(const std::string& name, const std::vector<NodeClass>& classes);

}  // namespace stowage::config
