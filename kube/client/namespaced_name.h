#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "support/text/strings.h"

namespace stowage::kube {

struct NamespacedName {
  std::string name_space;
  std::string name;

  // Nothing unless it is "namespace/name".
  static std::optional<NamespacedName> Parse(std::string_view key) {
    if (std::ranges::count(key, '/') != 1 || key.starts_with('/') || key.ends_with('/') || !text::MadeOf(key, "/-."))
      return std::nullopt;
    const size_t slash = key.find('/');
    return NamespacedName{std::string(key.substr(0, slash)), std::string(key.substr(slash + 1))};
  }
  std::string Key() const { return name_space + '/' + name; }
  // Of a ServiceAccount.
  std::string User() const { return "system:serviceaccount:" + name_space + ':' + name; }
};

}  // namespace stowage::kube
