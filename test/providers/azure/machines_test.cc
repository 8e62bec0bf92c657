// What a listing of machines says of drift, and what may not pass for "it is gone".
#include "absl/strings/str_join.h"
#include "test/providers/azure/rig.h"

namespace stowage::test {
namespace {

class MachinesRig : public AzureRig {
 protected:
  std::string DriftUnder(const NodeClass& node_class) {
    return provider().ListMachines({.node_classes = {node_class}}).value().machines.at(0).drift;
  }
  std::string Drift(const std::string& fields) { return DriftUnder({.name = "a", .spec_json = "{" + fields + "}"}); }
  void Edit(const std::string& id, const std::string& fields) { server.Post("/test/edit", id + "\n{" + fields + "}"); }
  std::string Notes() { return absl::StrJoin(List()->inventory().notes, "\n"); }
};

TEST_CASE_METHOD(MachinesRig, "an Azure machine drifts when its class resolves to another subnet") {
  if (GENERATE(false, true)) UseAks();
  classes = {{.name = "a", .spec_json = "{}"}};
  REQUIRE(Launch("k", {kD2}).machine.ok());
  const std::string moved = R"("vnetSubnetID": "/subnets/b")";
  CHECK(Drift("").empty());
  CHECK(Drift(R"("vnetSubnetID": "/Subnets/A")").empty());
  const int calls = Ask("tally", "calls");
  CHECK(Holds(Drift(moved), "/subnets/b"));
  CHECK(Ask("tally", "calls") == calls + 1);
  CHECK(DriftUnder({.name = "other", .spec_json = "{" + moved + "}"}).empty());
  CHECK(DriftUnder({.name = "a", .provider = "aws", .spec_json = "{" + moved + "}"}).empty());
  CHECK(Drift(moved + R"(, "imageFamily": "Plan9")").empty());
  CHECK(Holds(Notes(), "Azure's eastus cannot tell drift: "));
}

TEST_CASE_METHOD(MachinesRig, "a plain VM drifts when its region names another security group") {
  classes = {{.name = "a", .spec_json = "{}"}};
  options.regions[0].network_security_group_id = "/groups/a";
  REQUIRE(Launch("k", {kD2}).machine.ok());
  const auto drift_with = [&](const std::string& group) {
    options.regions[0].network_security_group_id = group;
    Restart();
    return Drift("");
  };
  CHECK(drift_with("/Groups/A").empty());
  CHECK(drift_with("").empty());
  CHECK(Holds(drift_with("/groups/b"), "/groups/b"));
  Set(R"({"refusing": {"GET .*/networkInterfaces": 403}})");
  Pass(absl::Hours(1));
  CHECK(Drift("").empty());
}

TEST_CASE_METHOD(MachinesRig, "pinning a gallery's image to the version that a VM has is no drift") {
  UseClass(ImageIds({ImageId("a")}));
  const std::string id = Launch("k", {kD2}).machine.value().id;
  CHECK(Drift(ImageIds({ImageId("a/versions/2.0.0")})).empty());
  Edit(id, R"("properties": {"storageProfile": {"imageReference": {"exactVersion": "1.0.0", "id": ")" + ImageId("a") +
               R"("}}})");
  CHECK(Drift(ImageIds({ImageId("a/versions/1.0.0")})).empty());
  CHECK(Holds(Drift(ImageIds({ImageId("a/versions/2.0.0")})), "2.0.0"));
}

TEST_CASE_METHOD(MachinesRig, "a plain VM drifts when its class names another image") {
  const auto image = [](const std::string& name) { return R"("imageID": ")" + ImageId(name) + '"'; };
  UseClass(image("a/versions/1.0.0"));
  REQUIRE(Launch("k", {kD2Spot}).machine.ok());
  Set(R"({"refusing": {"GET .*/networkInterfaces": 403}})");
  for (const char* same : {"A/Versions/1.0.0", "a", "a/versions/latest"}) {
    CHECK(Drift(image(same) + R"(, "vnetSubnetID": "/subnets/b")").empty());
  }
  CHECK(Holds(Notes(), "Azure's eastus cannot tell drift: "));
  CHECK(Drift(ImageIds({ImageId("arm"), ImageId("a")})).empty());
  CHECK(Holds(Drift(image("a/versions/1.0.1")), "1.0.1"));
  CHECK(Holds(Drift(""), "the marketplace's"));
}

TEST_CASE_METHOD(MachinesRig, "an AKS machine drifts when AKS says so, or when its cluster has been upgraded") {
  UseAks();
  REQUIRE(Launch("k", {kD2}).machine.ok());
  const auto drift_after = [&](const std::string& settings) {
    Set(settings);
    Pass(absl::Minutes(2));
    return provider().ListMachines({}).value().machines.at(0).drift;
  };
  CHECK(drift_after("{}").empty());
  CHECK(drift_after(R"({"aks_version": "1.33.10", "aks_state": "Upgrading"})").empty());
  CHECK(drift_after(R"({"aks_state": "Succeeded"})") == "it runs Kubernetes 1.33.9, and the cluster 1.33.10");
  CHECK(drift_after(R"({"aks_version": "1.32.0"})").empty());
  server.Post("/test/edit-aks",
              R"({"status": {"driftAction": "Recreate", "driftReason": "the certificates were rotated"}})");
  CHECK(Holds(drift_after("{}"), "the certificates were rotated"));
  Restart();
  CHECK(Holds(drift_after(R"({"refusing": {"/shop[?]": 503}})"), "the certificates were rotated"));
}

TEST_CASE_METHOD(MachinesRig, "an AKS machine with no VM is going, unless it is still being made") {
  UseAks();
  const std::string id = Launch("k", {kD2}).machine.value().id;
  const auto state_when = [&](const std::string& provisioning) {
    server.Post("/test/edit-aks",
                R"({"status": {"vmState": "Deleted"}, "provisioningState": ")" + provisioning + "\"}");
    return provider().GetMachine({id}).value().state;
  };
  CHECK(state_when("Creating") == MachineState::kPending);
  CHECK(state_when("Failed") == MachineState::kTerminating);
}

TEST_CASE_METHOD(MachinesRig, "a resource group or subscription that Azure cannot find is not a machine that is gone") {
  if (GENERATE(false, true)) UseAks();
  const std::string id = Launch("k", {kD2}).machine.value().id;
  for (const std::string code : {R"("ResourceGroupNotFound")", R"("SubscriptionNotFound")", "null"}) {
    CAPTURE(code);
    Set(R"({"refusing": {"/resourceGroups/": 404}, "refusal_code": )" + code + "}");
    CHECK(absl::IsFailedPrecondition(provider().GetMachine({id}).status()));
    CHECK(absl::IsFailedPrecondition(provider().Terminate({id})));
    CHECK(absl::IsFailedPrecondition(provider().ListMachines({}).status()));
  }
}

TEST_CASE_METHOD(MachinesRig, "an Azure region that cannot be listed is unknown, and noted") {
  options.regions.push_back({.name = "westcentralus"});
  CHECK(provider().ListMachines({}).value().unreachable_regions == std::vector<std::string>{"westcentralus"});
  Set(R"({"refusing": {"GET .*/networkInterfaces": 403}})");
  CHECK(Holds(Notes(), "Azure's westcentralus cannot list its machines: "));
  CHECK(Holds(provider().Sweep({}).ToString(), "Azure's eastus cannot delete the leftovers of failed launches: "));
}

TEST_CASE_METHOD(MachinesRig, "the sweep leaves all that belongs to a cluster with the same name") {
  const bool aks = GENERATE(false, true);
  if (aks) UseAks();
  const std::string kind = aks ? "machines" : "networkinterfaces";
  REQUIRE(Launch("aaaaaaaaaaaaaaaa-running/0", {kD2}).machine.ok());
  Set(aks ? R"({"failing": {"Standard_D4s_v5": "AllocationFailed"}, "refusing": {"deleteMachines": 503}})"
          : R"({"refusing": {"PUT .*/virtualMachines/": 503}})");
  REQUIRE(absl::IsUnavailable(Launch("aaaaaaaaaaaaaaaa-abandoned/0", {kD4}).machine.status()));
  Set(R"({"refusing": {}, "polls": 1})");
  // Each time, a new process launches one machine and then sweeps.
  const auto left_after = [&](const std::string& key) {
    Restart();
    Pass(absl::Hours(24));
    REQUIRE(Launch(key, {kD2}).machine.ok());
    REQUIRE(provider().Sweep({}).ok());
    REQUIRE(provider().ListMachines({}).ok());
    return Ask("count", kind);
  };
  CHECK(left_after("bbbbbbbbbbbbbbbb-staging/0") == 3);
  CHECK(Holds(Notes(), "may be another cluster's"));
  CHECK(left_after("aaaaaaaaaaaaaaaa-restarted/0") == 3);
  CHECK(Notes().empty());
  CHECK(provider().ListMachines({}).value().machines.size() == 3);
}

TEST_CASE_METHOD(MachinesRig, "a sweep of everything takes all but what another cluster may still want") {
  const std::string ours = Launch("aaaaaaaaaaaaaaaa-running/0", {kD2}).machine.value().id;
  REQUIRE(Launch("bbbbbbbbbbbbbbbb-running/0", {kD2}).machine.ok());
  Set(R"({"refusing": {"PUT .*/virtualMachines/": 503}, "polls": 1})");
  for (const char* key : {"aaaaaaaaaaaaaaaa-a/0", "bbbbbbbbbbbbbbbb-b/0", "cccccccccccccccc-c/0"}) {
    REQUIRE(absl::IsUnavailable(Launch(key, {kD2}).machine.status()));
  }
  Restart();
  REQUIRE(provider().Terminate({ours}).ok());
  REQUIRE(provider().ListMachines({}).value().machines.size() == 1);
  CHECK(provider().Sweep({}).ok());
  CHECK(Ask("count", "networkinterfaces") == 4);
  CHECK(Holds(provider().Sweep({.everything = true}).ToString(), "may be another cluster's"));
  CHECK(Ask("count", "networkinterfaces") == 3);
  Pass(absl::Hours(1));
  CHECK(!provider().Sweep({.everything = true}).ok());
  CHECK(Ask("count", "networkinterfaces") == 2);
  CHECK(Ask("count", "virtualmachines") == 1);
}

TEST_CASE_METHOD(MachinesRig, "the sweep leaves a disk that was kept when its VM was deleted") {
  server.Post("/test/delete-keeping-parts", Launch("aaaaaaaaaaaaaaaa-a/0", {kD2}).machine.value().id);
  Pass(absl::Hours(24));
  CHECK(provider().Sweep({.everything = true}).ok());
  CHECK(Ask("count", "networkinterfaces") == 0);
  CHECK(Ask("count", "disks") == 1);
}

TEST_CASE_METHOD(MachinesRig, "a spot VM that has lost its tags is not taken for evicted") {
  Edit(Launch("k", {kD2Spot}).machine.value().id, R"("tags": {})");
  CHECK(provider().PollInterruptions({}).value().empty());
}

TEST_CASE_METHOD(MachinesRig, "a VM with the name and tags of release 0.1.0 is still the cluster's") {
  const LaunchRequest request = Request("00112233445566778899aabbccddeeff/0", {kD2});
  const Machine launched = provider().Launch(request).machine.value();
  CHECK(launched.id.ends_with("/ste4ee97855b927"));
  Edit(launched.id, R"("tags": {"stowage.dev_cluster": "shop", "stowage.dev_name": "old", "stowage.dev_pool": "web",
      "stowage.dev_launch-key": "00112233445566778899aabbccddeeff/0", "stowage.dev_launched": "1970-01-01T00:00:00Z",
      "stowage.dev_offering": "Standard_D2s_v5/eastus/eastus-1/on-demand"})");
  Restart();
  Machine expected = launched;
  expected.name = "old";
  expected.launched = absl::UnixEpoch();
  CHECK(provider().ListMachines({}).value().machines.at(0) == expected);
  CHECK(provider().Launch(request).machine.value() == expected);
  CHECK(provider().Terminate({launched.id}).ok());
}

}  // namespace
}  // namespace stowage::test
