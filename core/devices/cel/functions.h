// The functions and operators on scalars, as one table that the checker and the evaluator both read.
#pragma once

#include <span>
#include <string_view>

#include "core/devices/cel/value.h"

namespace stowage::cel {

struct Overload {
  enum class Style { kFunction, kMethod, kEither };

  std::string_view name;
  Style style;
  // A method's receiver is the first. kNone stands for no second.
  Kind first;
  Kind second;
  Kind result;
  Value (*call)(const Value& first, const Value& second);
};

// Empty for a name that is not in the table.
std::span<const Overload> OverloadsOf(std::string_view name);

// Calls the overload that takes these values, or gives an error. Value::None() stands for no second.
Value Dispatch(std::span<const Overload> overloads, const Value& first, const Value& second);

}  // namespace stowage::cel
