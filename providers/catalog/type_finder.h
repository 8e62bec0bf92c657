// Finds the type that a cell names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "stowage/offering.h"
#include "support/text/strings.h"

namespace stowage::catalog {

// By its name, or by another letter case of it.
class TypeFinder {
 public:
  explicit TypeFinder(std::vector<InstanceType>& types) {
    for (InstanceType& type : types) exact_.emplace(type.name, &type);
    for (InstanceType& type : types) lower_.emplace(text::Lower(type.name), &type);
  }
  InstanceType* Find(std::string_view name) const {
    if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
    const auto found = lower_.find(text::Lower(name));
    return found == lower_.end() ? nullptr : found->second;
  }

 private:
  absl::flat_hash_map<std::string_view, InstanceType*> exact_;
  absl::flat_hash_map<std::string, InstanceType*> lower_;
};

}  // namespace stowage::catalog
