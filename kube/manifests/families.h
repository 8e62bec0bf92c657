// Composites as plain workloads, with the listed objects and pods that their operators have made already.
#pragma once

#include "kube/manifests/autoscalers.h"
#include "kube/manifests/census.h"
#include "kube/manifests/composite.h"
#include "kube/manifests/gangs.h"

namespace stowage::manifests {

class Families {
 public:
  // A composite that is past a limit goes to `clashes`.
  Families(const Objects& objects, const std::vector<Composite>& composites, const Census& census, const Scales& scales,
           Warnings& warnings, std::vector<Fault>& clashes);

  const std::deque<PartCopy>& copies() const { return copies_; }
  // Whether a listed composite counts the workload's pods, as a Rollout does its ReplicaSets'.
  bool SpeaksFor(const Workload& workload) const { return spoken_for_.contains(&workload); }
  // For a listed pod's shape, a copy's template or that of a Job that stands for one. Null for any other.
  const PartCopy* CopyOf(const PodTemplate& pod) const;

 private:
  struct Family {
    const Composite* composite = nullptr;
    std::vector<std::vector<PartCopy*>> by_part;
  };

  bool Expand(const Composite& composite, const Scales& scales, Warnings& warnings);
  void Index(Family& family);
  Family* Named(const std::string& namespace_name, const Owner& owner) const;
  Family* Marking(const PodTemplate& pod) const;
  Family* OfStray(const PodTemplate& pod) const;
  static PartCopy* CopyFor(const Family& family, const PodTemplate& pod);
  void AdoptWorkload(const Workload& child);
  void AdoptComposite(const Family& child);
  void AdoptShape(size_t shape, const Census& census);
  static void RetireFinished(const Family& family);

  const Objects& objects_;
  std::deque<PartCopy> copies_;
  std::deque<Family> families_;
  std::unordered_multimap<std::string, Family*> by_key_;                                      // WorkloadKey
  std::unordered_map<std::string, std::vector<Family*>> by_identity_;                         // "namespace/key=value"
  std::unordered_map<std::string, std::vector<std::pair<Family*, Requirements>>> selectors_;  // by namespace
  std::unordered_map<std::string, Family*> recurring_;                                        // by "namespace/name"
  std::unordered_map<const Workload*, Family*> spoken_for_;
  std::unordered_map<const PodTemplate*, PartCopy*> members_;
};

}  // namespace stowage::manifests
