// Ids of Azure's resources, as users write them. Header only.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "support/text/strings.h"

namespace stowage::azure {

// Whether it names a resource of this type, such as "Microsoft.Compute/galleries/images". One that does can go into a
// URL as it is.
inline bool IsIdOf(std::string_view type, const std::string& id) {
  const std::vector<std::string> parts = absl::StrSplit(text::Lower(id), '/');
  if (!parts.front().empty() || parts.size() % 2 == 0) return false;
  constexpr size_t kNamespace = 6;
  std::string shape;
  for (size_t i = 1; i < parts.size(); ++i) {
    if (parts[i].empty() || parts[i].ends_with('.') || !text::MadeOf(parts[i], "-_.()")) return false;
    if (i % 2 == 1 || i == kNamespace) shape.append("/").append(parts[i]);
  }
  return shape == "/subscriptions/resourcegroups/providers/" + text::Lower(type);
}

inline std::string NameIn(const std::string& id) { return id.substr(id.rfind('/') + 1); }
// Of a nested resource, such as a subnet.
inline std::string ParentOf(const std::string& id) { return id.substr(0, id.rfind('/', id.rfind('/') - 1)); }

// Azure writes a region as "eastus" or "East US".
inline bool IsRegion(std::string_view written, const std::string& region) {
  std::string name = text::Lower(written);
  std::erase(name, ' ');
  return name == region;
}

}  // namespace stowage::azure
