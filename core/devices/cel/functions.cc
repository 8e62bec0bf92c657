#include "core/devices/cel/functions.h"

#include <algorithm>

#include "core/devices/cel/amount.h"
#include "core/devices/cel/characters.h"
#include "core/devices/cel/limits.h"
#include "core/devices/cel/version.h"
#include "core/devices/cel/wording.h"
#include "stowage/internal/numbers.h"

namespace stowage::cel {
namespace {
namespace builtin {

using Arg = const Value&;
using internal::Wide;

Value Narrowed(Wide number) {
  if (number < INT64_MIN || number > INT64_MAX) return Value::Error("integer overflow");
  return Value::Int(static_cast<int64_t>(number));
}

Value Not(Arg a, Arg) { return Value::Bool(a.Is(false)); }
Value Negate(Arg a, Arg) { return Narrowed(-Wide{a.number}); }
Value Add(Arg a, Arg b) { return Narrowed(Wide{a.number} + b.number); }
Value Subtract(Arg a, Arg b) { return Narrowed(Wide{a.number} - b.number); }
Value Multiply(Arg a, Arg b) { return Narrowed(Wide{a.number} * b.number); }

Value Divide(Arg a, Arg b) {
  return b.number == 0 ? Value::Error("division by zero") : Narrowed(Wide{a.number} / b.number);
}

// It fails wherever the quotient does.
Value Remainder(Arg a, Arg b) {
  const Value quotient = Divide(a, b);
  return quotient.Failed() ? quotient : Value::Int(a.number % b.number);
}

int Order(Arg a, Arg b) {
  if (a.kind == Kind::kQuantity) return CompareAmounts(a.text, b.text);
  if (a.kind == Kind::kVersion) return CompareVersions(a.text, b.text);
  if (a.kind == Kind::kString) return a.text.compare(b.text);
  if (a.number == b.number) return 0;
  return a.number < b.number ? -1 : 1;
}

Value Less(Arg a, Arg b) { return Value::Bool(Order(a, b) < 0); }
Value AtMost(Arg a, Arg b) { return Value::Bool(Order(a, b) <= 0); }
Value Greater(Arg a, Arg b) { return Value::Bool(Order(a, b) > 0); }
Value AtLeast(Arg a, Arg b) { return Value::Bool(Order(a, b) >= 0); }
Value CompareTo(Arg a, Arg b) { return Value::Int(Order(a, b)); }

Value Concatenate(Arg a, Arg b) { return Value::String(a.text + b.text); }
Value Contains(Arg a, Arg b) { return Value::Bool(a.text.find(b.text) != std::string::npos); }
Value StartsWith(Arg a, Arg b) { return Value::Bool(a.text.starts_with(b.text)); }
Value EndsWith(Arg a, Arg b) { return Value::Bool(a.text.ends_with(b.text)); }

Value Size(Arg a, Arg) {
  int64_t characters = 0;
  for (std::string_view rest = a.text; !rest.empty(); TakeCharacter(rest)) ++characters;
  return Value::Int(characters);
}

Value FlipCase(std::string text, char first, char last) {
  for (char& each : text) {
    if (each >= first && each <= last) each ^= 0x20;
  }
  return Value::String(std::move(text));
}

Value LowerAscii(Arg a, Arg) { return FlipCase(a.text, 'A', 'Z'); }
Value UpperAscii(Arg a, Arg) { return FlipCase(a.text, 'a', 'z'); }

Value Same(Arg a, Arg) { return a; }
Value SpellBool(Arg a, Arg) { return Value::String(a.Is(true) ? "true" : "false"); }
Value SpellInt(Arg a, Arg) { return Value::String(std::to_string(a.number)); }

Value ToInt(Arg a, Arg) {
  const std::optional<int64_t> number = ParseSigned(a.text);
  return number ? Value::Int(*number) : Value::Error(Ticked(a.text) + " is no 64-bit integer");
}

Value ToQuantity(Arg a, Arg) {
  const AmountSyntax syntax = SyntaxOfAmount(a.text);
  if (syntax == AmountSyntax::kValid) return Value::Of(Kind::kQuantity, a.text);
  if (syntax == AmountSyntax::kInvalid) return Value::Error(Ticked(a.text) + " is no quantity");
  return Value::Of(Kind::kOverLimit,
                   "the exponent of " + Ticked(a.text) + " is beyond " + std::to_string(kMaxExponent));
}

Value ToVersion(Arg a, Arg normalize) {
  std::string text = normalize.Is(true) ? NormalizeVersion(a.text) : a.text;
  if (!IsVersion(text)) return Value::Error(Ticked(a.text) + " is no semantic version");
  return Value::Of(Kind::kVersion, std::move(text));
}

Value Succeeded(Arg result) { return result.Fatal() ? result : Value::Bool(!result.Failed()); }
Value IsQuantity(Arg a, Arg b) { return Succeeded(ToQuantity(a, b)); }
Value IsSemver(Arg a, Arg b) { return Succeeded(ToVersion(a, b)); }

Value Sign(Arg a, Arg) { return Value::Int(CompareAmounts(a.text, "0")); }
// A number of 2^63 or more wraps, as in Kubernetes.
Value Major(Arg a, Arg) { return Value::Int(static_cast<int64_t>(VersionNumber(a.text, 0))); }
Value Minor(Arg a, Arg) { return Value::Int(static_cast<int64_t>(VersionNumber(a.text, 1))); }
Value Patch(Arg a, Arg) { return Value::Int(static_cast<int64_t>(VersionNumber(a.text, 2))); }

using enum Kind;
using enum Overload::Style;

// The rows of one name are neighbours.
constexpr Overload kOverloads[] = {
    {"!", kFunction, kBool, kNone, kBool, Not},
    {"+", kFunction, kInt, kInt, kInt, Add},
    {"+", kFunction, kString, kString, kString, Concatenate},
    {"-", kFunction, kInt, kNone, kInt, Negate},
    {"-", kFunction, kInt, kInt, kInt, Subtract},
    {"*", kFunction, kInt, kInt, kInt, Multiply},
    {"/", kFunction, kInt, kInt, kInt, Divide},
    {"%", kFunction, kInt, kInt, kInt, Remainder},
    {"<", kFunction, kBool, kBool, kBool, Less},
    {"<", kFunction, kInt, kInt, kBool, Less},
    {"<", kFunction, kString, kString, kBool, Less},
    {"<=", kFunction, kBool, kBool, kBool, AtMost},
    {"<=", kFunction, kInt, kInt, kBool, AtMost},
    {"<=", kFunction, kString, kString, kBool, AtMost},
    {">", kFunction, kBool, kBool, kBool, Greater},
    {">", kFunction, kInt, kInt, kBool, Greater},
    {">", kFunction, kString, kString, kBool, Greater},
    {">=", kFunction, kBool, kBool, kBool, AtLeast},
    {">=", kFunction, kInt, kInt, kBool, AtLeast},
    {">=", kFunction, kString, kString, kBool, AtLeast},
    {"size", kEither, kString, kNone, kInt, Size},
    {"contains", kMethod, kString, kString, kBool, Contains},
    {"startsWith", kMethod, kString, kString, kBool, StartsWith},
    {"endsWith", kMethod, kString, kString, kBool, EndsWith},
    {"lowerAscii", kMethod, kString, kNone, kString, LowerAscii},
    {"upperAscii", kMethod, kString, kNone, kString, UpperAscii},
    {"int", kFunction, kInt, kNone, kInt, Same},
    {"int", kFunction, kString, kNone, kInt, ToInt},
    {"string", kFunction, kString, kNone, kString, Same},
    {"string", kFunction, kBool, kNone, kString, SpellBool},
    {"string", kFunction, kInt, kNone, kString, SpellInt},
    {"quantity", kFunction, kString, kNone, kQuantity, ToQuantity},
    {"isQuantity", kFunction, kString, kNone, kBool, IsQuantity},
    {"sign", kFunction, kQuantity, kNone, kInt, Sign},
    {"semver", kFunction, kString, kNone, kVersion, ToVersion},
    {"semver", kFunction, kString, kBool, kVersion, ToVersion},
    {"isSemver", kFunction, kString, kNone, kBool, IsSemver},
    {"isSemver", kFunction, kString, kBool, kBool, IsSemver},
    {"major", kMethod, kVersion, kNone, kInt, Major},
    {"minor", kMethod, kVersion, kNone, kInt, Minor},
    {"patch", kMethod, kVersion, kNone, kInt, Patch},
    {"compareTo", kMethod, kQuantity, kQuantity, kInt, CompareTo},
    {"compareTo", kMethod, kVersion, kVersion, kInt, CompareTo},
    {"isLessThan", kMethod, kQuantity, kQuantity, kBool, Less},
    {"isLessThan", kMethod, kVersion, kVersion, kBool, Less},
    {"isGreaterThan", kMethod, kQuantity, kQuantity, kBool, Greater},
    {"isGreaterThan", kMethod, kVersion, kVersion, kBool, Greater},
};

}  // namespace builtin
}  // namespace

std::span<const Overload> OverloadsOf(std::string_view name) {
  const auto named = [name](const Overload& each) { return each.name == name; };
  const Overload* first = std::find_if(std::begin(builtin::kOverloads), std::end(builtin::kOverloads), named);
  return {first, std::find_if_not(first, std::end(builtin::kOverloads), named)};
}

Value Dispatch(std::span<const Overload> overloads, const Value& first, const Value& second) {
  for (const Overload& each : overloads) {
    if (each.first == first.kind && each.second == second.kind) return each.call(first, second);
  }
  const std::string types = NameOf(first.kind) + (second.kind == Kind::kNone ? "" : ", " + NameOf(second.kind));
  return Value::Error(Ticked(overloads.front().name) + " does not take (" + types + ")");
}

}  // namespace stowage::cel
