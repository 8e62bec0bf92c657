// The conditions in an object's status. docs/monitoring.md describes each.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/document/document.h"
#include "support/text/json.h"

namespace stowage::controller {

struct Condition {
  std::string type;
  std::optional<bool> holds;  // missing is Unknown
  std::string reason;
  std::string message;
  std::string since;  // its lastTransitionTime

  bool operator==(const Condition&) const = default;
};
using Conditions = std::vector<Condition>;

Conditions ReadConditions(document::Value object);
// Null if there is none.
const Condition* FindCondition(const Conditions& conditions, std::string_view type);
// The stored one, for a condition that this leader has yet to judge. Unknown if there is none.
Condition AsStored(const Conditions& stored, const std::string& type, const std::string& awaited);
// As they are to be stored: each keeps the time of its stored twin while its status does, and long messages are cut.
Conditions Dated(Conditions wanted, const Conditions& stored, absl::Time now);
// A claim has no `generation` to give, as every write of its status raises that.
text::Json ConditionsJson(const Conditions& conditions, std::optional<int64_t> generation = std::nullopt);

// "LAUNCH_FAILED" becomes "LaunchFailed", as Kubernetes spells reasons.
std::string InCamelCase(std::string_view code);

}  // namespace stowage::controller
