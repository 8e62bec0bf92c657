#include <algorithm>

#include "providers/config/config.h"
#include "test/providers/scratch_folder.h"
#include "test/providers/server.h"
#include "test/support/catch.h"

namespace stowage::test {
namespace {

struct AzureFile {
  // Every endpoint is the stand-in, and no kind of credentials here falls back on another.
  absl::StatusOr<std::unique_ptr<CloudProvider>> Load(const std::string& fields, const std::string& credentials = "",
                                                      const std::string& more_parts = "") const {
    folder.Write("token.jwt", "federated\n");
    folder.Write("boot.sh", "join-the-shop");
    const std::string url = "'" + server.url() + "'";
    absl::StatusOr<config::ProvidersFile> file = config::LoadProviders(folder.Write(
        "azure.yaml", "cluster: shop\nproviders:\n- azure: {subscriptionId: sub, " + fields +
                          ",\n    endpoints: {management: " + url + ", login: " + url + ", prices: " + url +
                          ", metadata: " + url +
                          "},\n    http: {requestsPerSecond: 0},\n    credentials: {kind: workloadIdentity, "
                          "tenantId: tenant-7, clientId: client, federatedTokenFile: token.jwt, " +
                          credentials + "}}\n" + more_parts));
    if (!file.ok()) return file.status();
    return std::move(file->cloud);
  }

  // Launches a machine, and checks that the stand-in was sent each of `parts`.
  Machine LaunchSending(const std::string& fields, std::initializer_list<std::string> parts) const {
    server.Post("/test/set", R"({"polls": 1})");
    const auto cloud = Load(fields);
    INFO(cloud.status());
    REQUIRE(cloud.ok());
    const std::vector<Offering> offerings = (*cloud)->ListOfferings({}).value().offerings;
    const auto offering = std::find_if(offerings.begin(), offerings.end(), [](const Offering& each) {
      return each.id == "azure:Standard_D2s_v5/eastus/eastus-1/on-demand";
    });
    REQUIRE(offering != offerings.end());
    Machine machine =
        (*cloud)->Launch({.idempotency_key = "k", .name = "web", .offerings = {*offering}}).machine.value();
    const std::string calls = server.Post("/test/calls");
    for (const std::string& part : parts) {
      INFO(part);
      CHECK(calls.find(part) != std::string::npos);
    }
    return machine;
  }

  const Server server{"test/providers/azure/stand_in.py"};
  ScratchFolder folder;
};

TEST_CASE_METHOD(AzureFile, "The fields of an azure section reach a virtual machine") {
  const Machine machine = LaunchSending(
      "regions: [{name: eastus, resourceGroup: Nodes, subnetId: /subnets/a, networkSecurityGroupId: /groups/b, "
      "publicIp: true, loadBalancerPoolIds: [/pools/d], natGatewayId: /gateways/e, forcedTunneling: true}], "
      "evictionAgent: true, tags: {team: red}, adminUsername: keeper, sshPublicKey: ssh-ed25519 AAAA, "
      "nodeIdentityId: /identities/c, bootstrap: {kind: template, templateFile: boot.sh}",
      {"/tenant-7/oauth2/", "/subscriptions/sub/resourceGroups/Nodes/", R"("subnet": {"id": "/subnets/a"})",
       R"("networkSecurityGroup": {"id": "/groups/b"})", "/publicIPAddresses/", R"("team": "red")",
       R"("adminUsername": "keeper")", R"("keyData": "ssh-ed25519 AAAA")", R"("/identities/c": {})",
       R"("loadBalancerBackendAddressPools": [{"id": "/pools/d"}])"});
  CHECK(server.Post("/test/boot-data", machine.id.substr(machine.id.find("azure://"))) == "join-the-shop");
}

TEST_CASE_METHOD(AzureFile, "An azure section's node class serves pools that have none") {
  const std::string image =
      "/subscriptions/sub/resourceGroups/Nodes/providers/Microsoft.Compute/galleries/g/images/windows";
  const Machine machine = LaunchSending(
      "regions: [{name: eastus, resourceGroup: Nodes, subnetId: /subnets/a}], "
      "bootstrap: {kind: kubeadm, server: 'https://cluster.invalid', tokenFile: token.jwt, caCertHash: 'sha256:00'}, "
      "nodeClass: {imageFamily: Windows2022, userData: Write-Host hello, kubelet: {maxPods: 17}, imageID: " +
          image + "}",
      {R"("imageReference": {"id": ")" + image, "windowsConfiguration", "/extensions/stowage-join"});
  const std::string boot = server.Post("/test/boot-data", machine.id.substr(machine.id.find("azure://")));
  CAPTURE(boot);
  CHECK(boot.find("Write-Host hello") != std::string::npos);
  CHECK(boot.find(R"("17")") != std::string::npos);
}

TEST_CASE_METHOD(AzureFile, "An azure section with aks launches through its agent pool") {
  LaunchSending("regions: [eastus], aks: {resourceGroup: Clusters, name: shop, agentPool: extra}",
                {"/resourceGroups/Clusters/", "/managedClusters/shop/agentPools/extra/machines/"});
}

TEST_CASE_METHOD(AzureFile, "An Azure part that is down names its regions as its machines do") {
  server.Post("/test/set", R"({"refusing": {"/virtualMachines": 403}})");
  folder.Write("racks/instance_types.csv", "name,capacity:cpu,capacity:memory\nsmall,2,4Gi\n");
  folder.Write("racks/offerings.csv",
               "instance_type,region,zone,capacity_type,price_per_hour\nsmall,home,a,on-demand,1\n");
  const auto cloud = Load("regions: [{name: EastUS, resourceGroup: Nodes}]", "", "- catalog: racks\n").value();
  CHECK(cloud->ListMachines({}).value().unreachable_regions == std::vector<std::string>{"eastus"});
}

TEST_CASE_METHOD(AzureFile, "A bad azure section is refused with its line and field") {
  const std::string rows[][3] = {
      {"tags: {}", "", "azure.yaml:3: providers[0].azure.regions"},
      {"regions: [{name: eastus, subnetID: x}]", "", "did you mean \"subnetId\""},
      {"regions: [eastus], aks: {name: shop}", "", "azure.aks.resourceGroup"},
      {"regions: [eastus], nodeClass: {imageFamily: Plan9}", "", "imageFamily"},
      {"regions: [eastus], nodeClass: {imageId: a}", "", "the default node class sets imageId"},
      {"regions: [east/us]", "", "azure.yaml:3: providers[0].azure: "},
      {"regions: [eastus]", "clientSecret: hunter2", "azure.yaml:6: providers[0].azure.credentials.clientSecret"},
  };
  for (const auto& [fields, credentials, words] : rows) {
    const absl::Status status = Load(fields, credentials).status();
    const std::string message(status.message());
    INFO(message);
    CHECK(absl::IsInvalidArgument(status));
    CHECK(message.find(words) != std::string::npos);
    CHECK(message.find("hunter2") == std::string::npos);
  }
  CHECK(server.Post("/test/tally", "calls") == "0");
}

}  // namespace
}  // namespace stowage::test
