// What ties the pods of a composite together: its groups, and the topologies of its parts.
#pragma once

#include "kube/manifests/composite.h"

namespace stowage::manifests {

// The pods of one copy of a part, such as one Job of a JobSet.
struct PartCopy {
  const Composite* composite = nullptr;
  const Part* part = nullptr;
  int index = 0;
  Workload workload;
  std::vector<size_t> shapes;  // of its listed pods, but for those of a listed child
  bool has_child = false;      // a listed Job or composite adds its pods
  bool finished = false;       // that Job has
  std::string exclusive_key;   // the value of its composite's exclusive_label
  Group gang;
  std::string pod_set_key;  // if set, pod affinity holds its part's pod_set_topology, as the gang is wider

  // Gives a pod of this copy, listed or new, its group and the rules that its operator adds.
  void Enrol(PodSpec& spec) const;
};

// Takes all the copies of one composite, once their listed pods and children are known. Labels them too.
void FormGangs(const std::vector<std::vector<PartCopy*>>& by_part);

}  // namespace stowage::manifests
