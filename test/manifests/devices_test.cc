// The objects of dynamic resource allocation.
#include "test/manifests/read.h"

namespace stowage::manifests_test {
namespace {

std::string DraText(const std::string& kind, const std::string& name, const std::string& rest) {
  return Object("resource.k8s.io/v1", kind, name, rest);
}

std::string ClaimTemplateText(const std::string& devices) {
  return DraText("ResourceClaimTemplate", "t", "spec: {spec: {devices: {" + devices + "}}}");
}

std::string SliceText(const std::string& name, const std::string& spec, const std::string& pool = "name: p") {
  return DraText("ResourceSlice", name, "spec: {pool: {" + pool + "}, " + spec + "}");
}

constexpr char kOneDevice[] = "requests: [{name: r, exactly: {deviceClassName: c}}]";
constexpr char kFromTemplate[] = "resourceClaims: [{name: gpu, resourceClaimTemplateName: t}]";

TEST_CASE("a claim's requests and constraints are read") {
  const PodSpec spec = OnlySpec(
      PodText("a", kFromTemplate) +
      ClaimTemplateText(
          "requests: [{name: x, exactly: {deviceClassName: c, allocationMode: All, adminAccess: true}}, "
          "{name: y, firstAvailable: [{name: big, deviceClassName: c, count: 2, selectors: [{cel: {expression: e}}], "
          "capacity: {requests: {memory: 2}}, tolerations: [{key: k, operator: Exists}]}]}, {name: old, "
          "deviceClassName: d}], "
          "constraints: [{matchAttribute: d/root}, {requests: [y/big], distinctAttribute: d/id}], config: []"));
  CHECK(spec.unsupported.empty());
  const DeviceChoice big = {"big", "c", {"e"}, 2, false, Amounts({{"memory", "2"}}), {{"k"}}};
  CHECK(spec.device_claims ==
        std::vector<DeviceClaim>{{"",
                                  {{"x", {{.device_class = "c", .all = true, .admin_access = true}}},
                                   {"y", {big}},
                                   {"old", {{.device_class = "d"}}}},
                                  {{"d/root"}, {"d/id", {"y/big"}, true}}}});
}

TEST_CASE("a claim that is missing or has what is not known refuses its pod") {
  for (const auto& [rest, words] :
       {std::pair<std::string, std::string>{"", "ResourceClaimTemplate t is not in the input"},
        {ClaimTemplateText("requests: [{name: r, exactly: {deviceClassName: c, cuont: 2}}]"), "cuont"},
        {ClaimTemplateText("requests: [{name: r, exactly: {deviceClassName: c, allocationMode: Some}}]"),
         "allocationMode"},
        {ClaimTemplateText("requests: [{name: r}]"), "takes exactly one of"},
        {ClaimTemplateText("constraints: [{sameAttribute: a/b}]"), "sameAttribute"}}) {
    CHECK(Contains(Joined(OnlySpec(PodText("a", kFromTemplate) + rest).unsupported), words));
  }
}

TEST_CASE("pods whose claims were made of one template stay one set, and a named claim keeps its name") {
  std::string text = DraText("ResourceClaim", "named", std::string("spec: {devices: {") + kOneDevice + "}}") +
                     PodText("c", "resourceClaims: [{name: gpu, resourceClaimName: named}]");
  for (const std::string name : {"a", "b"}) {
    text += PodText(name + OwnedBy("Job", "j"), kFromTemplate,
                    "status: {resourceClaimStatuses: [{name: gpu, resourceClaimName: of-" + name + "}]}");
    text += DraText("ResourceClaim", "of-" + name, std::string("spec: {devices: {") + kOneDevice + "}}");
  }
  const Problem problem = Read(text);
  REQUIRE(problem.pods.size() == 2);
  CHECK(problem.pods[0].spec.device_claims.at(0).name == "named");
  CHECK(problem.pods[1].spec.device_claims.at(0).name.empty());
}

TEST_CASE("a node has its slices, their taints and their allocations") {
  const Problem problem = Read(
      NodeText("n") +
      SliceText(
          "s",
          "driver: d, nodeName: n, sharedCounters: [{name: card, counters: {m: {value: 2}}}], devices: [{name: x, "
          "attributes: {i: {int: 3}, b: {bool: true}, v: {version: 1.2.3}, s: {string: ''}}, allowMultipleAllocations: "
          "true, "
          "capacity: {m: {value: 8, requestPolicy: {default: 2, validRange: {min: 1, step: 1}}}}, "
          "taints: [{key: told, effect: None}], consumesCounters: [{counterSet: card, counters: {m: {value: 1}}}]}]") +
      DraText("DeviceTaintRule", "r", "spec: {deviceSelector: {device: x}, taint: {key: worn, effect: NoSchedule}}") +
      DraText("ResourceClaim", "c",
              "spec: {}, status: {reservedFor: [{resource: pods, name: a}], allocation: {devices: {results: "
              "[{driver: d, pool: p, device: x, consumedCapacity: {m: 2}}, {driver: d, pool: p, device: x, "
              "adminAccess: true}]}}}"));
  using enum DeviceAttribute::Kind;
  const Quantity one = Quantity::Units(1);
  const Device device = {"x",
                         {{"b", {"true", kBool}}, {"i", {"3", kInt}}, {"s", {""}}, {"v", {"1.2.3", kVersion}}},
                         {{"m", {.value = one * 8, .default_request = one * 2, .min = one, .step = one}}},
                         true,
                         {{"worn"}},
                         {{"card", {{"m", one}}}}};
  CHECK(problem.nodes.at(0).devices == std::vector<DeviceSlice>{{"d", "p", {device}, {{"card", {{"m", one * 2}}}}}});
  CHECK(problem.nodes[0].allocations ==
        std::vector<DeviceAllocation>{{"default/c", "default/a", {{"d", "p", "x", {{"m", one * 2}}}}}});
}

TEST_CASE("only the newest generation of a pool counts, once all of it is there") {
  const auto slices_of = [](const std::string& newer) {
    return Read(NodeText("n") +
                SliceText("a", "driver: d, nodeName: n, devices: [{name: old}]", "name: p, generation: 1") +
                SliceText("b", "driver: d, nodeName: n, devices: [{name: new}]", "name: p, generation: 2, " + newer))
        .nodes.at(0)
        .devices;
  };
  CHECK(slices_of("resourceSliceCount: 1") == std::vector<DeviceSlice>{{"d", "p", {{"new"}}}});
  CHECK(slices_of("resourceSliceCount: 2").empty());
  CHECK(Read(SliceText("a", "driver: d, allNodes: true, devices: [{name: x}]")).network_devices.size() == 1);
}

TEST_CASE("NVIDIA's whole GPUs are the ones that its plugin counts") {
  const Problem problem = Read(
      NodeText("n") + SliceText("a",
                                "driver: gpu.nvidia.com, nodeName: n, devices: [{name: x, "
                                "attributes: {type: {string: mig}}}, {name: y, attributes: {type: {string: gpu}}}]"));
  const std::vector<DeviceSlice>& slices = problem.nodes.at(0).devices;
  REQUIRE(slices.size() == 2);
  CHECK((slices[0].counted_as == "nvidia.com/gpu" && slices[0].devices.at(0).name == "y"));
  CHECK(slices[1].counted_as.empty());
}

TEST_CASE("a pool declares devices as a slice lists them") {
  const Problem problem =
      Read(PoolText("devices: [{driver: d, countedAs: d/x, devices: [{name: x, count: 2}, {name: y}]}]"));
  CHECK(problem.pools.at(0).devices ==
        std::vector<DeviceRule>{{{.driver = "d", .devices = {{"x-0"}, {"x-1"}, {"y"}}, .counted_as = "d/x"}}});
  for (const auto& [devices, words] :
       {std::pair<std::string, std::string>{"devices: [{name: x, atributes: {}}]",
                                            "spec.devices[0].devices[0].atributes"},
        {"devices: [{name: x, count: 2000}]", "count"},
        {"requirements: [{key: topology.kubernetes.io/zone, operator: Exists}]", "the same devices everywhere"}}) {
    CHECK(Contains(TryRead(PoolText("devices: [{driver: d, " + devices + "}]")).status().ToString(), words));
  }
  CHECK_FALSE(TryRead(PoolText("devices: []", "karpenter.sh/v1")).ok());
}

}  // namespace
}  // namespace stowage::manifests_test
