#include "test/properties/shrink.h"

#include "test/support/builders.h"

namespace stowage::testing {
namespace {

class Shrinker {
 public:
  Shrinker(Problem& problem, const std::function<bool(const Problem&)>& fails) : problem_(problem), fails_(fails) {}

  // Returns whether the problem got smaller.
  bool Pass() {
    shrank_ = false;
    DropEach(problem_.pods, problem_.nodes, problem_.daemon_sets, problem_.quotas, problem_.overlays);
    if (problem_.pools.size() > 1) DropFrom(problem_.pools, /*least=*/1);
    Reset(problem_.node_classes, problem_.sold_out, problem_.settings.default_spreads, problem_.settings.impaired_zones,
          problem_.settings.priority_cutoff);
    if (problem_.policy != Policy::Cheapest()) Try(problem_.policy, Policy::Cheapest());
    for (NodePool& pool : problem_.pools) {
      DropEach(pool.requirements, pool.spreads, pool.resources);
      Reset(pool.labels, pool.taints, pool.weight, pool.limits, pool.node_class, pool.kubelet, pool.ignored_resources,
            pool.headroom_percent, pool.replicas);
    }
    for (Node& node : problem_.nodes) Reset(node.taints, node.state);
    for (DaemonSet& set : problem_.daemon_sets) ShrinkSpec(set.spec);
    for (PodSet& set : problem_.pods) {
      while (set.replicas > 0 && (Try(set.replicas, set.replicas / 2) || Try(set.replicas, set.replicas - 1))) {
      }
      DropFrom(set.pods);
      Reset(set.role);
      ShrinkSpec(set.spec);
    }
    ShrinkCatalog();
    return shrank_;
  }

 private:
  // `field` is part of the problem.
  template <typename T>
  bool Try(T& field, T smaller) {
    std::swap(field, smaller);
    if (fails_(problem_)) return shrank_ = true;
    std::swap(field, smaller);
    return false;
  }
  template <typename... Fields>
  void Reset(Fields&... fields) {
    ((fields == Fields() || Try(fields, Fields())), ...);
  }
  template <typename T>
  void DropFrom(std::vector<T>& list, size_t least = 0) {
    for (size_t i = list.size(); i-- > 0 && list.size() > least;) {
      std::vector<T> shorter = list;
      shorter.erase(shorter.begin() + i);
      Try(list, std::move(shorter));
    }
  }
  template <typename... Lists>
  void DropEach(Lists&... lists) {
    (DropFrom(lists), ...);
  }

  void ShrinkSpec(PodSpec& spec) {
    DropEach(spec.affinity, spec.anti_affinity, spec.spreads, spec.node_preferences);
    Reset(spec.node_selector, spec.node_affinity, spec.tolerations, spec.host_ports, spec.volumes, spec.priority,
          spec.unsupported, spec.group, spec.group.topology_key, spec.group.size, spec.group.min_count);
    const Resources plain = {{kCpu, spec.requests.Get(kCpu)}, {kMemory, spec.requests.Get(kMemory)}};
    if (spec.requests != plain) Try(spec.requests, plain);
  }

  void ShrinkCatalog() {
    for (size_t i = problem_.catalog->inventory().offerings.size(); i-- > 0;) {
      Inventory without = problem_.catalog->inventory();
      Inventory unlimited = without;
      without.offerings.erase(without.offerings.begin() + i);
      if (!without.offerings.empty() && Try(problem_.catalog, CatalogOf(without))) continue;
      if (std::exchange(unlimited.offerings[i].available, std::nullopt)) Try(problem_.catalog, CatalogOf(unlimited));
    }
  }

  Problem& problem_;
  const std::function<bool(const Problem&)>& fails_;
  bool shrank_ = false;
};

}  // namespace

Problem Shrink(Problem problem, const std::function<bool(const Problem&)>& fails) {
  Shrinker shrinker(problem, fails);
  while (shrinker.Pass()) {
  }
  return problem;
}

}  // namespace stowage::testing
