// Makes a problem of its own of one component, with all that runs and bears on it.
#pragma once

#include <memory>
#include <vector>

#include "core/components/ties.h"

namespace stowage::core::components {

// Its cluster points at its problem, so it stays where it was made.
struct Cutting {
  Problem problem;
  std::vector<int> pools;  // the whole's, by its own
  Excerpt excerpt;
  std::optional<Cluster> cluster;
};

class Cutter {
 public:
  // `ties` outlive this.
  explicit Cutter(const Ties& ties);

  // Safe to call from many threads.
  std::unique_ptr<Cutting> Cut(const Component& component) const;

 private:
  struct PodRef {
    int set;
    int pod;
    auto operator<=>(const PodRef&) const = default;
  };

  // Adds to `nodes` those that the pods are on.
  std::vector<PodRef> RunningPodsFor(const Component& component, std::vector<int>& nodes) const;
  void CopySets(const Component& component, const std::vector<PodRef>& running, Problem& problem) const;
  void CopyPools(const Component& component, Cutting& cutting) const;

  const Ties& ties_;
  const Problem& whole_;
  std::vector<std::vector<PodRef>> pods_on_;  // by node
  std::vector<std::vector<int>> node_of_;     // by set and pod; -1 if it has none
};

}  // namespace stowage::core::components
