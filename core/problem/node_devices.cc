#include "core/problem/node_devices.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace stowage::core {
namespace {

// What names one piece of hardware is no guide to the next, though a partition must still name its parent.
std::vector<DeviceSlice> AsOnAnotherNode(const Node& node, const std::string& driver) {
  std::vector<DeviceSlice> slices;
  std::map<std::string, size_t> identities;
  for (const DeviceSlice& slice : node.devices) {
    if (slice.driver != driver) continue;
    for (Device& device : slices.emplace_back(slice).devices) {
      device.taints.clear();
      for (auto& [name, attribute] : device.attributes) {
        const std::string lower = absl::AsciiStrToLower(name);
        if (attribute.kind != DeviceAttribute::Kind::kString || !(lower.ends_with("uuid") || lower.ends_with("serial")))
          continue;
        attribute.value =
            "new-" + std::to_string(identities.try_emplace(attribute.value, identities.size()).first->second);
      }
    }
  }
  return slices;
}

}  // namespace

int64_t DeviceCount(const std::vector<DeviceSlice>& slices, std::string_view driver) {
  int64_t count = 0;
  for (const DeviceSlice& slice : slices) count += slice.driver == driver ? std::ssize(slice.devices) : 0;
  return count;
}

Labels LabelsOfType(const NodePool& pool, const InstanceType& type) {
  Labels labels = {{kInstanceTypeLabel, type.name}, {kProviderLabel, type.provider}, {kNodePoolLabel, pool.name}};
  labels.insert(type.labels.begin(), type.labels.end());
  labels.insert(pool.labels.begin(), pool.labels.end());
  return labels;
}

ExpectedDevices::ExpectedDevices(const Problem& problem) {
  // The one with the most devices, as another may have lost some.
  std::map<decltype(seen_)::key_type, const Node*> teachers;
  for (const Node& node : problem.nodes) {
    const std::string* type = node.devices.empty() ? nullptr : FindLabel(node.labels, kInstanceTypeLabel);
    if (type == nullptr || node.state != NodeState::kReady) continue;
    const std::string* own_pool = FindLabel(node.labels, kNodePoolLabel);
    for (const DeviceSlice& slice : node.devices) {
      if (slice.devices.empty()) continue;
      for (const std::string& pool : {std::string(), own_pool != nullptr ? *own_pool : ""}) {
        const Node*& teacher = teachers.try_emplace({*type, pool, slice.driver}, &node).first->second;
        if (DeviceCount(node.devices, slice.driver) > DeviceCount(teacher->devices, slice.driver)) teacher = &node;
      }
    }
  }
  for (const auto& [key, node] : teachers) seen_[key] = AsOnAnotherNode(*node, std::get<2>(key));
}

std::vector<const DeviceSlice*> ExpectedDevices::Of(const NodePool& pool, const InstanceType& type) const {
  std::vector<const DeviceSlice*> slices;
  size_t settled = 0;  // how many came from the sources before this one
  const auto add = [&](const DeviceSlice& slice) {
    const auto same_driver = [&](const DeviceSlice* each) { return each->driver == slice.driver; };
    if (std::none_of(slices.begin(), slices.begin() + settled, same_driver)) slices.push_back(&slice);
  };
  if (!pool.devices.empty()) {
    const Labels labels = LabelsOfType(pool, type);
    for (const DeviceRule& rule : pool.devices) {
      if (Matches(rule.requirements, labels)) add(rule.slice);
    }
  }
  for (const std::string& owner : {pool.name, std::string()}) {
    settled = slices.size();
    for (auto at = seen_.lower_bound({type.name, owner, ""}); at != seen_.end(); ++at) {
      const auto& [of_type, of_pool, driver] = at->first;
      if (of_type != type.name || of_pool != owner) break;
      // Another pool may cut its devices up, which says nothing of this one.
      const int64_t listed = DeviceCount(type.devices, driver);
      if (!owner.empty() || listed == 0 || listed == DeviceCount(at->second, driver))
        std::ranges::for_each(at->second, add);
    }
  }
  settled = slices.size();
  std::ranges::for_each(type.devices, add);
  return slices;
}

}  // namespace stowage::core
