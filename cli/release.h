// Takes the controller's marks off a cluster, and leaves every machine and pod running.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "kube/client/api.h"
#include "kube/controller/claim_object.h"
#include "kube/controller/facts.h"

namespace stowage::cli::release {

// On each node that was given `karpenter.sh/do-not-disrupt` as it was released.
inline constexpr char kReleasedLabel[] = "stowage.dev/released";

struct HeldNode {
  std::string name;
  controller::NodeFacts facts;
  bool bought = false;  // it has or had a claim
  bool doomed = false;  // its machine has been told to end
};

struct HeldMachine {
  std::string claim;
  std::string node;  // empty if it has none, or will have none
  std::string id;    // empty if its launch had no answer
  Offering offering;
  bool doomed = false;
};

// All that the controller has left in a cluster.
struct Holdings {
  std::vector<HeldNode> nodes;  // those that need a change
  std::map<std::string, controller::PodFacts> costed_pods;
  std::vector<controller::ClaimObject> claims;
  std::vector<HeldMachine> machines;
  std::vector<std::string> obstacles;        // what the user must see to first, or pods would be lost
  std::vector<std::string> controller_pods;  // that are not on their way out
};

// Only lists.
absl::StatusOr<Holdings> FindHoldings(kube::Api& api);

// Claims go last, and only if all else has worked, so that another run finds what is left. Nothing is changed once
// `alone` is false.
absl::Status Release(kube::Api& api, const Holdings& holdings, const std::function<bool()>& alone);

}  // namespace stowage::cli::release
