// Which listed pods belong to which workload.
#pragma once

#include "kube/manifests/objects.h"

namespace stowage::manifests {

// Works on shapes, not pods, and indexes them by label, so that thousands of workloads never meet every pod.
class Census {
 public:
  explicit Census(const Objects& objects);

  // The shapes of the workload's unfinished pods, in order.
  std::vector<size_t> ShapesOf(const Workload& workload) const;
  int PodsOf(size_t shape) const { return counts_[shape]; }
  // The owner that users know the pod by: a Deployment rather than its ReplicaSet.
  Owner TopOwner(const PodTemplate& pod) const;
  // Whether the workload's Deployment is listed too, and so speaks for it.
  bool IsSpokenFor(const Workload& workload) const;
  // Its top owner, if that is a listed workload.
  const Workload* ListedOwner(const PodTemplate& pod) const;

 private:
  std::vector<size_t> Candidates(const std::string& namespace_name, const Requirements& selector) const;

  const Objects& objects_;
  std::vector<int> counts_;
  std::unordered_map<const Workload*, std::vector<size_t>> owned_;
  // Shapes with no listed owner, by "namespace" and by "namespace/key=value".
  std::unordered_map<std::string, std::vector<size_t>> strays_;
};

}  // namespace stowage::manifests
