// Checks that a struct, its table of fields and its message agree.
#pragma once

#include <google/protobuf/descriptor.h>

#include <map>
#include <set>

#include "core/proto/problem_fields.h"
#include "stowage/catalog.h"
#include "test/support/catch.h"

namespace stowage::proto {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

struct Anything {
  template <typename T>
  operator T() const {  // NOLINT(google-explicit-constructor)
    return T();
  }
};

// How many members the compiler sees in the struct, whatever its table says.
template <typename Struct, typename... Members>
constexpr int CountMembers() {
  if constexpr (requires { Struct{Members()..., {}}; }) {
    return CountMembers<Struct, Members..., Anything>();
  } else {
    return sizeof...(Members);
  }
}

// The compiler spells an enumerator by its name, and any other value as a number.
template <auto kValue>
constexpr bool IsEnumerator() {
  const std::string_view signature = __PRETTY_FUNCTION__;
  return signature.find("::k", signature.find("kValue =")) != std::string_view::npos;
}

// How many members of a struct have no field on purpose.
template <typename Struct>
inline constexpr int kMembersLeftOut = 0;

// Walks a type of the model beside the field that holds it.
struct Audit {
  template <typename T>
  static void Check(const T* /*type*/, const FieldDescriptor* field) {
    if constexpr (Described<T>) {
      CheckStruct<T>(field->message_type());
    } else if constexpr (std::is_enum_v<T>) {
      CHECK(field->enum_type()->value_count() == std::ssize(kNames<T>));
      CHECK_FALSE(IsEnumerator<static_cast<T>(kNames<T>.size())>());
      CHECK(IsEnumerator<static_cast<T>(kNames<T>.size() - 1)>());
    }
  }
  template <typename T>
  static void Check(const std::optional<T>* /*type*/, const FieldDescriptor* field) {
    CHECK(field->has_presence());
    Check(static_cast<const T*>(nullptr), field);
  }
  template <Described T>
  static void Check(const std::vector<T>* /*type*/, const FieldDescriptor* field) {
    CheckStruct<T>((field->is_repeated() ? field : field->message_type()->field(0))->message_type());
  }
  template <Described T>
  static void Check(const std::map<std::string, T>* /*type*/, const FieldDescriptor* field) {
    CheckStruct<T>(field->message_type()->map_value()->message_type());
  }
  static void Check(const std::shared_ptr<const Catalog>* /*type*/, const FieldDescriptor* field) {
    CheckStruct<Inventory>(field->message_type());
  }

  template <typename Struct>
  static void CheckStruct(const Descriptor* message) {
    INFO("Each member needs a line in a *_fields.h and a field in " << message->full_name());
    std::set<const void*> members;
    std::set<std::string> names = {"format_version"};
    const Struct value;
    ForEachField(value, [&](const char* name, const auto& member) {
      INFO(name);
      members.insert(&member);
      names.insert(name);
      REQUIRE(message->FindFieldByName(name) != nullptr);
      Check(&member, message->FindFieldByName(name));
    });
    CHECK(std::ssize(members) + kMembersLeftOut<Struct> == CountMembers<Struct>());
    for (int i = 0; i < message->field_count(); ++i) CHECK(names.contains(std::string(message->field(i)->name())));
  }
};

}  // namespace stowage::proto
