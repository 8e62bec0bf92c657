// Finds the nodes that admit a pod. Each requirement is judged once for each value of its label, so that thousands of
// selectors and thousands of nodes never meet pairwise.
#pragma once

#include <boost/dynamic_bitset.hpp>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/problem/signature.h"
#include "stowage/pod.h"

namespace stowage::core {

// It agrees with Admits. A node may also stand for several, and have several values of a label. It then meets each
// requirement that any of them does.
class AdmissionIndex {
 public:
  // Null stands for a missing label.
  using Values = std::vector<const std::string*>;
  // Adds the node's values of the label, which outlive the index.
  using ListValues = std::function<void(int node, const std::string& key, Values& values)>;

  // `taints` are by node, and outlive this.
  AdmissionIndex(const std::vector<const std::vector<Taint>*>& taints, ListValues list_values);

  // In order.
  std::vector<int> Admitting(const PodSpec& spec);

 private:
  using Nodes = boost::dynamic_bitset<>;
  struct Column {
    std::map<std::string, Nodes> by_value;
    Nodes lacking;
  };

  const Column& ColumnOf(const std::string& key);
  const Nodes& Meeting(const Requirement& requirement);
  const Nodes& ToleratedBy(const PodSpec& spec);
  void Narrow(const NodeAffinity& affinity, Nodes& nodes);

  size_t size_;
  ListValues list_values_;
  std::vector<std::pair<const std::vector<Taint>*, Nodes>> by_taints_;
  std::map<std::string, Column> columns_;
  absl::flat_hash_map<std::string, Nodes> meeting_;
  absl::flat_hash_map<std::string, Nodes> tolerated_;
  Signature signature_;
};

}  // namespace stowage::core
