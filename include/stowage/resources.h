// Resource vectors over any resource names.
//
//   Resources pod = {{"cpu", Quantity::Millis(500)}, {"example.com/fuse", Quantity::Units(1)}};
//   bool fits = (pod * 3).FitsIn(allocatable);
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "stowage/quantity.h"

namespace stowage {

inline constexpr char kCpu[] = "cpu";
inline constexpr char kMemory[] = "memory";
inline constexpr char kPods[] = "pods";
inline constexpr char kEphemeralStorage[] = "ephemeral-storage";
// Counts machines, in pool limits and quotas.
inline constexpr char kNodes[] = "nodes";
// Followed by a page size: "hugepages-2Mi".
inline constexpr char kHugepagesPrefix[] = "hugepages-";
// Followed by a CSI driver's name: how many of its volumes a node can attach. A node without it has no limit.
inline constexpr char kAttachLimitPrefix[] = "attachable-volumes/";

// Amounts by name, kept in name order. A missing name reads as zero; Has tells it from a stated zero.
class Resources {
 public:
  using Entry = std::pair<std::string, Quantity>;

  Resources() = default;
  Resources(std::initializer_list<Entry> entries) {
    for (const auto& [name, amount] : entries) (*this)[name] = amount;
  }

  bool Has(std::string_view name) const { return Find(name) != end(); }
  Quantity Get(std::string_view name) const {
    const auto found = Find(name);
    return found == end() ? Quantity() : found->second;
  }
  // Adds the name if it is missing. The reference lasts until the next name is added or erased.
  Quantity& operator[](std::string_view name) {
    auto at = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) { return entry.first >= name; });
    if (at == entries_.end() || at->first != name) at = entries_.emplace(at, name, Quantity());
    return at->second;
  }
  void Erase(std::string_view name) {
    if (const auto found = Find(name); found != end()) entries_.erase(found);
  }
  // Takes every amount that `other` states.
  void Override(const Resources& other) {
    for (const auto& [name, amount] : other) (*this)[name] = amount;
  }
  bool FitsIn(const Resources& room) const {
    return std::all_of(begin(), end(), [&](const Entry& entry) { return entry.second <= room.Get(entry.first); });
  }

  bool empty() const { return entries_.empty(); }
  std::vector<Entry>::const_iterator begin() const { return entries_.begin(); }
  std::vector<Entry>::const_iterator end() const { return entries_.end(); }

  Resources& operator+=(const Resources& other) {
    for (const auto& [name, amount] : other) (*this)[name] += amount;
    return *this;
  }
  Resources& operator-=(const Resources& other) {
    for (const auto& [name, amount] : other) (*this)[name] -= amount;
    return *this;
  }
  friend Resources operator+(Resources a, const Resources& b) { return std::move(a += b); }
  friend Resources operator-(Resources a, const Resources& b) { return std::move(a -= b); }
  friend Resources operator*(Resources a, int64_t times) {
    for (Entry& entry : a.entries_) entry.second = entry.second * times;
    return a;
  }
  friend Resources operator*(Resources a, std::floating_point auto times) {
    for (Entry& entry : a.entries_) entry.second = entry.second * times;
    return a;
  }
  bool operator==(const Resources&) const = default;

 private:
  std::vector<Entry>::const_iterator Find(std::string_view name) const {
    return std::find_if(begin(), end(), [&](const Entry& entry) { return entry.first == name; });
  }

  std::vector<Entry> entries_;
};

}  // namespace stowage
