// Which demands each pod brings, given what is allocated and which pods share a claim.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/devices/demand.h"

namespace stowage::devices {

// Begins the names of the resources, labels and volumes that stand for devices. Kubernetes allows no such name.
inline constexpr std::string_view kStandInPrefix = "devices#";

struct Claimant {
  struct Need {
    Demand demand;
    std::set<std::string> met;  // the running pods, by name, whose devices for it are allocated
  };

  size_t set = 0;  // in the new list
  std::vector<Need> needs;
};

struct Claimants {
  std::vector<Claimant> all;
  bool exact = true;  // no pods are tied to one node that Kubernetes might part
};

// Takes the claims out of the problem's pod sets, which are split where their pods come to differ:
//   - A pod whose claim is allocated is pinned to that node, unless it runs and is the claim's only user.
//   - Of the pods that share a claim which is not, one brings the demand, and the others need it on their node.
// `resources` are the extended ones that devices may stand behind.
Claimants TakeClaims(const std::set<std::string>& resources, Problem& problem);

// One for each of those resources that it asks for.
std::vector<Demand> DemandsOfResources(const std::set<std::string>& resources, const PodSpec& spec);

}  // namespace stowage::devices
