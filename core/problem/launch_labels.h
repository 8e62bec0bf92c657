// The labels that a launch's offerings give its node.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "stowage/catalog.h"

namespace stowage::core {

// Whether Kubernetes takes it. A catalog may hold any text, and one bad label would keep a node from registering.
inline bool IsWellFormedLabel(std::string_view key, std::string_view value) {
  const auto is_word = [](std::string_view text, size_t longest, std::string_view letters, std::string_view marks) {
    const auto is_among = [](std::string_view set, char each) { return set.find(each) != std::string_view::npos; };
    return !text.empty() && text.size() <= longest && is_among(letters, text.front()) &&
           is_among(letters, text.back()) &&
           std::ranges::all_of(text, [&](char each) { return is_among(letters, each) || is_among(marks, each); });
  };
  constexpr std::string_view kLetters = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (const size_t slash = key.find('/'); slash != std::string_view::npos) {
    if (!is_word(key.substr(0, slash), 253, kLetters.substr(0, kLetters.find('A')), "-.")) return false;
    key.remove_prefix(slash + 1);
  }
  return is_word(key, 63, kLetters, "-_.") && (value.empty() || is_word(value, 63, kLetters, "-_."));
}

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
