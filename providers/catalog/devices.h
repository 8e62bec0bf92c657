// devices.csv, which declares the devices that a type's name and labels do not imply.
#pragma once

#include <array>
#include <string_view>

#include "providers/catalog/table.h"
#include "providers/descriptor/nvidia_gpus.h"

namespace stowage::catalog {

// How a column's heading begins, in the order of DeviceAttribute::Kind.
inline constexpr std::array<std::string_view, 4> kAttributeHeadings = {
    "attribute:", "attribute:int:", "attribute:bool:", "attribute:version:"};

// What an empty `counted_as` means, so that restating a type's GPUs does not double them.
inline std::string_view UsualCountedAs(const InstanceType& type, std::string_view driver) {
  const bool same_gpus = driver == providers::kNvidiaDriver && type.capacity.Has(providers::kNvidiaResource);
  return same_gpus ? providers::kNvidiaResource : "";
}

// The rows of a type and a driver replace the slice that the type has of that driver.
absl::Status ReadDevices(const Table& table, Inventory& inventory);

}  // namespace stowage::catalog
