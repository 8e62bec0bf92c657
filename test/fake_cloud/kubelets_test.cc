#include "kube/fake_cloud/kubelets.h"

#include <mutex>

#include "test/fake_cloud/rig.h"

namespace stowage::fake_cloud {
namespace {

constexpr char kNodePath[] = "/api/v1/nodes/one";
constexpr char kLeasePath[] = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/one";
constexpr char kClaimPath[] = "/apis/stowage.dev/v1/nodeclaims/one";

// Keeps objects as they were created, and the last patch and deletion of each path beside them.
struct MemoryApi : kube::Api {
  using Reply = absl::StatusOr<std::string>;

  std::string default_namespace() const override { return "default"; }
  kube::Link link() const override { return {}; }
  Reply Get(const std::string& path) override {
    const std::lock_guard lock(mutex);
    return Find(path);
  }
  Reply Create(const std::string& collection, std::string json) override {
    const std::lock_guard lock(mutex);
    if (down) return absl::UnavailableError("down");
    if (before_create) before_create();
    std::string path = collection + "/";
    document::Parse("", json, [&](document::Value root) { path += root["metadata"]["name"].String(); }).IgnoreError();
    if (!objects.try_emplace(path, json).second) return absl::AlreadyExistsError(path);
    return json;
  }
  Reply Replace(const std::string& path, std::string) override { return absl::UnimplementedError(path); }
  Reply Patch(const std::string& path, std::string json) override {
    const std::lock_guard lock(mutex);
    Reply object = Find(path.substr(0, path.rfind("/status")));
    if (object.ok()) patches[path] = std::move(json);
    return object;
  }
  Reply Delete(const std::string& path, std::string options) override {
    const std::lock_guard lock(mutex);
    Reply object = Find(path);
    if (object.ok()) deletions[path] = std::move(options);
    return object;
  }
  Reply Find(const std::string& path) const {
    if (down) return absl::UnavailableError("down");
    if (!objects.contains(path)) return absl::NotFoundError(path);
    return objects.at(path);
  }

  std::mutex mutex;
  std::map<std::string, std::string> objects, patches, deletions;
  bool down = false;
  std::function<void()> before_create;
};

struct KubeletRig : JournalRig {
  // Steps twice, as a Node is tended only once it has been seen.
  void Pass(int seconds) {
    now += absl::Seconds(seconds);
    api.patches.clear();
    kubelets->Step();
    kubelets->SeeNodes({{"one", api.objects.contains(kNodePath) ? api.objects[kNodePath] : ""}});
    while (kubelets->Step()) {
    }
  }
  void Restart() {
    kubelets.emplace(*cloud, api, Cancellation(), [this](std::string_view text) { warnings.emplace_back(text); });
  }
  // Returns its path.
  std::string AddPod(const std::string& name, const std::string& metadata, const std::string& spec,
                     const std::string& status = "") {
    std::string pod_path = "/api/v1/namespaces/shop/pods/" + name;
    api.objects[pod_path] = "{metadata: {uid: u, resourceVersion: '7', " + metadata +
                            "}, spec: {containers: [{name: c, image: i}], " + spec + "}, status: {" + status + "}}";
    kubelets->SeePods({{"shop/" + name, api.objects[pod_path]}});
    return pod_path;
  }
  std::vector<std::string> Slices() const {
    std::vector<std::string> slices;
    for (const auto& [object_path, json] : api.objects) {
      if (object_path.starts_with("/apis/resource.k8s.io/v1/resourceslices/")) slices.push_back(json);
    }
    return slices;
  }
  KubeletRig() { Restart(); }

  MemoryApi api;
  std::vector<std::string> warnings;
  std::optional<Kubelets> kubelets;
  const std::string node_status = std::string(kNodePath) + "/status";
};

TEST_CASE_METHOD(KubeletRig, "A machine registers as it was launched, and its plugins' resources come late") {
  LaunchRequest request = Request("one", {"gpu"});
  request.labels = {{"team", "red"}};
  request.taints = {{"steer", "", TaintEffect::kNoExecute}};
  request.hugepages = {{"hugepages-2Mi", Quantity::Mebibytes(1024)}};
  request.node_classes = {{.kubelet = {.max_pods = 20}}};
  Steer(R"({"event": "delays", "boot": "Never", "resources": "5s"})");
  const std::string id = cloud->Launch(request).machine.value().id;
  Pass(100);
  CHECK(api.objects.empty());

  Steer(R"({"event": "delays", "boot": "0s"})");
  Pass(0);
  const std::string node = api.objects.at(kNodePath);
  CHECK(At(node, {"spec", "providerID"}) == id);
  CHECK(At(node, {"spec", "taints"}) == R"([{"key":"steer","value":"","effect":"NoExecute"}])");
  for (const auto& [key, value] :
       Labels{{kHostnameLabel, "one"}, {kZoneLabel, "east-a"}, {kOsLabel, "linux"}, {"card", "t4"}, {"team", "red"}}) {
    CHECK(At(node, {"metadata", "labels", key}) == value);
  }
  CHECK(At(node, {"status", "capacity"}) == R"({"cpu":"4","hugepages-2Mi":"1Gi","memory":"8Gi","pods":"20"})");
  CHECK(At(node, {"status", "allocatable"}) == R"({"cpu":"4","hugepages-2Mi":"1Gi","memory":"7Gi","pods":"20"})");
  CHECK(ReadNode("one", node).value().ready);

  const std::string spec = "{spec: {expected: {allocatable: {cpu: 9, example.com/fuse: 3}}}";
  api.objects[kClaimPath] = spec + ", status: {providerID: '" + id + "'}}";
  Pass(4);
  CHECK(api.patches.empty());
  const std::string claim = std::exchange(api.objects[kClaimPath], spec + "}");
  Pass(1);
  CHECK(api.patches.empty());
  api.objects[kClaimPath] = claim;
  Pass(1);
  CHECK(At(api.patches[node_status], {"status", "allocatable"}) == R"({"example.com/fuse":"3","nvidia.com/gpu":"1"})");
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(KubeletRig, "A machine's slices come with its late resources, once, if there is a DeviceClass") {
  Steer(R"({"event": "delays", "boot": "0s", "resources": "5s"})");
  REQUIRE(cloud->Launch(Request("one", {"gpu"})).machine.ok());
  const auto install = [&] { kubelets->SeeDeviceClasses({{"gpu", "{}"}}); };
  SECTION("the class comes first") {
    install();
    Pass(0);
    Pass(4);
    CHECK(Slices().empty());
  }
  SECTION("the class comes late") {
    install();
    kubelets->SeeDeviceClasses({{"gpu", ""}});
    Pass(0);
    Pass(61);
    CHECK(Slices().empty());
    install();
  }
  SECTION("the cloud restarts while they are awaited") {
    Pass(0);
    cloud = Replica();
    Restart();
    install();
  }
  Pass(5);
  const std::vector<std::string> slices = Slices();
  REQUIRE(slices.size() == 1);
  CHECK(At(slices[0], {"spec", "nodeName"}) == "one");
  CHECK(Has(At(slices[0], {"spec", "devices"}), R"("capacity":{"memory":{"value":"15Gi"}})"));

  Restart();
  install();
  Pass(1);
  CHECK(Slices() == slices);
  CHECK(api.deletions.empty());
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(KubeletRig, "A Node is kept Ready through outages, for as long as its machine lives") {
  const std::string id = cloud->Launch(Request("one")).machine.value().id;
  api.down = true;
  Pass(1);
  CHECK(warnings == std::vector<std::string>{"fake kubelets: Node one: down"});
  api.down = false;
  Pass(1);
  CHECK(At(api.objects.at(kLeasePath), {"spec", "renewTime"}) == "2027-01-15T08:00:02.000000Z");
  Pass(9);
  CHECK(api.patches.empty());
  Pass(1);
  CHECK(At(api.patches[kLeasePath], {"spec", "renewTime"}) == "2027-01-15T08:00:12.000000Z");

  api.objects[kNodePath] = "{spec: {providerID: '" + id + "'}, status: {conditions: [{type: Ready, status: Unknown}]}}";
  Pass(0);
  CHECK(ReadNode("one", api.patches[node_status]).value().ready);

  api.objects[kNodePath] = "{spec: {providerID: '" + id + "'}, status: {conditions: [{type: Ready, status: 'True'}]}}";
  Steer(R"({"event": "hide", "machine": "one"})");
  Pass(0);
  CHECK(api.patches.empty());
  CHECK(cloud->ListMachines({}).value().machines.empty());
  CHECK(absl::IsNotFound(cloud->Terminate({id})));
  Steer(R"({"event": "show", "machine": "one"})");

  REQUIRE(cloud->Terminate({id}).ok());
  AddPod("late", "", "nodeName: one");
  Pass(60);
  CHECK(api.patches.size() == 1);
  CHECK_FALSE(ReadNode("one", api.patches[node_status]).value().ready);
}

TEST_CASE_METHOD(KubeletRig, "A Node is not registered twice, nor for a dead machine, nor over another's") {
  const std::string id = cloud->Launch(Request("one")).machine.value().id;
  SECTION("deleted") {
    Pass(1);
    REQUIRE(api.objects.erase(kNodePath) == 1);
    Restart();
    Pass(60);
    CHECK_FALSE(api.objects.contains(kNodePath));
  }
  SECTION("dies while it registers") {
    api.before_create = [&] { cloud->Terminate({id}).IgnoreError(); };
    Pass(1);
    CHECK(api.deletions.contains(kNodePath));
  }
  SECTION("the name is taken") {
    api.objects[kNodePath] = "{spec: {providerID: 'aws:///i-1'}}";
    AddPod("theirs", "", "nodeName: one");
    Pass(60);
    CHECK(Has(warnings.at(0), "another machine's Node"));
    CHECK(api.patches.empty());
    CHECK(api.deletions.empty());
    CHECK_FALSE(api.objects.contains(kLeasePath));
  }
}

TEST_CASE_METHOD(KubeletRig, "Pods on its own Nodes start and finish") {
  REQUIRE(cloud->Launch(Request("one")).machine.ok());
  const std::string going = "deletionTimestamp: 2027-01-15T08:00:30Z, deletionGracePeriodSeconds: 30";
  const std::string here = "nodeName: one";
  const std::string bound = AddPod("bound", "", here, "conditions: [{type: PodScheduled, status: 'True'}]");
  const std::string gated = AddPod("gated", "", here + ", readinessGates: [{conditionType: lb}]");
  const std::string leaving = AddPod("leaving", going, here);
  const std::string job = AddPod("job", going + ", finalizers: [f]", here);
  for (int i = 0; i < 100; ++i) AddPod("unready-" + std::to_string(i), "", here, "phase: Running");
  AddPod("ready", "", here, "phase: Running, conditions: [{type: Ready, status: 'True'}]");
  AddPod("done", "", here, "phase: Succeeded");
  AddPod("held", "deletionTimestamp: 2027-01-15T08:00:00Z, deletionGracePeriodSeconds: 0, finalizers: [f]", here,
         "phase: Failed");
  AddPod("pending", "", "");
  AddPod("elsewhere", going, "nodeName: other");
  Pass(1);

  CHECK(api.patches.size() == 103);
  const std::string started = api.patches[bound + "/status"];
  CHECK(At(started, {"metadata", "resourceVersion"}) == "7");
  CHECK(At(started, {"status", "phase"}) == "Running");
  CHECK(Has(started, "PodScheduled"));
  CHECK(Has(started, R"("type":"Ready","status":"True")"));
  CHECK(Has(api.patches[gated + "/status"], R"("type":"Ready","status":"False")"));
  CHECK(At(api.patches[job + "/status"], {"status", "phase"}) == "Failed");
  CHECK(api.deletions.size() == 1);
  CHECK(api.deletions[leaving] == R"({"gracePeriodSeconds":0,"preconditions":{"uid":"u"}})");
  Pass(1);
  CHECK(api.patches.empty());
}

TEST_CASE_METHOD(KubeletRig, "A pod that is slow to shut down is killed when its grace period is over") {
  REQUIRE(cloud->Launch(Request("one")).machine.ok());
  Steer(R"({"event": "delays", "shutdown": "Never"})");
  AddPod("slow", "deletionTimestamp: 2027-01-15T08:00:30Z, deletionGracePeriodSeconds: 30", "nodeName: one");
  Pass(29);
  CHECK(api.deletions.empty());
  Pass(1);
  CHECK(api.deletions.size() == 1);
}

}  // namespace
}  // namespace stowage::fake_cloud
