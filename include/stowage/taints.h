// Taints and tolerations, with Kubernetes' meaning.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace stowage {

enum class TaintEffect { kNoSchedule, kPreferNoSchedule, kNoExecute };

struct Taint {
  std::string key;
  std::string value;
  TaintEffect effect = TaintEffect::kNoSchedule;

  bool operator==(const Taint&) const = default;
};

struct Toleration {
  std::string key;                    // empty: every key
  std::optional<std::string> value;   // missing: every value (`Exists`)
  std::optional<TaintEffect> effect;  // missing: every effect

  bool Covers(const Taint& taint) const {
    return (key.empty() || key == taint.key) && (!value || *value == taint.value) &&
           (!effect || *effect == taint.effect);
  }
  bool operator==(const Toleration&) const = default;
};

inline bool Tolerates(const std::vector<Toleration>& tolerations, const Taint& taint) {
  return std::any_of(tolerations.begin(), tolerations.end(),
                     [&](const Toleration& each) { return each.Covers(taint); });
}

}  // namespace stowage
