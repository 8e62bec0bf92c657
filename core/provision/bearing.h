// Which of a cluster's pods and node labels can bear on where some pending pods go.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/provision/pass.h"

namespace stowage::provision {

// What a set's running pods mean to the pending ones.
enum class Bearing : char {
  kLoad,      // they only take room
  kOnHost,    // their ports or volumes matter too, on a node that may take a pod
  kByDomain,  // a rule counts them, wherever they run
  kByHost,    // and that rule tells hosts apart
};

// Keeps views into the pass's snapshot.
struct Bearings {
  std::vector<const PodSet*> wanted;  // with the headroom
  int64_t pods = 0;                   // of those, to be placed
  std::vector<Bearing> of_set;        // by index in the snapshot
  // What tells nodes apart for the rules. Each node's name does if `keys` has one of its keys.
  std::set<std::string, std::less<>> keys = {kZoneLabel};
  bool reads_taints = false;
  bool shares_hosts = false;  // a rule may want several of the pods on one host
  bool counts_hosts = false;  // a rule reads how many hosts have how many pods
  // A set with no pod, whose rules read the labels that the whole cluster's do, so that fallbacks keep those.
  PodSet reader = {.name = "(topology keys)"};
};

Bearings BearingsOn(const ProvisionPass& pass, const std::set<std::string>& wanted);

}  // namespace stowage::provision
