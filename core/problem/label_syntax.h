// The labels that Kubernetes takes. A catalog may hold any text, and one bad label would keep a node from registering.
#pragma once

#include <algorithm>
#include <string_view>

namespace stowage::core {

inline constexpr std::string_view kLabelLetters = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

// Made of `letters`, with `marks` only between them.
inline bool IsLabelWord(std::string_view text, size_t longest, std::string_view letters, std::string_view marks) {
  const auto is_among = [](std::string_view set, char each) { return set.find(each) != std::string_view::npos; };
  return !text.empty() && text.size() <= longest && is_among(letters, text.front()) && is_among(letters, text.back()) &&
         std::ranges::all_of(text, [&](char each) { return is_among(letters, each) || is_among(marks, each); });
}

inline bool IsLabelValue(std::string_view value) {
  return value.empty() || IsLabelWord(value, 63, kLabelLetters, "-_.");
}

inline bool IsLabelKey(std::string_view key) {
  if (const size_t slash = key.find('/'); slash != std::string_view::npos) {
    const std::string_view lower_case = kLabelLetters.substr(0, kLabelLetters.find('A'));
    if (!IsLabelWord(key.substr(0, slash), 253, lower_case, "-.")) return false;
    key.remove_prefix(slash + 1);
  }
  return !key.empty() && IsLabelValue(key);
}

inline bool IsWellFormedLabel(std::string_view key, std::string_view value) {
  return IsLabelKey(key) && IsLabelValue(value);
}

}  // namespace stowage::core
