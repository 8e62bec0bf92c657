// Gives every member of a problem or a plan a value, by walking the tables of fields.
#pragma once

#include <map>
#include <random>

#include "core/proto/plan_fields.h"
#include "core/proto/problem_fields.h"
#include "stowage/catalog.h"

namespace stowage::proto {

// Half of all values are zero or empty, which tells a field that is left out from one that has a default.
class Sampler {
 public:
  explicit Sampler(uint64_t seed) : random_(seed) {}

  template <typename T>
  T Make() {
    T value;
    Fill(value);
    return value;
  }

 private:
  int Below(size_t count) { return static_cast<int>(random_() % count); }
  template <typename T>
  T ZeroOrOneOf(std::initializer_list<T> choices) {
    return Below(2) == 0 ? T() : std::data(choices)[Below(choices.size())];
  }

  void Fill(bool& value) { value = Below(2) == 0; }
  void Fill(int& value) { value = ZeroOrOneOf({1, -7, 110, std::numeric_limits<int>::max()}); }
  void Fill(int64_t& value) { value = ZeroOrOneOf<int64_t>({1, std::numeric_limits<int64_t>::max()}); }
  void Fill(std::string& value) {
    value = ZeroOrOneOf<std::string>({"web", "no", "1e3", "a: b # \"c\" \\", "- x\n\t\x1b", "größe\u2028\U0001F600"});
  }
  void Fill(Money& value) { value = Money::Nanos(ZeroOrOneOf<int64_t>({1, 96'000'000, 999'999'999'999'999})); }
  void Fill(Quantity& value) {
    value = Quantity::Millis(ZeroOrOneOf<int64_t>({1, 2'048'000, 1'073'741'824'000, INT64_MAX}));
  }
  void Fill(absl::Duration& value) {
    value = ZeroOrOneOf({absl::Nanoseconds(1), absl::Hours(720) + absl::Milliseconds(5), absl::InfiniteDuration()});
  }
  void Fill(absl::Time& value) {
    value = ZeroOrOneOf({absl::FromUnixNanos(1'800'000'000'123'456'789), absl::InfinitePast(), absl::InfiniteFuture()});
  }
  template <typename Enum, typename = std::enable_if_t<std::is_enum_v<Enum>>>
  void Fill(Enum& value) {
    value = kNames<Enum>[Below(kNames<Enum>.size())].value;
  }
  template <typename T>
  void Fill(std::optional<T>& value) {
    value = Below(2) == 0 ? std::nullopt : std::optional(Make<T>());
  }
  template <typename T>
  void Fill(std::vector<T>& values) {
    values.resize(Below(3));
    for (T& value : values) Fill(value);
  }
  template <typename T, typename Order>
  void Fill(std::map<std::string, T, Order>& map) {
    for (const std::string& key : Make<std::vector<std::string>>()) Fill(map[key]);
  }
  void Fill(Resources& resources) {
    for (const std::string& name : Make<std::vector<std::string>>()) Fill(resources[name]);
  }
  template <Described Struct>
  void Fill(Struct& value) {
    ForEachField(value, [this](const char* /*name*/, auto& member) { this->Fill(member); });
  }
  // Null if the inventory that comes up is not a valid one.
  void Fill(std::shared_ptr<const Catalog>& catalog) {
    auto inventory = Make<Inventory>();
    for (Offering& offering : inventory.offerings) {
      if (!inventory.instance_types.empty()) offering.instance_type = inventory.instance_types.front().name;
    }
    catalog = Catalog::Create(std::move(inventory)).value_or(nullptr);
  }

  std::mt19937_64 random_;
};

}  // namespace stowage::proto
