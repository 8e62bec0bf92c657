// Components of a graph, on Boost.Graph. Vertices are numbered from zero.
#pragma once

#include <boost/pending/disjoint_sets.hpp>
#include <utility>
#include <vector>

namespace stowage::core {

using Edges = std::vector<std::pair<int, int>>;

// By vertex, the number of its connected component. Components are numbered in the order of their first vertices.
std::vector<int> ConnectedComponents(int vertices, const Edges& edges);
// The same for a directed graph, in which two vertices are together only if each leads to the other. The numbers have
// no meaningful order.
std::vector<int> StrongComponents(int vertices, const Edges& edges);

// Connected components, kept up as edges come, for graphs with too many edges to list.
class GrowingComponents {
 public:
  explicit GrowingComponents(int vertices) : sets_(vertices) {}

  void Connect(int one, int other) { sets_.union_set(one, other); }
  // The same for vertices that are connected.
  int Root(int vertex) { return static_cast<int>(sets_.find_set(vertex)); }

 private:
  boost::disjoint_sets_with_storage<> sets_;
};

}  // namespace stowage::core
