// The devices that a pool's new nodes are expected to have.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "stowage/problem.h"

namespace stowage::core {

int64_t DeviceCount(const std::vector<DeviceSlice>& slices, std::string_view driver);
// What a pool's DeviceRules are matched against.
Labels LabelsOfType(const NodePool& pool, const InstanceType& type);

class ExpectedDevices {
 public:
  // `problem` outlives this.
  explicit ExpectedDevices(const Problem& problem);

  // For each driver, the first of these that speaks of it: the pool's rules, a ready node of the pool and type, another
  // ready node of the type that does not contradict the catalog's count, and the catalog.
  std::vector<const DeviceSlice*> Of(const NodePool& pool, const InstanceType& type) const;

 private:
  // By instance type, pool and driver. An empty pool stands for any.
  std::map<std::tuple<std::string, std::string, std::string>, std::vector<DeviceSlice>> seen_;
};

}  // namespace stowage::core
