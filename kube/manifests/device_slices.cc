// The devices that drivers publish and pools declare, and the rules that taint them.
#include "kube/manifests/devices.h"
#include "providers/common/taints.h"

namespace stowage::manifests {
namespace {

constexpr int kMostDeclaredDevices = 1024;

struct SliceRecord {
  std::string name;
  DeviceSlice slice;
  std::string node;  // empty: several nodes can reach it
  double generation = 0;
  int slices_of_pool = 0;
};

struct TaintRuleRecord {
  std::vector<Taint> taints;  // one, unless it has no effect
  std::string driver;         // each of these three selects all if it is empty
  std::string pool;
  std::string device;
};

void IgnoreUnknownFields(Value /*map*/, Words /*known*/) {}

// Any other effect is for information.
void AddDeviceTaint(Value taint, std::vector<Taint>& taints) {
  if (IsOneOf(taint["effect"].Text(), {"NoSchedule", "NoExecute"}))
    taints.push_back(
        {taint["key"].Required().String(), taint["value"].String(), providers::ReadEffect(taint["effect"])});
}

std::optional<DeviceAttribute> ReadDeviceAttribute(Value entry, FieldCheck check) {
  using enum DeviceAttribute::Kind;
  check(entry, {"string", "int", "bool", "version"});
  if (const Value number = entry["int"]) {
    const std::optional<int64_t> parsed = internal::ParseInteger(number.Text());
    if (!parsed) number.FailExpecting("a whole number");
    return DeviceAttribute{std::to_string(parsed.value_or(0)), kInt};
  }
  if (entry["bool"]) return DeviceAttribute{entry["bool"].Bool() ? "true" : "false", kBool};
  if (entry["version"]) return DeviceAttribute{entry["version"].String(), kVersion};
  if (entry["string"]) return DeviceAttribute{entry["string"].Verbatim(), kString};
  return std::nullopt;
}

DeviceCapacity ReadDeviceCapacity(Value entry, FieldCheck check) {
  const Value policy = entry["requestPolicy"];
  const Value range = policy["validRange"];
  check(entry, {"value", "requestPolicy"});
  check(policy, {"default", "validValues", "validRange"});
  check(range, {"min", "max", "step"});
  const auto optional = [](Value amount) { return amount ? std::optional(amount.Amount()) : std::nullopt; };
  DeviceCapacity capacity{.value = entry["value"].Required().Amount(),
                          .default_request = optional(policy["default"]),
                          .min = optional(range["min"]),
                          .max = optional(range["max"]),
                          .step = optional(range["step"])};
  for (const Value each : policy["validValues"].Items()) capacity.valid_values.push_back(each.Amount());
  return capacity;
}

CounterSet ReadCounterSet(Value entry, std::string_view name_key, FieldCheck check) {
  check(entry, {name_key, "counters"});
  CounterSet set{entry[name_key].Required().String()};
  for (const Value counter : entry["counters"].Fields())
    set.counters[counter.key()] = counter["value"].Required().Amount();
  return set;
}

Device ReadDevice(Value entry, FieldCheck check) {
  const Value body = entry["basic"] ? entry["basic"] : entry;  // as in v1beta1
  check(entry, {"name", "count", "attributes", "capacity", "allowMultipleAllocations", "taints", "consumesCounters"});
  Device device{.name = entry["name"].Required().String(),
                .allow_multiple_allocations = body["allowMultipleAllocations"].Bool()};
  for (const Value each : body["attributes"].Fields()) {
    if (std::optional<DeviceAttribute> attribute = ReadDeviceAttribute(each, check))
      device.attributes.emplace(each.key(), *std::move(attribute));
  }
  for (const Value each : body["capacity"].Fields())
    device.capacity.emplace(each.key(), ReadDeviceCapacity(each, check));
  for (const Value taint : body["taints"].Items()) AddDeviceTaint(taint, device.taints);
  for (const Value each : body["consumesCounters"].Items())
    device.consumes.push_back(ReadCounterSet(each, "counterSet", check));
  return device;
}

DeviceSlice ReadSliceHead(Value spec, FieldCheck check) {
  DeviceSlice slice{.driver = spec["driver"].Required().String()};
  for (const Value each : spec["sharedCounters"].Items())
    slice.counter_sets.push_back(ReadCounterSet(each, "name", check));
  return slice;
}

void ReadResourceSlice(Value object, const Meta& meta, Objects& objects) {
  const Value spec = object["spec"].Required();
  WarnOfNearMisses(spec, {"nodeName", "devices", "sharedCounters"});
  SliceRecord record{meta.name, ReadSliceHead(spec, IgnoreUnknownFields), spec["nodeName"].String(),
                     spec["pool"]["generation"].Number(), spec["pool"]["resourceSliceCount"].Int()};
  record.slice.pool = spec["pool"]["name"].Required().String();
  for (const Value entry : spec["devices"].Items())
    record.slice.devices.push_back(ReadDevice(entry, IgnoreUnknownFields));
  objects.TableOf<SliceRecord>().Put(object, meta.name, std::move(record));
}

// Selectors by class or in CEL are taken to match, as a taint too many only costs room.
void ReadDeviceTaintRule(Value object, const Meta& meta, Objects& objects) {
  const Value selector = object["spec"].Required()["deviceSelector"];
  TaintRuleRecord record{
      .driver = selector["driver"].String(), .pool = selector["pool"].String(), .device = selector["device"].String()};
  if (selector) AddDeviceTaint(object["spec"]["taint"].Required(), record.taints);
  objects.TableOf<TaintRuleRecord>().Put(object, meta.name, std::move(record));
}

void ApplyTaintRules(const Objects& objects, DeviceSlice& slice) {
  for (const TaintRuleRecord& rule : objects.Records<TaintRuleRecord>()) {
    if (!IsOneOf(rule.driver, {"", slice.driver}) || !IsOneOf(rule.pool, {"", slice.pool})) continue;
    for (Device& device : slice.devices) {
      if (IsOneOf(rule.device, {"", device.name}))
        device.taints.insert(device.taints.end(), rule.taints.begin(), rule.taints.end());
    }
  }
}

// NVIDIA's device plugin may offer the whole GPUs that its driver publishes too.
void AddSlice(DeviceSlice slice, std::vector<DeviceSlice>& slices) {
  const auto is_whole = [](const Device& device) {
    const auto type = device.attributes.find("type");
    return type != device.attributes.end() && type->second.value == "gpu" && device.consumes.empty();
  };
  if (slice.driver == "gpu.nvidia.com" && std::ranges::any_of(slice.devices, is_whole)) {
    DeviceSlice& whole =
        slices.emplace_back(DeviceSlice{.driver = slice.driver, .pool = slice.pool, .counted_as = "nvidia.com/gpu"});
    std::ranges::copy_if(slice.devices, std::back_inserter(whole.devices), is_whole);
    std::erase_if(slice.devices, is_whole);
  }
  if (!slice.devices.empty() || !slice.counter_sets.empty()) slices.push_back(std::move(slice));
}

void JoinDevices(const Objects& objects, Problem& problem) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const SliceRecord*>> pools;
  for (const SliceRecord& record : objects.Records<SliceRecord>())
    pools[{record.slice.driver, record.slice.pool}].push_back(&record);
  const std::vector<ClaimedDevices> allocations = AllocationsIn(objects);
  if (pools.empty() && allocations.empty()) return;
  std::unordered_map<std::string_view, Node*> nodes;
  for (Node& node : problem.nodes) nodes[node.name] = &node;
  for (auto& [key, records] : pools) {
    // Only a pool's newest generation counts, and only once all of it has been published.
    const double newest = std::ranges::max(records, {}, &SliceRecord::generation)->generation;
    std::erase_if(records, [&](const SliceRecord* each) { return each->generation < newest; });
    if (std::ssize(records) < records.front()->slices_of_pool) continue;
    std::ranges::sort(records, {}, &SliceRecord::name);
    for (const SliceRecord* record : records) {
      if (!record->node.empty() && !nodes.contains(record->node)) continue;
      DeviceSlice slice = record->slice;
      ApplyTaintRules(objects, slice);
      AddSlice(std::move(slice), record->node.empty() ? problem.network_devices : nodes[record->node]->devices);
    }
  }
  for (const auto& [allocation, named] : allocations) {
    const auto pool = allocation.devices.empty()
                          ? pools.end()
                          : pools.find({allocation.devices[0].driver, allocation.devices[0].pool});
    const auto node = nodes.find(named.empty() && pool != pools.end() ? pool->second.front()->node : named);
    if (node != nodes.end()) node->second->allocations.push_back(allocation);
  }
}

}  // namespace

DeviceRule ReadDeviceRule(Value entry) {
  entry.AllowOnly({"driver", "devices", "sharedCounters", "countedAs", "requirements"});
  DeviceRule rule{ReadSliceHead(entry, RefuseUnknownFields), ReadNodeRequirements(entry["requirements"])};
  rule.slice.counted_as = entry["countedAs"].String();
  for (const Requirement& each : rule.requirements) {
    if (IsOneOf(each.key, {kZoneLabel, kRegionLabel, kCapacityTypeLabel}))
      entry["requirements"].Fail(fmt::format("cannot read {}, as a type has the same devices everywhere", each.key));
  }
  for (const Value each : entry["devices"].Items()) {
    const Device device = ReadDevice(each, RefuseUnknownFields);
    const int count = each["count"].Int(1, 1, kMostDeclaredDevices);
    if (std::ssize(rule.slice.devices) + count > kMostDeclaredDevices) {
      each.Fail(fmt::format("takes the driver past {} devices", kMostDeclaredDevices));
      break;
    }
    for (int i = 0; i < count; ++i)
      rule.slice.devices.emplace_back(device).name += each["count"] ? fmt::format("-{}", i) : "";
  }
  return rule;
}

extern const Reader kResourceSliceReader = {ReadResourceSlice, kIn<&Objects::TableOf<SliceRecord>>, nullptr,
                                            JoinDevices};
extern const Reader kDeviceTaintRuleReader = {ReadDeviceTaintRule, kIn<&Objects::TableOf<TaintRuleRecord>>};

}  // namespace stowage::manifests
