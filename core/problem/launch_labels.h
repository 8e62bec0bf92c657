// The labels that a launch's offerings give its node.
#pragma once

#include <vector>

#include "core/problem/label_syntax.h"
#include "stowage/catalog.h"

namespace stowage::core {

// Those that hold whichever of the offerings is launched. All of them are in the catalog.
inline Labels SharedLabels(const Catalog& catalog, const std::vector<Offering>& offerings) {
  if (offerings.empty()) return {};
  Labels shared = catalog.LabelsOf(offerings.front());
  std::erase_if(shared, [](const auto& label) { return !IsWellFormedLabel(label.first, label.second); });
  for (size_t at = 1; at < offerings.size(); ++at) {
    const Labels own = catalog.LabelsOf(offerings[at]);
    std::erase_if(shared, [&](const auto& label) {
      const std::string* value = FindLabel(own, label.first);
      return value == nullptr || *value != label.second;
    });
  }
  return shared;
}

}  // namespace stowage::core
