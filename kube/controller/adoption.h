// Takes over the nodes that users hand to the controller.
#pragma once

#include <map>

#include "kube/controller/mirror.h"
#include "stowage/cloud_provider.h"

namespace stowage::controller {

class Adopter {
 public:
  struct Outcome {
    std::vector<Claim> claims;  // to be stored
    std::vector<Notice> notices;
  };

  // Looks at the unclaimed nodes that have kAdoptAnnotation, each once a minute at most.
  Outcome Review(const Mirror& mirror, const std::map<std::string, std::string>& claims_of_nodes, CloudProvider& cloud,
                 absl::Time now);

 private:
  std::map<std::string, absl::Time> tried_;  // by node and pool
};

}  // namespace stowage::controller
