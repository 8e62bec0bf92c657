// The file that names a cluster's providers; docs/providers/config.md describes it. Private to the project; link
// stowage::config.
//
//   absl::StatusOr<config::ProvidersFile> file = config::LoadProviders("providers.yaml");
//   absl::StatusOr<Inventory> inventory = config::ListForPools(*file->cloud, problem.pools, problem.node_classes, {});
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "stowage/bootstrap_options.h"
#include "stowage/cloud_provider.h"

namespace stowage::config {

struct ProvidersFile {
  std::string cluster;
  std::unique_ptr<CloudProvider> cloud;           // all that the file names, as one
  std::map<std::string, BootstrapOptions> joins;  // by provider, for those that write boot data
};

// Gives a launch what the cluster has to hand to its machine. Called from any thread.
using TicketOffice = std::function<absl::StatusOr<JoinTicket>(const BootstrapOptions& join, const LaunchRequest&)>;

// Calls no cloud. InvalidArgument gives the file, line and field at fault. Only those who launch need `tickets`.
absl::StatusOr<ProvidersFile> LoadProviders(const std::string& path, const TicketOffice& tickets = nullptr);

// Lists once for each node class that the pools name, and joins the answers. It names classes as core::NameClasses
// does.
absl::StatusOr<Inventory> ListForPools(CloudProvider& provider, std::vector<NodePool>& pools,
                                       std::vector<NodeClass>& classes, const CallContext& context);

}  // namespace stowage::config
