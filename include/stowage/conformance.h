// Checks that a CloudProvider keeps the promises of cloud_provider.h. It needs no test framework. Link
// stowage::conformance.
//
//   MyTestCloud cloud;
//   ConformanceRig rig{.make_provider = [&](const std::string& cluster) { return MakeMyProvider(cloud, cluster); }};
//   for (const ConformanceFailure& failure : CheckConformance(rig)) std::cerr << failure.check << failure.message;
//
// It launches and terminates about ten of the cheapest on-demand machines, so a real cloud will charge for it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "stowage/cloud_provider.h"

namespace stowage {

// Its functions are only called from the thread that calls CheckConformance.
struct ConformanceRig {
  // A new provider for the named cluster, or null on failure. All of them must share one cloud account, which has no
  // machines of clusters named "conformance" and "conformance-other", and sells two on-demand types in one region.
  std::function<std::shared_ptr<CloudProvider>(const std::string& cluster)> make_provider;
  std::vector<NodeClass> node_classes;
  // Lets time pass while a change shows; by default, sleeps for a second. A check gives up after `max_waits` calls.
  std::function<void()> wait;
  int max_waits = 300;

  // Optional: without one, the checks that need it do not run.
  // Makes launches of this offering fail for lack of capacity, or succeed again.
  std::function<void(const Offering& offering, bool sold_out)> set_sold_out;
  // Makes the cloud take this spot machine back.
  std::function<void(const Machine& machine)> reclaim;
  // The labels that this machine's node registers with.
  std::function<Labels(const Machine& machine)> labels_of;
};

struct ConformanceFailure {
  std::string check;
  std::string message;
};

// Empty if the provider conforms. Terminates what it launched.
std::vector<ConformanceFailure> CheckConformance(const ConformanceRig& rig);

}  // namespace stowage
