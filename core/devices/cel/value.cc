#include "core/devices/cel/value.h"

#include "core/devices/cel/amount.h"
#include "core/devices/cel/version.h"

namespace stowage::cel {

Value Value::List(std::vector<Value> items) {
  return {.kind = Kind::kList, .items = std::make_shared<const std::vector<Value>>(std::move(items))};
}

std::string NameOf(Kind kind) {
  constexpr const char* kNames[] = {"bool", "int",  "string", "quantity", "semver", "any",
                                    "dyn",  "list", "map",    "map",      "device", "optional"};
  return kind < Kind::kError ? kNames[static_cast<int>(kind)] : "error";
}

Value Equal(const Value& left, const Value& right) {
  if (left.kind != right.kind) {
    const bool strict = (left.kind == Kind::kQuantity || left.kind == Kind::kVersion) && right.kind != Kind::kNone;
    if (strict) return Value::Error("`==` does not take (" + NameOf(left.kind) + ", " + NameOf(right.kind) + ")");
    return Value::Bool(false);
  }
  if (left.kind == Kind::kQuantity) return Value::Bool(CompareAmounts(left.text, right.text) == 0);
  if (left.kind == Kind::kVersion) return Value::Bool(CompareVersions(left.text, right.text) == 0);
  return Value::Bool(left.number == right.number && left.text == right.text);
}

int64_t WeightOf(const Value& value) {
  int64_t weight = static_cast<int64_t>(value.text.size() + 3) / 4;
  if (value.items) {
    for (const Value& item : *value.items) weight += 1 + WeightOf(item);
  }
  return weight;
}

}  // namespace stowage::cel
