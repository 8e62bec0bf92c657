// A problem and a plan written by hand.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/verify/check.h"
#include "test/support/builders.h"

namespace stowage::testing {

// Starts with the small catalog and one pool, "default", that allows all of the home region.
struct Scenario {
  Problem problem = SmallProblem();
  Plan plan;

  Scenario() { problem.pools = {Pool("default")}; }

  NodePool& pool() { return problem.pools.front(); }
  PodSpec& spec(int set = 0) { return problem.pods[set].spec; }
  PlannedNode& node(int index = 0) { return plan.nodes[index]; }

  // Pods are named without their namespace, unless it is not "default".
  static std::vector<std::string> Qualified(std::vector<std::string> pods) {
    for (std::string& pod : pods) {
      if (pod.find('/') == std::string::npos) pod.insert(0, "default/");
    }
    return pods;
  }
  Fallback Alternative(const std::string& type, const std::string& zone,
                       const std::string& capacity_type = kOnDemand) const {
    const Offering& offering = *problem.catalog->FindOffering(OfferingId(type, zone, capacity_type));
    return {offering.id, type, zone, capacity_type, offering.price_per_hour};
  }
  // Adds a new node, "new-0", "new-1", ..., at its list price.
  PlannedNode& Buy(const std::string& type, const std::string& zone, const std::vector<std::string>& pods,
                   const std::string& capacity_type = kOnDemand) {
    const Fallback offering = Alternative(type, zone, capacity_type);
    plan.nodes.push_back({.name = "new-" + std::to_string(plan.nodes.size()),
                          .pool = "default",
                          .offering_id = offering.offering_id,
                          .instance_type = type,
                          .zone = zone,
                          .capacity_type = capacity_type,
                          .price_per_hour = offering.price_per_hour,
                          .pods = Qualified(pods)});
    return plan.nodes.back();
  }
  Node& Run(const std::string& name, const std::string& type, const std::string& zone) {
    return problem.nodes.emplace_back(RunningNode(*problem.catalog, name, OfferingId(type, zone)));
  }
  void Assign(const std::string& node, const std::vector<std::string>& pods) {
    plan.existing_nodes.push_back({node, Qualified(pods)});
  }
  void Refuse(const std::string& pod) { plan.unschedulable.push_back({Qualified({pod})[0], "NOT_FOUND", "no room"}); }

  // The offerings are those of SmallInventory().
  template <typename Change>
  void EditOfferings(Change change) {
    Inventory inventory = SmallInventory();
    for (Offering& offering : inventory.offerings) change(offering);
    problem.catalog = CatalogOf(std::move(inventory));
  }

  // With its price set to the sum of its nodes'.
  Plan Summed() const {
    Plan summed = plan;
    for (const PlannedNode& each : plan.nodes) summed.price_per_hour += each.price_per_hour;
    return summed;
  }
  std::vector<Violation> Violations() const { return verify::CheckRules(problem, Summed()); }
  // The rules that are broken, in alphabetical order, or "valid".
  std::string Verdict() const {
    std::set<std::string> rules;
    for (const Violation& each : Violations()) rules.insert(each.rule);
    std::string text;
    for (const std::string& rule : rules) text.append(text.empty() ? "" : " ").append(rule);
    return text.empty() ? "valid" : text;
  }
};

}  // namespace stowage::testing
