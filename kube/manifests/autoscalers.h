// How many replicas each workload has once its autoscaler has had its say.
#pragma once

#include "kube/manifests/composite.h"

namespace stowage::manifests {

class Scales {
 public:
  Scales(const Objects& objects, const std::vector<Composite>& composites, bool at_maximum, Warnings& warnings);

  int ReplicasOf(const Workload& workload) const {
    const auto found = scaled_.find(&workload);
    return found == scaled_.end() ? workload.replicas : found->second;
  }
  // Missing if no autoscaler has a say.
  std::optional<int> ScaleOf(const Composite& composite) const {
    const auto found = scaled_composites_.find(&composite);
    return found == scaled_composites_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::unordered_map<const Composite*, int> scaled_composites_;
  std::unordered_map<const Workload*, int> scaled_;
};

}  // namespace stowage::manifests
