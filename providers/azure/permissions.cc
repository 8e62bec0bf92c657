#include "providers/azure/permissions.h"

#include <fnmatch.h>

#include <algorithm>

#include "providers/azure/aks_cluster.h"
#include "providers/azure/fleet.h"
#include "providers/azure/resource_id.h"

namespace stowage::azure {
namespace {

bool AnyCovers(const std::vector<std::string>& patterns, const std::string& action) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fnmatch(text::Lower(pattern).c_str(), text::Lower(action).c_str(), 0) == 0;
  });
}

}  // namespace

std::map<std::string, std::vector<std::string>> ActionsNeeded(const Arm& arm, const AzureOptions& options,
                                                              const AzureRegion& region, const NodeSettings& settings) {
  std::map<std::string, std::vector<std::string>> needed;
  const auto need = [&](const std::string& scope, const char* type, std::initializer_list<const char*> verbs) {
    for (const char* verb : verbs) needed[scope].push_back(std::string(type).append("/").append(verb));
  };
  const auto use = [&](const std::string& id, const char* type, const char* verb) {
    if (IsIdOf(type, id)) need(id, type, {verb});
  };
  use(SubnetOf(settings, region), kSubnet, "join/action");
  if (!options.aks && region.resource_group.empty()) return needed;

  // The API answers for groups and resources, which inherit the subscription's roles.
  const std::string home = options.aks ? ClusterId(arm, *options.aks) : arm.Scope(region.resource_group);
  need(home, "Microsoft.Compute", {"skus/read", "locations/usages/read"});
  if (options.aks) {
    need(home, "Microsoft.ContainerService", {"locations/operations/read", "managedClusters/read"});
    need(home, "Microsoft.ContainerService/managedClusters/agentPools",
         {"read", "write", "deleteMachines/action", "machines/read", "machines/write"});
    return needed;
  }
  need(home, "Microsoft.Compute/locations", {"operations/read"});
  need(home, "Microsoft.Network/locations", {"operations/read", "operationResults/read"});
  need(home, "Microsoft.Compute/virtualMachines", {"read", "write", "delete"});
  need(home, "Microsoft.Compute/disks", {"read", "write", "delete"});
  need(home, "Microsoft.Network/networkInterfaces", {"read", "write", "delete", "join/action"});
  if (region.public_ip) need(home, "Microsoft.Network/publicIPAddresses", {"read", "write", "delete", "join/action"});
  if (settings.windows()) need(home, "Microsoft.Compute/virtualMachines/extensions", {"write"});
  use(region.network_security_group_id, kSecurityGroup, "join/action");
  use(options.node_identity_id, "Microsoft.ManagedIdentity/userAssignedIdentities", "assign/action");
  for (const std::string& pool : region.load_balancer_pool_ids) use(pool, kBackendPool, "join/action");
  for (const std::string& id : settings.image_ids) {
    use(id, kManagedImage, "read");
    const std::string definition = IsIdOf(kGalleryVersion, id) ? ParentOf(id) : id;
    if (IsIdOf(kGalleryImage, definition)) need(definition, kGalleryImage, {"read", "versions/read"});
  }
  return needed;
}

absl::StatusOr<std::vector<std::string>> ActionsLacking(Arm& arm, const std::string& scope,
                                                        std::vector<std::string> actions, const CallContext& context) {
  absl::Status status = arm.List(scope + "/providers/Microsoft.Authorization/permissions?api-version=2022-04-01",
                                 context, [&](document::Value role) {
                                   // A role's exceptions take nothing from another role.
                                   const std::vector<std::string> granted = role["actions"].Strings();
                                   const std::vector<std::string> excepted = role["notActions"].Strings();
                                   std::erase_if(actions, [&](const std::string& each) {
                                     return AnyCovers(granted, each) && !AnyCovers(excepted, each);
                                   });
                                 });
  if (!status.ok()) return status;
  return actions;
}

}  // namespace stowage::azure
