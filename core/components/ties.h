// What ties a problem's pending pods together, and the components that nothing ties.
//
// Pods are tied by a node that both might take, running or new, by a rule of one that counts the other, and by a pool's
// replicas or node spread. Limits, quotas and stock tie nothing here, as they seldom run out: the caller joins the
// components that turn out to compete for one.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/problem/node_shape.h"
#include "core/problem/node_sources.h"
#include "core/problem/selector_index.h"

namespace stowage::core::components {

// Each list is in order.
struct Component {
  std::vector<int> sets;  // that have pending pods
  std::vector<int> sources;
  std::vector<int> nodes;  // that its pods might take, or that its pools' rules count
  int64_t pods = 0;

  void Absorb(const Component& other);
};

// What runs elsewhere and still bears on a set's pending pods.
struct Backdrop {
  std::vector<const std::vector<int>*> sets;   // whose running pods its rules count, or whose rules count it
  std::vector<const std::vector<int>*> nodes;  // one for each domain that its spreads count
};

class Ties {
 public:
  // `cluster` outlives this.
  explicit Ties(const Cluster& cluster);

  const Cluster& cluster() const { return cluster_; }
  // In the order of their first sets. A source that no pod might use is in none, unless its pool is static.
  const std::vector<Component>& components() const { return components_; }
  const std::vector<NodeSource>& sources() const { return sources_.all(); }
  const Backdrop& BackdropOf(int set) const { return backdrops_[set]; }
  // The labels that a required rule between pods reads, which no fallback anywhere may change.
  const std::set<std::string_view>& required_keys() const { return required_keys_; }
  // By node.
  const std::vector<std::optional<Money>>& prices() const { return prices_; }

 private:
  class Finder;

  const Cluster& cluster_;
  NodeSources sources_;
  SelectorIndex selectors_;
  std::vector<Component> components_;
  std::vector<Backdrop> backdrops_;
  std::map<int, std::vector<int>> guards_;             // by the selection that they refuse
  std::map<std::string, std::vector<int>> witnesses_;  // by the scope of a spread
  std::set<std::string_view> required_keys_;
  std::vector<std::optional<Money>> prices_;
};

}  // namespace stowage::core::components
