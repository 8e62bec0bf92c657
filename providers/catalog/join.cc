#include <algorithm>
#include <map>
#include <set>

#include "stowage/catalog_provider.h"

namespace stowage {
namespace {

// Reduces `common` to what it shares with `other`.
void KeepShared(InstanceType& common, const InstanceType& other) {
  if (common.provider != other.provider) common.provider.clear();
  if (common.capacity != other.capacity || common.allocatable != other.allocatable) {
    common.capacity = common.allocatable = {};
  }
  if (common.image_defaults != other.image_defaults) common.image_defaults.clear();
  std::erase_if(common.devices,
                [&](const DeviceSlice& slice) { return std::ranges::count(other.devices, slice) == 0; });
  std::erase_if(common.labels, [&](const auto& label) {
    const std::string* value = FindLabel(other.labels, label.first);
    return value == nullptr || *value != label.second;
  });
}

// Gives an offering of the type `own` whatever the type `common` lacks.
void CarryDifference(const InstanceType& own, const InstanceType& common, Offering& offering) {
  if (own.provider != common.provider) offering.labels.emplace(kProviderLabel, own.provider);
  for (const auto& label : own.labels) {
    if (!common.labels.contains(label.first)) offering.labels.insert(label);
  }
  if (own.capacity == common.capacity && own.allocatable == common.allocatable) return;
  for (const auto& [name, amount] : own.allocatable) {
    if (!offering.capacity.Has(name) && !offering.allocatable.Has(name)) offering.allocatable[name] = amount;
  }
  for (const auto& [name, amount] : own.capacity) {
    if (!offering.capacity.Has(name)) offering.capacity[name] = amount;
  }
}

template <typename T>
void AppendNew(std::vector<T>& to, const std::vector<T>& from) {
  const auto old = static_cast<std::ptrdiff_t>(to.size());
  for (const T& each : from) {
    if (std::find(to.begin(), to.begin() + old, each) == to.begin() + old) to.push_back(each);
  }
}

}  // namespace

absl::StatusOr<Inventory> JoinInventories(std::vector<Inventory> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  Inventory joined;
  std::map<std::string_view, size_t> index_by_name;
  std::set<std::string_view> in_several;
  size_t offerings = 0;
  for (const Inventory& part : parts) {
    offerings += part.offerings.size();
    for (const InstanceType& type : part.instance_types) {
      const auto [at, added] = index_by_name.emplace(type.name, joined.instance_types.size());
      if (added) {
        joined.instance_types.push_back(type);
      } else {
        InstanceType& common = joined.instance_types[at->second];
        const size_t slices = std::max(common.devices.size(), type.devices.size());
        KeepShared(common, type);
        // An offering cannot carry this difference.
        if (common.devices.size() < slices) {
          AppendNew(joined.notes, {"the catalogs differ on the devices of " + type.name +
                                   ", so it has only those of the drivers that they agree on"});
        }
        in_several.insert(type.name);
      }
    }
  }

  joined.offerings.reserve(offerings);
  std::set<std::string> identities;
  for (Inventory& part : parts) {
    std::map<std::string_view, const InstanceType*> shared;
    for (const InstanceType& type : part.instance_types) {
      if (in_several.contains(type.name)) shared.emplace(type.name, &type);
    }
    for (Offering& offering : part.offerings) {
      if (const auto own = shared.find(offering.instance_type); own != shared.end()) {
        CarryDifference(*own->second, joined.instance_types[index_by_name[own->first]], offering);
        std::string identity = offering.id;
        if (identity.empty()) {
          identity = offering.capacity_type + " " + offering.instance_type + " in " + offering.region + " " +
                     offering.zone + (offering.node_class.empty() ? "" : " for " + offering.node_class);
        }
        if (!identities.insert(identity).second) {
          return absl::InvalidArgumentError("two catalogs offer " + identity + "; drop one, or give each its own id");
        }
      }
      joined.offerings.push_back(std::move(offering));
    }
    AppendNew(joined.quotas, part.quotas);
    AppendNew(joined.notes, part.notes);
  }
  return joined;
}

}  // namespace stowage
