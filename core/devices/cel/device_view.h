// A device as the variable `device`. Its maps are looked up in place, and never built.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "core/devices/cel/value.h"
#include "stowage/devices.h"

namespace stowage::cel {

// The driver and the device must outlive it.
class DeviceView {
 public:
  DeviceView(std::string_view driver, const Device& device) : driver_(driver), device_(device) {}

  // Kubernetes fails on a malformed attribute even if the selector does not read it.
  absl::Status Validate() const;

  // One of the four that the checker allows.
  Value Field(std::string_view name) const;

  // The rest take a kMap or kDomains. Every domain is found, though only those in use are among the keys.
  std::optional<Value> Find(const Value& map, const std::string& key) const;
  std::vector<Value> Keys(const Value& map) const;
  // The cost of Keys.
  int64_t Entries() const { return static_cast<int64_t>(device_.attributes.size() + device_.capacity.size()); }

 private:
  std::optional<Value> FindSpelled(Table table, const std::string& name) const;

  std::string_view driver_;
  const Device& device_;
};

}  // namespace stowage::cel
