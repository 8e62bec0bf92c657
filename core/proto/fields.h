// Pairs each member of the model with its field in the stowage.v1 messages. Every reader and writer, of protobuf, JSON
// and YAML alike, walks these tables, so a new member needs one line in a table and one in the .proto file.
#pragma once

#include <array>
#include <tuple>
#include <type_traits>
#include <utility>

namespace stowage::proto {

inline constexpr int kFormatVersion = 1;

template <typename Struct, typename Member>
struct Field {
  const char* name;
  Member Struct::*member;
};
template <typename Struct, typename Member>
Field(const char*, Member Struct::*) -> Field<Struct, Member>;

// A tuple of Field for each struct, in the order that documents show them.
template <typename Struct>
inline constexpr std::nullptr_t kFields = nullptr;

// An array of Name for each enumeration.
template <typename Enum>
inline constexpr std::nullptr_t kNames = nullptr;

template <typename Enum>
struct Name {
  Enum value;
  const char* name;
};
template <typename Enum>
Name(Enum, const char*) -> Name<Enum>;

template <typename T>
concept Described = !std::is_null_pointer_v<decltype(kFields<std::remove_const_t<T>>)>;

// Calls visit(name, member) for each member.
template <Described Struct, typename Visitor>
void ForEachField(Struct& value, Visitor visit) {
  std::apply([&](const auto&... field) { (visit(field.name, value.*field.member), ...); },
             kFields<std::remove_const_t<Struct>>);
}

// Empty for a value that is no enumerator.
template <typename Enum>
constexpr const char* NameOf(Enum value) {
  for (const Name<Enum>& each : kNames<Enum>) {
    if (each.value == value) return each.name;
  }
  return "";
}

}  // namespace stowage::proto
