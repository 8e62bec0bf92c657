// Azure virtual machines of any size, launched directly or through AKS. Link stowage::azure; see
// docs/providers/azure.md.
//
//   absl::StatusOr<std::unique_ptr<CloudProvider>> azure = MakeAzureProvider({
//       .cluster = "shop", .subscription_id = "...",
//       .regions = {{.name = "eastus", .resource_group = "shop-nodes", .subnet_id = "/subscriptions/..."}},
//       .ssh_public_key = "ssh-ed25519 ...", .bootstrap = bootstrap});
//
// Launch returns once Azure has allocated the machine, which takes about a minute. It uses only the fallbacks in the
// region of its first offering. Azure holds a refused machine's network interface for three minutes, so a failed launch
// leaves that to Sweep. Threads and errors are as cloud_provider.h says.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "stowage/bootstrap_options.h"
#include "stowage/cloud_provider.h"
#include "stowage/http_options.h"

namespace stowage {

struct AzureCredentials {
  // kAutomatic takes the first of the others that is set up, in this order.
  enum class Kind { kAutomatic, kClientSecret, kWorkloadIdentity, kManagedIdentity, kCli };
  Kind kind = Kind::kAutomatic;
  // An empty one of these four is read from its variable when the provider is made.
  std::string tenant_id;             // AZURE_TENANT_ID
  std::string client_id;             // AZURE_CLIENT_ID
  std::string client_secret;         // AZURE_CLIENT_SECRET
  std::string federated_token_file;  // AZURE_FEDERATED_TOKEN_FILE
  std::string cli_program = "az";
};

// The defaults are Azure's public cloud.
struct AzureEndpoints {
  std::string management = "https://management.azure.com";
  std::string login;  // if empty, AZURE_AUTHORITY_HOST or https://login.microsoftonline.com
  std::string prices = "https://prices.azure.com";
  std::string metadata = "http://169.254.169.254";  // empty turns managed identity off
};

// Listing offerings needs only the name, as does AKS.
struct AzureRegion {
  std::string name;
  std::string resource_group;  // holds the machines
  std::string subnet_id;       // unless the node class names one
  std::string network_security_group_id;
  bool public_ip = false;
  // Further ways out of a subnet with no default outbound access. Inspect reports a region that has none.
  std::vector<std::string> load_balancer_pool_ids;  // backend pools that each machine joins
  std::string nat_gateway_id;                       // that the subnet must have; the provider changes no subnet
  bool forced_tunneling = false;                    // the network learns a default route by BGP
};

struct AksCluster {
  std::string resource_group;
  std::string name;
  std::string agent_pool = "stowage";  // of mode Machines; made at the first launch if it is missing
};

struct AzureOptions {
  std::string cluster;          // tags the machines; no other machine is listed or terminated
  std::string subscription_id;  // if empty, AZURE_SUBSCRIPTION_ID
  std::vector<AzureRegion> regions;
  std::optional<AksCluster> aks;  // launch through its Machines API, in the one region
  Labels tags;

  // AKS sets these four itself.
  std::string admin_username = "stowage";
  std::string ssh_public_key;    // Azure needs one for a Linux machine
  std::string node_identity_id;  // a user-assigned managed identity
  BootstrapOptions bootstrap;

  AzureCredentials credentials;
  AzureEndpoints endpoints;
  HttpOptions http;
  absl::Duration catalog_lifetime = absl::Hours(1);   // of sizes and prices; quotas last a minute
  absl::Duration region_timeout = absl::Seconds(90);  // for one region's part of a listing
  std::function<absl::Time()> clock;                  // for ages, not deadlines; if empty, the system's

  std::string default_spec_json;  // an AzureNodeClass's spec, for requests that bring none
  bool eviction_agent = false;    // something on each node sets its condition PreemptionScheduled
};

// Makes no call to Azure. InvalidArgument names a setting that is missing or malformed.
absl::StatusOr<std::unique_ptr<CloudProvider>> MakeAzureProvider(AzureOptions options);

}  // namespace stowage
