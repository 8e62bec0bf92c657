// Azure's replies. The input's first line names the calls to make, after `aks` or `managed` for those set-ups.
#include "stowage/azure_provider.h"
#include "test/fuzz/cloud_calls.h"
#include "test/fuzz/reply_server.h"

namespace stowage::fuzz::azure {

int Run(std::string_view input) {
  const std::string_view calls = TakeLine(input);
  const Cancellation stop;
  const std::string& url = ReplyServer::Serve(input, stop).url();
  const std::string group = "/subscriptions/sub/resourceGroups/nodes";
  using Kind = AzureCredentials::Kind;
  AzureOptions options{
      .cluster = "shop",
      .subscription_id = "sub",
      .regions = {{.name = "eastus",
                   .resource_group = "nodes",
                   .subnet_id = group + "/providers/Microsoft.Network/virtualNetworks/net/subnets/a"}},
      .ssh_public_key = "ssh-ed25519 AAAA",
      .credentials = {.kind = calls.starts_with("managed") ? Kind::kManagedIdentity : Kind::kClientSecret,
                      .tenant_id = "tenant",
                      .client_id = "client",
                      .client_secret = "secret"},
      .endpoints = {url, url, url, url},
      .http = HttpWithoutWaits()};
  if (calls.starts_with("aks")) options.aks = AksCluster{.resource_group = "clusters", .name = "shop"};
  const std::unique_ptr<CloudProvider> provider = MakeAzureProvider(std::move(options)).value();
  const std::string machine = "azure://" + group + "/providers/Microsoft.Compute/virtualMachines/st0123456789abc";
  return CloudCalls(*provider, {.name = "main", .provider = "azure", .spec_json = "{}"}, machine, stop).Make(calls);
}

}  // namespace stowage::fuzz::azure
