// What the checker knows of a value. Containers hold only scalars, so a type is two words and no tree.
#pragma once

#include <optional>
#include <string>

#include "core/devices/cel/value.h"

namespace stowage::cel {

struct Type {
  Kind kind = Kind::kBool;
  Kind element = Kind::kNone;  // of a list, of a map, or of each map in kDomains
  bool optional = false;

  // Unknown until a device is given, but always a scalar.
  bool Dynamic() const { return !optional && (kind == Kind::kAny || kind == Kind::kDyn); }
  bool Scalar() const { return !optional && kind <= Kind::kDyn; }
  bool Container() const { return !optional && (kind == Kind::kList || kind == Kind::kMap || kind == Kind::kDomains); }
  bool MayBe(Kind scalar) const { return Dynamic() || (!optional && kind == scalar); }

  Type Unwrapped() const { return {kind, element, false}; }
  // What iteration yields, and `in` looks for.
  Type Member() const { return {kind == Kind::kList ? element : Kind::kString}; }

  bool operator==(const Type&) const = default;
};

inline std::string NameOf(Type type) {
  if (type.optional) return "optional(" + NameOf(type.Unwrapped()) + ")";
  if (type.kind == Kind::kDomains) return "map(" + NameOf(Type{Kind::kMap, type.element}) + ")";
  return NameOf(type.kind) + (type.Container() ? "(" + NameOf(type.element) + ")" : "");
}

// The type of what may be either of two of the same shape. Of two dynamic types CEL takes the later.
inline std::optional<Type> CommonType(Type earlier, Type later) {
  if (earlier.optional != later.optional) return std::nullopt;
  if (earlier == later) return earlier;
  const auto scalar_of = [](Type type) { return Type{type.Unwrapped().Scalar() ? type.kind : type.element}; };
  const bool scalars = earlier.Unwrapped().Scalar() && later.Unwrapped().Scalar();
  if (!scalars && earlier.kind != later.kind) return std::nullopt;
  if (scalar_of(later).Dynamic()) return later;
  if (scalar_of(earlier).Dynamic()) return earlier;
  return std::nullopt;
}

}  // namespace stowage::cel
