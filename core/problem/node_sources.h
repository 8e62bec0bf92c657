// Where new nodes come from, and which of those places might have one for a pod.
#pragma once

#include <memory>
#include <vector>

#include "core/problem/admission_index.h"
#include "core/problem/cluster.h"

namespace stowage::core {

// A pool with one choice of its own labels.
struct NodeSource {
  int pool = 0;
  Labels own_labels;
};

class NodeSources {
 public:
  // `cluster` outlives this.
  explicit NodeSources(const Cluster& cluster);
  NodeSources(const NodeSources&) = delete;
  NodeSources& operator=(const NodeSources&) = delete;

  // By pool, then in the order of Cluster::OwnLabelChoices.
  const std::vector<NodeSource>& all() const { return sources_; }
  // No other source has a node that admits the pod, whether in stock or not. Some of these may have none either.
  std::vector<int> MayAdmit(const PodSpec& spec) { return index_.Admitting(spec); }

 private:
  void ListValues(int source, const std::string& key, AdmissionIndex::Values& values);

  const Cluster& cluster_;
  std::vector<NodeSource> sources_;
  std::vector<Labels> shared_labels_;  // by source, once asked for
  AdmissionIndex index_;
};

}  // namespace stowage::core
