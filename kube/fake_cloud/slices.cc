#include "kube/fake_cloud/slices.h"

#include <algorithm>
#include <span>

#include "fmt/format.h"
#include "providers/common/taints.h"
#include "support/text/fingerprint.h"
#include "support/text/json.h"
#include "support/text/strings.h"

namespace stowage::fake_cloud {
namespace {

using text::Json;

constexpr size_t kMostDevicesInSlice = 128;

// A type's stand-in is the same on all its machines. What precedes the UUID itself, such as "GPU-", is kept.
std::string UuidOn(const Host& host, const std::string& stand_in) {
  std::string uuid = text::Fingerprint(host.id + " " + stand_in);
  for (const size_t dash : {8, 13, 18, 23}) uuid.insert(dash, "-");
  return stand_in.substr(0, stand_in.size() - std::min(stand_in.size(), uuid.size())) + uuid;
}

Json AttributeJson(const Host& host, const std::string& name, const DeviceAttribute& attribute) {
  using Kind = DeviceAttribute::Kind;
  if (attribute.kind == Kind::kInt) return Json::Object({{"int", internal::ParseInteger(attribute.value).value_or(0)}});
  if (attribute.kind == Kind::kBool) return Json::Object({{"bool", attribute.value == "true"}});
  if (attribute.kind == Kind::kVersion) return Json::Object({{"version", attribute.value}});
  // A partition's `parentUUID` must change along with its parent's `uuid`.
  const bool is_uuid = text::Lower(name).ends_with("uuid");
  return Json::Object({{"string", is_uuid ? UuidOn(host, attribute.value) : attribute.value}});
}

Json CapacityJson(const DeviceCapacity& capacity) {
  Json json = Json::Object({{"value", capacity.value.ToString()}});
  // Kubernetes takes no policy without a default.
  if (!capacity.default_request) return json;
  Json policy = Json::Object({{"default", capacity.default_request->ToString()}});
  if (!capacity.valid_values.empty()) {
    Json values = Json::Array();
    for (const Quantity value : capacity.valid_values) values.Push(value.ToString());
    policy.Set("validValues", values);
  } else if (capacity.min) {
    Json range = Json::Object({{"min", capacity.min->ToString()}});
    if (capacity.max) range.Set("max", capacity.max->ToString());
    if (capacity.step) range.Set("step", capacity.step->ToString());
    policy.Set("validRange", range);
  }
  return json.Set("requestPolicy", policy);
}

Json CounterSetsJson(const std::vector<CounterSet>& sets, std::string_view name_field) {
  Json list = Json::Array();
  for (const CounterSet& set : sets) {
    Json counters = Json::Object();
    for (const auto& [name, amount] : set.counters) counters.Set(name, Json::Object({{"value", amount.ToString()}}));
    list.Push(Json::Object({{name_field, set.name}, {"counters", counters}}));
  }
  return list;
}

Json DeviceJson(const Host& host, const Device& device) {
  Json attributes = Json::Object();
  for (const auto& [name, attribute] : device.attributes) attributes.Set(name, AttributeJson(host, name, attribute));
  Json capacities = Json::Object();
  for (const auto& [name, capacity] : device.capacity) capacities.Set(name, CapacityJson(capacity));
  Json json = Json::Object({{"name", device.name}, {"attributes", attributes}, {"capacity", capacities}});
  if (device.allow_multiple_allocations) json.Set("allowMultipleAllocations", true);
  if (!device.taints.empty()) json.Set("taints", providers::TaintsJson(device.taints));
  if (!device.consumes.empty()) json.Set("consumesCounters", CounterSetsJson(device.consumes, "counterSet"));
  return json;
}

size_t PartsOf(const DeviceSlice& slice) {
  return std::max<size_t>((slice.devices.size() + kMostDevicesInSlice - 1) / kMostDevicesInSlice, 1);
}

// A driver's pools are the whole cluster's, so each is named after its node.
Json PoolJson(const Host& host, const DeviceSlice& slice) {
  size_t parts = 0;
  for (const DeviceSlice& other : host.devices) {
    if (other.driver == slice.driver && other.pool == slice.pool) parts += PartsOf(other);
  }
  return Json::Object({{"name", slice.pool.empty() ? host.name : host.name + "/" + slice.pool},
                       {"generation", 1},
                       {"resourceSliceCount", parts}});
}

Json SliceSpecJson(const Host& host, const DeviceSlice& slice, size_t part) {
  const std::span<const Device> rest = std::span(slice.devices).subspan(part * kMostDevicesInSlice);
  Json devices = Json::Array();
  for (const Device& each : rest.first(std::min(rest.size(), kMostDevicesInSlice)))
    devices.Push(DeviceJson(host, each));
  Json spec = Json::Object(
      {{"driver", slice.driver}, {"nodeName", host.name}, {"pool", PoolJson(host, slice)}, {"devices", devices}});
  if (part == 0 && !slice.counter_sets.empty()) spec.Set("sharedCounters", CounterSetsJson(slice.counter_sets, "name"));
  return spec;
}

}  // namespace

std::vector<std::string> NewSlices(const Host& host, const std::string& node_uid) {
  const Json owner = Json::Object(
      {{"apiVersion", "v1"}, {"kind", "Node"}, {"name", host.name}, {"uid", node_uid}, {"controller", true}});
  // An earlier machine of the same name may have left slices that are not collected yet.
  const std::string machine = text::Fingerprint(host.id).substr(0, 5);
  std::vector<std::string> objects;
  for (const DeviceSlice& slice : host.devices) {
    for (size_t part = 0; part < PartsOf(slice); ++part) {
      const std::string name = fmt::format("{}-{}-{}-{:03}", host.name, slice.driver, machine, objects.size());
      const Json metadata = Json::Object({{"name", name}, {"ownerReferences", Json::Array().Push(owner)}});
      objects.push_back(Json::Object({{"apiVersion", kSlices.api_version},
                                      {"kind", kSlices.kind},
                                      {"metadata", metadata},
                                      {"spec", SliceSpecJson(host, slice, part)}})
                            .text());
    }
  }
  return objects;
}

}  // namespace stowage::fake_cloud
