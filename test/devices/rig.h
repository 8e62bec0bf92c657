// Small builders of devices and claims. Nodes of the pool `default` get devices by a rule, on the small catalog.
#pragma once

#include <algorithm>

#include "stowage/consolidate.h"
#include "test/support/builders.h"
#include "test/support/catch.h"

namespace stowage::testing {

inline constexpr char kDriver[] = "example.com";

inline Device Card(const std::string& name, const Labels& attributes = {}) {
  Device device{.name = name};
  for (const auto& [key, value] : attributes) device.attributes[key] = {value};
  return device;
}

inline std::vector<Device> Cards(int count) {
  std::vector<Device> cards;
  cards.reserve(count);
  for (int i = 0; i < count; ++i)
    cards.push_back(Card("card-" + std::to_string(i), {{"uuid", std::to_string(i)}, {"root", std::to_string(i / 2)}}));
  return cards;
}

inline Device SharedCard(const std::string& name, const std::string& memory) {
  return {.name = name, .capacity = {{"memory", {.value = Amount(memory)}}}, .allow_multiple_allocations = true};
}

// A card that is whole, or two halves.
inline DeviceSlice Halves(int cards) {
  DeviceSlice slice{.driver = kDriver};
  for (int i = 0; i < cards; ++i) {
    const std::string card = std::to_string(i);
    const Resources left = {{"left", Amount("1")}};
    const Resources right = {{"right", Amount("1")}};
    slice.counter_sets.push_back({card, left + right});
    for (const auto& [name, counters] : {std::pair{"whole", left + right}, {"left", left}, {"right", right}}) {
      slice.devices.push_back(Card(name + card, {{"size", counters == left + right ? "whole" : "half"}}));
      slice.devices.back().consumes = {{card, counters}};
    }
  }
  return slice;
}

inline DeviceChoice Any(int count = 1) { return {.device_class = "card", .count = count}; }
inline DeviceChoice Where(const std::string& attribute, const std::string& value, int count = 1) {
  DeviceChoice choice = Any(count);
  choice.selectors = {"device.attributes['example.com']." + attribute + " == '" + value + "'"};
  return choice;
}
inline DeviceChoice Memory(const std::string& amount) {
  return {.device_class = "card", .capacity = {{"memory", Amount(amount)}}};
}

inline DeviceClaim ClaimOf(std::vector<DeviceChoice> choices, std::vector<DeviceConstraint> constraints = {}) {
  return {.requests = {{"r", std::move(choices)}}, .constraints = std::move(constraints)};
}

inline Pods Claiming(const std::string& name, int replicas, const DeviceClaim& claim) {
  return Pods(name, replicas).Cpu("100m").Memory("100Mi").Edit([&](PodSpec& spec) { spec.device_claims = {claim}; });
}

inline DeviceRule On(const std::string& type, std::vector<Device> devices) {
  return {{.driver = kDriver, .devices = std::move(devices)}, {In(kInstanceTypeLabel, {type})}};
}

inline Problem DeviceProblem(std::vector<DeviceRule> rules, std::vector<PodSet> pods = {}) {
  Problem problem = SmallProblem();
  problem.pools = {Pool("default").OnDemand()};
  problem.pools[0].devices = std::move(rules);
  problem.pods = std::move(pods);
  problem.device_classes = {{"card", {"device.driver == 'example.com'"}}};
  return problem;
}

inline Node& AddNode(Problem& problem, const std::string& name, const std::string& type, std::vector<Device> devices) {
  Node& node = problem.nodes.emplace_back(RunningNode(*problem.catalog, name, OfferingId(type, "east-b")));
  node.devices = {{.driver = kDriver, .pool = name, .devices = std::move(devices)}};
  return node;
}

inline void Hold(Node& node, const std::string& claim, const std::string& pod, const std::string& device,
                 const Resources& consumed = {}) {
  node.allocations.push_back({"default/" + claim, "default/" + pod, {{kDriver, node.name, device, consumed}}});
}

inline Plan Planned(const Problem& problem) {
  absl::StatusOr<Plan> plan = Solve(problem, {.effort = Effort::kFast});
  REQUIRE(plan.status() == absl::OkStatus());
  for (const Violation& each : Verify(problem, *plan)) FAIL(each.message);
  return *std::move(plan);
}

using TypeCounts = std::map<std::string, int>;
inline TypeCounts TypesOf(const Plan& plan) {
  TypeCounts counts;
  for (const PlannedNode& node : plan.nodes) ++counts[node.instance_type];
  return counts;
}

}  // namespace stowage::testing
