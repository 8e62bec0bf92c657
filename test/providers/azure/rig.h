// The Azure stand-in, and providers that reach nothing else.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "absl/time/clock.h"
#include "stowage/azure_provider.h"
#include "stowage/catalog.h"
#include "support/text/json.h"
#include "test/providers/server.h"
#include "test/support/catch.h"

namespace stowage::test {

inline constexpr char kD2[] = "Standard_D2s_v5/eastus/eastus-1/on-demand";
inline constexpr char kD2Spot[] = "Standard_D2s_v5/eastus/eastus-1/spot";
inline constexpr char kD4[] = "Standard_D4s_v5/eastus/eastus-1/on-demand";
inline constexpr char kD8[] = "Standard_D8s_v5/eastus/eastus-1/on-demand";
inline constexpr char kArm[] = "Standard_D2ps_v5/eastus/eastus-1/on-demand";

// Of what surroundings.py holds.
inline std::string NetworkId(const std::string& rest) {
  return "/subscriptions/sub/resourceGroups/Nodes/providers/Microsoft.Network/" + rest;
}
inline std::string SubnetId(const std::string& name) { return NetworkId("virtualNetworks/east/subnets/" + name); }
inline std::string ImageId(const std::string& name) {
  return "/subscriptions/sub/resourceGroups/Nodes/providers/Microsoft.Compute/galleries/g/images/" + name;
}
inline constexpr char kManagedImageId[] =
    "/subscriptions/sub/resourceGroups/Nodes/providers/Microsoft.Compute/images/old";

// A field of a spec.
inline std::string ImageIds(const std::vector<std::string>& ids) {
  return R"("imageIDs": )" + text::Json::Strings(ids).text();
}

inline bool Holds(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

class AzureRig {
 public:
  AzureRig() {
    options = {.cluster = "shop",
               .subscription_id = "sub",
               .regions = {{.name = "eastus", .resource_group = "Nodes", .subnet_id = "/subnets/a"}},
               .ssh_public_key = "ssh-ed25519 AAAA",
               .bootstrap = {.kind = BootstrapKind::kK3s,
                             .server = url_,
                             .token = "join",
                             .version = "v1.33.4+k3s1",
                             .ca_cert_hash = "sha256:00ff"},
               .credentials = {.kind = AzureCredentials::Kind::kClientSecret,
                               .tenant_id = "tenant",
                               .client_id = "client",
                               .client_secret = "s3cr&t",
                               .cli_program = "/nonexistent/az"},
               .endpoints = {server.url(), server.url(), server.url(), server.url()},
               .http = ImpatientHttp(),
               .clock = [this] { return start_ + absl::Seconds(seconds_.load()); }};
  }

  // So every test shows that the shipped role allows its calls.
  ~AzureRig() {
    const std::string offences = server.Post("/test/offences");
    INFO(offences);
    CHECK(offences.empty());
  }

  void UseClass(const std::string& fields) { classes = {{.name = "a", .spec_json = "{" + fields + "}"}}; }
  // Every option of a plain VM's region.
  void UseWholeNetwork() {
    options.regions[0].subnet_id = SubnetId("nat");
    options.regions[0].public_ip = true;
    options.regions[0].network_security_group_id = NetworkId("networkSecurityGroups/a");
    options.regions[0].load_balancer_pool_ids = {NetworkId("loadBalancers/a/backendAddressPools/out")};
  }
  void UseAks() {
    options.aks = AksCluster{.resource_group = "Clusters", .name = "shop"};
    options.bootstrap = {};
  }
  void AddRegionWithoutZones() {
    options.regions.push_back({.name = "westcentralus", .resource_group = "Nodes", .subnet_id = "/subnets/w"});
  }

  std::shared_ptr<CloudProvider> Make() const { return MakeAzureProvider(options).value(); }
  // Made from `options` at first use.
  CloudProvider& provider() {
    if (!provider_) provider_ = Make();
    return *provider_;
  }
  void Restart() { provider_.reset(); }

  std::shared_ptr<const Catalog> List() {
    return Catalog::Create(provider().ListOfferings({.node_classes = classes}).value()).value();
  }
  LaunchRequest Request(const std::string& key, const std::vector<std::string>& offering_ids) {
    const std::shared_ptr<const Catalog> catalog = List();
    LaunchRequest request = {.idempotency_key = key, .name = "web-" + key, .pool = "web", .node_classes = classes};
    for (const std::string& id : offering_ids) {
      const Offering* offering = catalog->FindOffering(id + (classes.empty() ? "" : "/" + classes.front().name));
      REQUIRE(offering != nullptr);
      request.offerings.push_back(*offering);
    }
    request.labels = catalog->LabelsOf(*catalog->FindOffering(request.offerings.front().id));
    request.labels["team"] = "red";
    return request;
  }
  LaunchResult Launch(const std::string& key, const std::vector<std::string>& offering_ids) {
    return provider().Launch(Request(key, offering_ids));
  }

  void Set(const std::string& settings) const { server.Post("/test/set", settings); }
  int Ask(const std::string& command, const std::string& argument = "") const {
    return std::stoi(server.Post("/test/" + command, argument));
  }
  void Pass(absl::Duration time) {
    seconds_ += absl::ToInt64Seconds(time);
    if (time >= absl::Minutes(3)) server.Post("/test/release-interfaces");
  }

  const Server server{"test/providers/azure/stand_in.py"};
  AzureOptions options;
  std::vector<NodeClass> classes;

 private:
  const std::string url_ = "https://cluster.invalid:6443";
  const absl::Time start_ = absl::Now();
  std::atomic<int64_t> seconds_ = 0;
  std::shared_ptr<CloudProvider> provider_;
};

}  // namespace stowage::test
