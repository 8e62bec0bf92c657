// What an expression evaluates to. A failure is a value too, as && and || can absorb one.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace stowage::cel {

enum class Kind {
  kBool,
  kInt,
  kString,
  kQuantity,
  kVersion,
  // Only the checker has these two: an attribute, and arithmetic on attributes alone. A selector may end in the first.
  kAny,
  kDyn,

  kList,
  kMap,      // the attributes or capacities of one domain
  kDomains,  // device.attributes or device.capacity
  kDevice,
  kNone,  // an empty optional

  kError,
  // Nothing absorbs these two.
  kAbort,
  kOverLimit,
};

// The part of a device that a map shows.
enum class Table { kAttributes, kCapacity };

struct Value {
  static Value Bool(bool truth) { return {.kind = Kind::kBool, .number = truth ? 1 : 0}; }
  static Value Int(int64_t number) { return {.kind = Kind::kInt, .number = number}; }
  static Value Of(Kind kind, std::string text) { return {.kind = kind, .text = std::move(text)}; }
  static Value String(std::string text) { return Of(Kind::kString, std::move(text)); }
  static Value Error(std::string phrase) { return Of(Kind::kError, std::move(phrase)); }
  static Value None() { return {.kind = Kind::kNone, .optional = true}; }
  static Value List(std::vector<Value> items);

  bool Failed() const { return kind >= Kind::kError; }
  bool Fatal() const { return kind >= Kind::kAbort; }
  bool Is(bool truth) const { return kind == Kind::kBool && (number != 0) == truth; }

  Kind kind = Kind::kBool;
  bool optional = false;  // optionals do not nest, so a flag wraps a value in one
  Table table = Table::kAttributes;
  int64_t number = 0;
  // A string, the valid spelling of a quantity or version, a map's domain, or a failure's phrase.
  std::string text{};
  std::shared_ptr<const std::vector<Value>> items{};
};

// As CEL names the type.
std::string NameOf(Kind kind);

// Of scalars and their optionals. An error if a quantity or a version is on the left of another type.
Value Equal(const Value& left, const Value& right);

// The cost of reading all of it.
int64_t WeightOf(const Value& value);

}  // namespace stowage::cel
