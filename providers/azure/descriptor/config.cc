// The `azure` section of the providers file.
#include "providers/descriptor/config.h"

#include "absl/strings/ascii.h"
#include "providers/azure/descriptor/descriptor.h"
#include "stowage/azure_provider.h"

namespace stowage::azure {
namespace {

AzureRegion ReadAzureRegion(document::Value region) {
  if (!region.is_map()) return {.name = region.String()};
  region.AllowOnly({"name", "resourceGroup", "subnetId", "networkSecurityGroupId", "publicIp", "loadBalancerPoolIds",
                    "natGatewayId", "forcedTunneling"});
  return {.name = region["name"].Required().String(),
          .resource_group = region["resourceGroup"].String(),
          .subnet_id = region["subnetId"].String(),
          .network_security_group_id = region["networkSecurityGroupId"].String(),
          .public_ip = region["publicIp"].Bool(),
          .load_balancer_pool_ids = region["loadBalancerPoolIds"].Strings(),
          .nat_gateway_id = region["natGatewayId"].String(),
          .forced_tunneling = region["forcedTunneling"].Bool()};
}

AzureCredentials ReadAzureCredentials(document::Value section, const config::Shared& shared) {
  using Kind = AzureCredentials::Kind;
  if (section["clientSecret"])
    section["clientSecret"].Fail("secrets do not belong in this file; set AZURE_CLIENT_SECRET");
  section.AllowOnly({"kind", "tenantId", "clientId", "federatedTokenFile"});
  return {.kind = section["kind"].OneOf<Kind>({{"auto", Kind::kAutomatic},
                                               {"clientSecret", Kind::kClientSecret},
                                               {"workloadIdentity", Kind::kWorkloadIdentity},
                                               {"managedIdentity", Kind::kManagedIdentity},
                                               {"cli", Kind::kCli}}),
          .tenant_id = section["tenantId"].String(),
          .client_id = section["clientId"].String(),
          .federated_token_file = shared.Path(section["federatedTokenFile"])};
}

AzureEndpoints ReadAzureEndpoints(document::Value section) {
  section.AllowOnly({"management", "login", "prices", "metadata"});
  const AzureEndpoints usual;
  return {.management = section["management"].String(usual.management),
          .login = section["login"].String(usual.login),
          .prices = section["prices"].String(usual.prices),
          .metadata = section["metadata"].String(usual.metadata)};
}

}  // namespace

void ReadConfig(document::Value section, const config::Shared& shared, config::Part& part) {
  section.AllowOnly({"subscriptionId", "regions", "aks", "tags", "adminUsername", "sshPublicKey", "nodeIdentityId",
                     "nodeClass", "evictionAgent", "credentials", "endpoints", "bootstrap", "http"});
  AzureOptions options{.cluster = shared.Cluster(), .subscription_id = section["subscriptionId"].String()};
  for (const document::Value region : section["regions"].Required().Items()) {
    options.regions.push_back(ReadAzureRegion(region));
    part.regions.push_back(absl::AsciiStrToLower(options.regions.back().name));  // as the provider spells it
  }
  if (const document::Value aks = section["aks"]) {
    aks.AllowOnly({"resourceGroup", "name", "agentPool"});
    options.aks = {.resource_group = aks["resourceGroup"].Required().String(),
                   .name = aks["name"].Required().String(),
                   .agent_pool = aks["agentPool"].String(AksCluster().agent_pool)};
  }
  options.tags = section["tags"].StringMap();
  options.admin_username = section["adminUsername"].String(options.admin_username);
  options.ssh_public_key = section["sshPublicKey"].String();
  options.node_identity_id = section["nodeIdentityId"].String();
  if (const document::Value spec = section["nodeClass"]) {
    if (!spec.is_map()) spec.FailExpecting("a node class's spec");
    options.default_spec_json = spec.Json();
  }
  options.eviction_agent = section["evictionAgent"].Bool();
  options.credentials = ReadAzureCredentials(section["credentials"], shared);
  options.endpoints = ReadAzureEndpoints(section["endpoints"]);
  options.bootstrap = shared.Bootstrap(section);
  if (!options.aks) part.join = options.bootstrap;
  options.http = shared.Http(section);
#if STOWAGE_HAS_AZURE
  config::Adopt(MakeAzureProvider(std::move(options)), section, part);
#else
  section.Fail("this build has no Azure provider");
#endif
}

}  // namespace stowage::azure
