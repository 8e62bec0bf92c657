// A device that a driver publishes for Kubernetes' dynamic resource allocation.
#pragma once

#include <map>
#include <string>

#include "stowage/quantity.h"

namespace stowage {

struct DeviceAttribute {
  enum class Kind { kString, kInt, kBool, kVersion };
  std::string value;  // "L40S", "-3", "true" or "8.9.0"
  Kind kind = Kind::kString;

  bool operator==(const DeviceAttribute&) const = default;
};

struct DeviceCapacity {
  Quantity value;

  bool operator==(const DeviceCapacity&) const = default;
};

struct Device {
  std::string name;
  // By "DOMAIN/name". A name with no domain is in the driver's.
  std::map<std::string, DeviceAttribute> attributes;
  std::map<std::string, DeviceCapacity> capacity;
  bool allow_multiple_allocations = false;

  bool operator==(const Device&) const = default;
};

}  // namespace stowage
