// Finds workers by name, as often as the cluster has pods.
#pragma once

#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"

namespace stowage::provision {

// Keeps views of the names.
class NameIndex {
 public:
  static constexpr int kMissing = -1;

  explicit NameIndex(size_t expected) { numbers_.reserve(expected); }
  void Set(std::string_view name, int number) { numbers_[{name.data(), name.size()}] = number; }
  int Find(std::string_view name) const {
    const auto found = numbers_.find({name.data(), name.size()});
    return found == numbers_.end() ? kMissing : found->second;
  }

 private:
  absl::flat_hash_map<absl::string_view, int> numbers_;
};

}  // namespace stowage::provision
