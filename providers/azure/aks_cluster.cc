#include "providers/azure/aks_cluster.h"

#include "providers/azure/allocatable.h"

namespace stowage::azure {
namespace {

// After "IP address planning for your Azure Kubernetes Service clusters".
int MaxPodsOfNetwork(document::Value cluster) {
  const document::Value network = cluster["networkProfile"];
  const std::string_view plugin = network["networkPlugin"].Text();
  if (plugin == "none" || network["networkPluginMode"].Text() == "overlay") return kOverlayMaxPods;
  for (const document::Value pool : cluster["agentPoolProfiles"].Items()) {
    if (pool["podSubnetID"]) return kDefaultMaxPods;
  }
  return plugin == "azure" ? kNodeSubnetMaxPods : kDefaultMaxPods;
}

}  // namespace

std::string ClusterId(const Arm& arm, const AksCluster& cluster) {
  return arm.Scope(cluster.resource_group) + "/providers/Microsoft.ContainerService/managedClusters/" + cluster.name;
}

std::string AgentPoolId(const Arm& arm, const AksCluster& cluster) {
  return ClusterId(arm, cluster) + "/agentPools/" + cluster.agent_pool;
}

absl::StatusOr<AksFacts> FetchAksFacts(Arm& arm, const AksCluster& cluster, const CallContext& context) {
  AksFacts facts;
  absl::Status status = arm.Get(ClusterId(arm, cluster) + kAksVersion, context, [&](document::Value root) {
    const document::Value properties = root["properties"].Required();
    facts = {.location = root["location"].String(),
             .max_pods = MaxPodsOfNetwork(properties),
             .version = properties["currentKubernetesVersion"].String(),
             .changing = properties["provisioningState"].Text() != "Succeeded",
             .outbound_type = properties["networkProfile"]["outboundType"].String("loadBalancer")};
  });
  if (!status.ok()) return status;
  return facts;
}

}  // namespace stowage::azure
