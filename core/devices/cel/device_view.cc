#include "core/devices/cel/device_view.h"

#include <set>

#include "core/devices/cel/characters.h"
#include "core/devices/cel/version.h"
#include "core/devices/cel/wording.h"

namespace stowage::cel {
namespace {

Value ValueOfAttribute(const DeviceAttribute& attribute) {
  const std::string& text = attribute.value;
  switch (attribute.kind) {
    case DeviceAttribute::Kind::kInt:
      if (const std::optional<int64_t> number = ParseSigned(text)) return Value::Int(*number);
      return Value::Error("is no 64-bit integer");
    case DeviceAttribute::Kind::kBool:
      return text == "true" || text == "false" ? Value::Bool(text == "true") : Value::Error("is no bool");
    case DeviceAttribute::Kind::kVersion:
      return IsVersion(text) ? Value::Of(Kind::kVersion, text) : Value::Error("is no semantic version");
    case DeviceAttribute::Kind::kString:
      break;
  }
  return Value::String(text);
}

Value ValueOfCapacity(const std::string& name, Quantity amount) {
  // A Quantity that has saturated no longer says how large it was.
  if (amount.millis() == INT64_MAX || amount.millis() <= -INT64_MAX) {
    return Value::Of(Kind::kOverLimit, "the capacity " + Ticked(name) + " is too large");
  }
  return Value::Of(Kind::kQuantity, std::to_string(amount.millis()) + "m");
}

}  // namespace

absl::Status DeviceView::Validate() const {
  for (const auto& [name, attribute] : device_.attributes) {
    if (attribute.kind == DeviceAttribute::Kind::kString) continue;
    if (const Value value = ValueOfAttribute(attribute); value.Failed()) {
      return Invalid("the attribute " + Ticked(name) + " " + value.text);
    }
  }
  return absl::OkStatus();
}

Value DeviceView::Field(std::string_view name) const {
  if (name == "driver") return Value::String(std::string(driver_));
  if (name == "allowMultipleAllocations") return Value::Bool(device_.allow_multiple_allocations);
  return {.kind = Kind::kDomains, .table = name == "capacity" ? Table::kCapacity : Table::kAttributes};
}

std::optional<Value> DeviceView::FindSpelled(Table table, const std::string& name) const {
  if (table == Table::kCapacity) {
    const auto found = device_.capacity.find(name);
    if (found != device_.capacity.end()) return ValueOfCapacity(name, found->second.value);
  } else {
    const auto found = device_.attributes.find(name);
    if (found != device_.attributes.end()) return ValueOfAttribute(found->second);
  }
  return std::nullopt;
}

std::optional<Value> DeviceView::Find(const Value& map, const std::string& key) const {
  if (map.kind == Kind::kDomains) return Value{.kind = Kind::kMap, .table = map.table, .text = key};
  // A domain ends at the first slash.
  if (map.text.find('/') != std::string::npos) return std::nullopt;
  if (std::optional<Value> found = FindSpelled(map.table, map.text + "/" + key)) return found;
  if (map.text != driver_ || key.find('/') != std::string::npos) return std::nullopt;
  return FindSpelled(map.table, key);
}

std::vector<Value> DeviceView::Keys(const Value& map) const {
  std::set<std::string_view> keys;
  const auto add = [&](std::string_view name) {
    const size_t slash = name.find('/');
    const bool bare = slash == std::string_view::npos;
    const std::string_view domain = bare ? driver_ : name.substr(0, slash);
    if (map.kind == Kind::kDomains) {
      keys.insert(domain);
    } else if (domain == map.text) {
      keys.insert(bare ? name : name.substr(slash + 1));
    }
  };
  if (map.table == Table::kCapacity) {
    for (const auto& entry : device_.capacity) add(entry.first);
  } else {
    for (const auto& entry : device_.attributes) add(entry.first);
  }
  std::vector<Value> values;
  values.reserve(keys.size());
  for (const std::string_view key : keys) values.push_back(Value::String(std::string(key)));
  return values;
}

}  // namespace stowage::cel
