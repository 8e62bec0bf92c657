#include "kube/fake_cloud/slices.h"

#include "test/fake_cloud/rig.h"

namespace stowage::fake_cloud {
namespace {

std::vector<std::string> SlicesOn(const std::string& machine, const std::vector<DeviceSlice>& devices) {
  return NewSlices({.id = machine, .name = "one", .devices = devices}, "node-uid");
}

// The JSON at `path` in one of a slice's devices.
std::string OfDevice(const std::string& slice, size_t index, const std::vector<std::string>& path) {
  std::vector<std::string> devices;
  const absl::Status status = document::Parse("json", slice, [&](document::Value root) {
    for (const document::Value device : root["spec"]["devices"].Items()) devices.push_back(device.Json());
  });
  REQUIRE(status.ok());
  return At(devices.at(index), path);
}

TEST_CASE("A slice belongs to its Node, and says all that the catalog does") {
  using enum DeviceAttribute::Kind;
  const Quantity one = Quantity::Units(1);
  const Quantity two = Quantity::Units(2);
  const std::vector<CounterSet> counters = {{"card", {{"cores", two}}}};
  const Device device = {
      .name = "part",
      .attributes = {{"a", {"7"}}, {"b", {"-7", kInt}}, {"c", {"true", kBool}}, {"d", {"8.9.0", kVersion}}},
      .capacity = {{"listed", {.value = two, .default_request = one, .valid_values = {one, two}}},
                   {"ranged", {.value = two, .default_request = one, .min = one, .max = two, .step = one}}},
      .allow_multiple_allocations = true,
      .taints = {{.key = "hot"}},
      .consumes = counters};
  const std::string slice = SlicesOn("m", {{.driver = "d.io", .devices = {device}, .counter_sets = counters}}).at(0);
  CHECK(At(slice, {"metadata", "ownerReferences"}) ==
        R"([{"apiVersion":"v1","kind":"Node","name":"one","uid":"node-uid","controller":true}])");
  CHECK(At(slice, {"spec", "driver"}) == "d.io");
  CHECK(At(slice, {"spec", "pool"}) == R"({"name":"one","generation":1,"resourceSliceCount":1})");
  CHECK(At(slice, {"spec", "sharedCounters"}) == R"([{"name":"card","counters":{"cores":{"value":"2"}}}])");
  CHECK(OfDevice(slice, 0, {"consumesCounters"}) == R"([{"counterSet":"card","counters":{"cores":{"value":"2"}}}])");
  CHECK(OfDevice(slice, 0, {"attributes"}) ==
        R"({"a":{"string":"7"},"b":{"int":-7},"c":{"bool":true},"d":{"version":"8.9.0"}})");
  CHECK(OfDevice(slice, 0, {"capacity", "listed", "requestPolicy"}) == R"({"default":"1","validValues":["1","2"]})");
  CHECK(OfDevice(slice, 0, {"capacity", "ranged", "requestPolicy", "validRange"}) ==
        R"({"min":"1","max":"2","step":"1"})");
  CHECK(OfDevice(slice, 0, {"allowMultipleAllocations"}) == "true");
  CHECK(OfDevice(slice, 0, {"taints"}) == R"([{"key":"hot","value":"","effect":"NoSchedule"}])");
}

TEST_CASE("Each machine has slices and UUIDs of its own, and a partition keeps its parent") {
  const std::string stand_in = "GPU-00000000-0000-0000-0000-000000000000";
  const std::vector<DeviceSlice> devices = {
      {.driver = "d.io",
       .devices = {{.name = "whole", .attributes = {{"uuid", {stand_in}}}},
                   {.name = "part", .attributes = {{"uuid", {"other"}}, {"parentUUID", {stand_in}}}}}}};
  const std::string first = SlicesOn("first", devices).at(0);
  const std::string second = SlicesOn("second", devices).at(0);
  const std::string uuid = OfDevice(first, 0, {"attributes", "uuid", "string"});
  CHECK(uuid.starts_with("GPU-"));
  CHECK(uuid.size() == stand_in.size());
  CHECK(uuid == OfDevice(first, 1, {"attributes", "parentUUID", "string"}));
  CHECK(uuid != OfDevice(first, 1, {"attributes", "uuid", "string"}));
  CHECK(uuid != OfDevice(second, 0, {"attributes", "uuid", "string"}));
  CHECK(At(first, {"metadata", "name"}) != At(second, {"metadata", "name"}));
}

TEST_CASE("A pool with more devices than a slice may hold is split") {
  DeviceSlice many = {.driver = "d.io"};
  for (int i = 0; i < 129; ++i) many.devices.push_back({.name = "vf-" + std::to_string(i)});
  const std::vector<std::string> slices = SlicesOn("m", {many, {.driver = "other.io", .devices = {{.name = "x"}}}});
  REQUIRE(slices.size() == 3);
  CHECK(OfDevice(slices[0], 127, {"name"}) == "vf-127");
  CHECK(OfDevice(slices[1], 0, {"name"}) == "vf-128");
  CHECK(At(slices[0], {"metadata", "name"}) != At(slices[1], {"metadata", "name"}));
  CHECK(At(slices[1], {"spec", "pool", "resourceSliceCount"}) == "2");
  CHECK(At(slices[2], {"spec", "pool", "resourceSliceCount"}) == "1");
}

}  // namespace
}  // namespace stowage::fake_cloud
