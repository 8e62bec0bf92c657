// What Inspect finds, and the role that we ship.
#include <algorithm>
#include <set>

#include "absl/strings/str_join.h"
#include "support/text/strings.h"
#include "test/providers/azure/rig.h"

namespace stowage::test {
namespace {

class InspectRig : public AzureRig {
 protected:
  InspectRig() {
    options.regions[0].subnet_id = SubnetId("nat");
    options.eviction_agent = true;
    UseClass("");
  }

  // The stand-in takes any change for an offence.
  Inspection Inspect(bool thorough = false) {
    Set(R"({"read_only": true})");
    Inspection found = Make()->Inspect({classes, thorough}).value();
    Set(R"({"read_only": false})");
    said.clear();
    for (const Finding& each : found.findings) {
      CAPTURE(each.check, each.message);
      CHECK((each.provider == "azure" && !each.message.empty()));
      CHECK(each.remedy.empty() == (each.verdict == Finding::Verdict::kSound));
      said.append(each.message).append("\n");
    }
    return found;
  }

  // Such as "SUBNETS fault of a", for each distinct finding that is not sound.
  std::string Troubles(bool thorough = false) {
    std::set<std::string> troubles;
    for (const Finding& each : Inspect(thorough).findings) {
      if (each.verdict == Finding::Verdict::kSound) continue;
      troubles.insert(each.check + (each.verdict == Finding::Verdict::kFault ? " fault" : " warning") +
                      (each.node_class.empty() ? "" : " of " + each.node_class));
    }
    return absl::StrJoin(troubles, ", ");
  }
  std::string TroublesOfClass(const std::string& fields) {
    UseClass(fields);
    return Troubles();
  }

  std::string said;  // by the latest inspection
};

TEST_CASE_METHOD(InspectRig, "a sound set-up passes every check, and shows what its class selects") {
  UseWholeNetwork();
  UseClass(ImageIds({ImageId("arm"), kManagedImageId}));
  const Inspection found = Inspect(true);
  std::set<std::string> checks;
  for (const Finding& each : found.findings) checks.insert(each.check + each.remedy);
  CHECK(checks == std::set<std::string>{"CREDENTIALS", "RESOURCE_GROUP", "SUBNETS", "OUTBOUND", "SECURITY_GROUPS",
                                        "IMAGES", "NODE_CLASS", kNoticesCheck, "PERMISSIONS"});
  const std::string& group = options.regions[0].network_security_group_id;
  CHECK(found.selections ==
        std::vector<Selection>{
            {"subnets", SubnetId("nat"), "azure", "eastus", {{"name", "nat"}, {"addressPrefix", "10.0.0.0/24"}}},
            {"securityGroups", group, "azure", "eastus", {{"name", "a"}, {"attachedTo", "interface"}}},
            {"images", ImageId("arm"), "azure", "eastus", {{"architecture", "arm64"}, {"generation", "2"}}},
            {"images", kManagedImageId, "azure", "eastus", {{"architecture", "amd64"}, {"generation", "1"}}}});
  UseClass("");
  CHECK(Inspect().selections.back().id == "Canonical:ubuntu-24_04-lts:server-arm64:latest");
  CHECK(Troubles(true).empty());
}

TEST_CASE_METHOD(InspectRig, "a subnet with no way out is reported, and each way out is recognised") {
  const AzureRegion usual = options.regions[0];
  const std::string pools = NetworkId("loadBalancers/a/backendAddressPools/");
  const auto with = [&](const std::string& subnet, AzureRegion region = {}) {
    region.name = usual.name;
    region.resource_group = usual.resource_group;
    region.subnet_id = SubnetId(subnet);
    options.regions = {region};
    return Troubles();
  };
  CHECK(with("private") == "OUTBOUND fault");
  CHECK(with("routed") == "OUTBOUND fault");
  CHECK(with("old").empty());
  CHECK(with("firewalled").empty());
  CHECK(with("private", {.public_ip = true}).empty());
  CHECK(with("private", {.forced_tunneling = true}).empty());
  CHECK(with("private", {.load_balancer_pool_ids = {pools + "out"}}).empty());
  CHECK(with("old", {.load_balancer_pool_ids = {pools + "idle"}}) == "OUTBOUND fault");
  CHECK(with("nat", {.load_balancer_pool_ids = {pools + "gone"}}) == "OUTBOUND fault");
  CHECK(with("nat", {.nat_gateway_id = NetworkId("natGateways/A")}).empty());
  CHECK(with("old", {.nat_gateway_id = NetworkId("natGateways/a")}) == "OUTBOUND fault");
  UseClass(ImageIds({ImageId("a")}));
  CHECK(with("private") == "OUTBOUND warning");
}

TEST_CASE_METHOD(InspectRig, "a class whose nodes can never join is at fault") {
  const auto subnet = [](const std::string& id) { return R"("vnetSubnetID": ")" + id + '"'; };
  const std::string west = NetworkId("virtualNetworks/west/subnets/a");
  for (const std::string& id :
       {SubnetId("gone"), west, NetworkId("virtualNetworks/gone/subnets/a"), SubnetId("../a")}) {
    CHECK(TroublesOfClass(subnet(id)) == "SUBNETS fault of a");
  }
  for (const char* name : {"gone", "clone", "windows", "a/versions/0.1.0", "a/versions/9.9.9"}) {
    CHECK(TroublesOfClass(ImageIds({ImageId(name)})) == "IMAGES fault of a");
  }
  CHECK(TroublesOfClass(ImageIds({ImageId("gone"), ImageId("a/versions/latest")})) == "IMAGES warning");
  for (const char* fields : {R"("imageFamily": "Plan9")", R"("imageFamily": "Windows2022")", R"("imageID": "a")",
                             R"("fipsMode": "FIPS")", R"("tags": {"a/b": "c"})"}) {
    CAPTURE(fields);
    CHECK(TroublesOfClass(fields) == "NODE_CLASS fault of a");
  }
  CHECK(TroublesOfClass(R"("userData": ")" + std::string(70'000, 'a') + '"') == "NODE_CLASS fault of a");
  options.bootstrap.kind = GENERATE(BootstrapKind::kNone, BootstrapKind::kKubeadm);
  options.bootstrap.ca_cert_hash = "sha256:00";
  options.bootstrap.token.clear();  // the controller mints it
  CHECK(TroublesOfClass("") == "NODE_CLASS fault of a");
  CHECK(TroublesOfClass(R"("userData": "install-and-join")").empty());

  options.regions.push_back({.name = "westcentralus", .resource_group = "Nodes"});
  CHECK(TroublesOfClass(subnet(west) + R"(, "userData": "install-and-join")") == "SUBNETS warning of a");
}

TEST_CASE_METHOD(InspectRig, "a fault of the providers file is not the class's") {
  const AzureOptions usual = options;
  const auto next = [&](bool thorough = false) {
    std::string troubles = Troubles(thorough);
    options = usual;
    return troubles;
  };
  options.credentials.client_secret = "hunter2";
  CHECK(next() == "CREDENTIALS fault");
  CHECK(!Holds(said, "hunter2"));
  options.regions[0].resource_group = "Gone";
  CHECK(next() == "RESOURCE_GROUP fault");
  options.regions[0].resource_group.clear();
  CHECK(next() == "RESOURCE_GROUP fault");
  options.regions[0].subnet_id = SubnetId("gone");
  CHECK(next() == "SUBNETS fault");
  options.regions[0].network_security_group_id = NetworkId("networkSecurityGroups/gone");
  CHECK(next() == "SECURITY_GROUPS fault");
  options.ssh_public_key.clear();
  CHECK(next() == "NODE_CLASS fault");
  options.bootstrap.version.clear();
  CHECK(next() == "NODE_CLASS fault");
  options.eviction_agent = false;
  CHECK(next() == "NOTICES warning");
  Set(R"({"unpublished": ["server-arm64"]})");
  CHECK(next(true) == "IMAGES warning");
  options.default_spec_json = "{" + ImageIds({ImageId("gone")}) + "}";
  classes[0].spec_json.clear();
  CHECK(next() == "IMAGES fault");
}

TEST_CASE_METHOD(InspectRig, "an AKS cluster is inspected, and gives notice of evictions itself") {
  UseAks();
  options.eviction_agent = false;
  options.regions = {{.name = "eastus"}};
  CHECK(Troubles(true).empty());
  CHECK(TroublesOfClass(R"("userData": "a")") == "NODE_CLASS fault of a");
  CHECK(TroublesOfClass(R"("imageFamily": "Windows2022")") == "NOTICES warning");
  options.regions[0].name = "westcentralus";
  CHECK(TroublesOfClass("") == "RESOURCE_GROUP fault");
  options.aks = AksCluster{.resource_group = "Clusters", .name = "mistyped"};
  CHECK(Troubles() == "RESOURCE_GROUP fault");
}

TEST_CASE_METHOD(InspectRig, "what could not be checked is a warning, and never a class's fault") {
  UseClass(ImageIds({ImageId("a")}) + R"(, "vnetSubnetID": ")" + SubnetId("nat") + '"');
  for (const char* settings : {R"({"refusing": {"/subscriptions": 403}})", R"({"refusing": {"/subscriptions": 503}})",
                               R"({"refusing": {"/subscriptions": 404}, "refusal_code": null})"}) {
    Set(settings);
    CHECK(Troubles() == "IMAGES warning, RESOURCE_GROUP warning, SUBNETS warning");
  }
  CHECK(Troubles(true) == "IMAGES fault, PERMISSIONS fault, RESOURCE_GROUP fault, SUBNETS fault");
  Set(R"({"refusing": {"/token": 503}})");
  CHECK(Troubles() == "CREDENTIALS warning");
  CHECK(Troubles(true) == "CREDENTIALS fault");
}

TEST_CASE_METHOD(InspectRig, "permissions are judged as Azure's roles add up") {
  Set(R"({"roles": [{"actions": ["*"], "notActions": ["microsoft.compute/*/Delete"]}]})");
  CHECK(Troubles().empty());
  CHECK(Troubles(true) == "PERMISSIONS fault");
  CHECK(Holds(said, "no role grants Microsoft.Compute/virtualMachines/delete, Microsoft.Compute/disks/delete on"));
  Set(R"({"roles": [{"actions": ["*"], "notActions": ["*/delete"]}, {"actions": ["*/delete"]}]})");
  CHECK(Troubles(true).empty());
  Set(R"({"refusing": {"/usages": 403}})");
  CHECK(Troubles(true) == "PERMISSIONS fault");
}

// That it allows every call is checked as each test ends.
TEST_CASE_METHOD(InspectRig, "the shipped role has no action to spare, and Inspect misses none that launches need") {
  struct SetUp {
    AzureOptions options;
    std::vector<NodeClass> classes;
  };
  std::vector<SetUp> set_ups;
  const auto launch = [&] {
    Restart();
    set_ups.push_back({options, classes});
    const Machine machine = Launch(std::to_string(set_ups.size()), {kD2}).machine.value();
    REQUIRE(provider().ListMachines({.node_classes = classes}).ok());
    REQUIRE(provider().Terminate({machine.id}).ok());
  };
  options.regions[0].subnet_id = SubnetId("firewalled");
  UseClass(ImageIds({ImageId("a/versions/1.0.0"), kManagedImageId}));
  launch();
  UseWholeNetwork();
  options.node_identity_id =
      "/subscriptions/sub/resourceGroups/Nodes/providers/Microsoft.ManagedIdentity/userAssignedIdentities/a";
  options.bootstrap = {};
  UseClass(R"("imageFamily": "Windows2022", "userData": "Write-Host hello")");
  launch();
  Set(R"({"refusing": {"PUT .*/networkInterfaces/": 400}})");
  REQUIRE(!Launch("no-interface", {kD4}).machine.ok());
  Set(R"({"refusing": {"PUT .*/virtualMachines/": 400}})");
  REQUIRE(!Launch("no-vm", {kD4}).machine.ok());
  Set(R"({"refusing": {}})");
  options.regions = {{.name = "eastus"}};
  UseAks();
  UseClass("");
  launch();
  const std::string needed = server.Post("/test/actions-used");

  Set(R"({"roles": []})");
  std::set<std::string> named;
  for (const SetUp& each : set_ups) {
    options = each.options;
    classes = each.classes;
    CHECK(Troubles(true) == "PERMISSIONS fault");
    std::ranges::replace_if(
        said, [](char c) { return c == ',' || c == '\n'; }, ' ');
    for (const std::string_view word : text::Split(said, ' ')) {
      if (word.starts_with("Microsoft.")) named.insert(text::Lower(word));
    }
  }
  CHECK(absl::StrJoin(named, "\n") == needed);
  const std::string unused = server.Post("/test/actions-unused");
  INFO(unused);
  CHECK(unused.empty());
}

}  // namespace
}  // namespace stowage::test
