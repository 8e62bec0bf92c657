#include "core/components/cutter.h"

#include "absl/container/flat_hash_set.h"

namespace stowage::core::components {
namespace {

template <typename T>
void KeepOneOfEach(std::vector<T>& list) {
  std::sort(list.begin(), list.end());
  list.erase(std::unique(list.begin(), list.end()), list.end());
}

}  // namespace

Cutter::Cutter(const Ties& ties)
    : ties_(ties), whole_(ties.cluster().problem()), pods_on_(whole_.nodes.size()), node_of_(whole_.pods.size()) {
  absl::flat_hash_map<std::string_view, int> node_by_name;
  for (const Node& node : whole_.nodes) Intern(node_by_name, node.name);
  for (int set = 0; set < std::ssize(whole_.pods); ++set) {
    for (int pod = 0; pod < std::ssize(whole_.pods[set].pods); ++pod) {
      const auto node = node_by_name.find(whole_.pods[set].pods[pod].node);
      node_of_[set].push_back(node == node_by_name.end() ? -1 : node->second);
      if (node != node_by_name.end()) pods_on_[node->second].push_back({set, pod});
    }
  }
}

std::vector<Cutter::PodRef> Cutter::RunningPodsFor(const Component& component, std::vector<int>& nodes) const {
  std::vector<PodRef> pods;
  for (const int node : component.nodes) pods.insert(pods.end(), pods_on_[node].begin(), pods_on_[node].end());
  std::vector<int> counted = component.sets;
  absl::flat_hash_set<const std::vector<int>*> seen;
  for (const int set : component.sets) {
    const auto gather = [&](const std::vector<const std::vector<int>*>& lists, std::vector<int>& into) {
      for (const std::vector<int>* list : lists) {
        if (seen.insert(list).second) into.insert(into.end(), list->begin(), list->end());
      }
    };
    gather(ties_.BackdropOf(set).sets, counted);
    gather(ties_.BackdropOf(set).nodes, nodes);
  }
  KeepOneOfEach(counted);
  for (const int set : counted) {
    for (int pod = 0; set < std::ssize(node_of_) && pod < std::ssize(node_of_[set]); ++pod) {
      if (!whole_.pods[set].pods[pod].node.empty()) pods.push_back({set, pod});
      if (node_of_[set][pod] >= 0) nodes.push_back(node_of_[set][pod]);
    }
  }
  KeepOneOfEach(pods);
  KeepOneOfEach(nodes);
  return pods;
}

// The component's own sets whole, and of the others only these running pods.
void Cutter::CopySets(const Component& component, const std::vector<PodRef>& running, Problem& problem) const {
  std::vector<int> sets = component.sets;
  for (const PodRef ref : running) {
    if (sets.empty() || sets.back() != ref.set) sets.push_back(ref.set);
  }
  KeepOneOfEach(sets);
  problem.pods.reserve(sets.size());
  for (const int index : sets) {
    const PodSet& set = whole_.pods[index];
    if (std::ranges::binary_search(component.sets, index)) {
      problem.pods.push_back(set);
      continue;
    }
    problem.pods.push_back(
        {.name = set.name, .namespace_name = set.namespace_name, .spec = set.spec, .role = set.role});
    for (auto ref = std::ranges::lower_bound(running, index, {}, &PodRef::set);
         ref != running.end() && ref->set == index; ++ref)
      problem.pods.back().pods.push_back(set.pods[ref->pod]);
  }
  const auto keep_labels = [&](const std::string& name) {
    if (const auto found = whole_.namespace_labels.find(name); found != whole_.namespace_labels.end())
      problem.namespace_labels.insert(*found);
  };
  for (const PodSet& set : problem.pods) keep_labels(set.namespace_name);
  for (const DaemonSet& daemon : problem.daemon_sets) keep_labels(daemon.namespace_name);
}

// A pool with no source here only describes its running nodes. There is always one, or the default pool would step in.
void Cutter::CopyPools(const Component& component, Cutting& cutting) const {
  const Cluster& cluster = ties_.cluster();
  std::map<int, std::vector<Labels>> own_labels;
  for (const int source : component.sources)
    own_labels[ties_.sources()[source].pool].push_back(ties_.sources()[source].own_labels);
  for (const Node& node : cutting.problem.nodes) {
    if (const NodePool* pool = cluster.PoolOf(node))
      own_labels.try_emplace(static_cast<int>(pool - cluster.pools().data()));
  }
  if (own_labels.empty()) own_labels.try_emplace(0);
  for (auto& [index, choices] : own_labels) {
    NodePool& pool = cutting.problem.pools.emplace_back(cluster.pools()[index]);
    if (choices.empty()) {
      pool.replicas.reset();
      pool.spreads.clear();
    }
    cutting.pools.push_back(index);
    cutting.excerpt.own_labels.push_back(std::move(choices));
  }
}

std::unique_ptr<Cutting> Cutter::Cut(const Component& component) const {
  auto cutting = std::make_unique<Cutting>();
  Problem& problem = cutting->problem = {.catalog = whole_.catalog,
                                         .daemon_sets = whole_.daemon_sets,
                                         .node_classes = whole_.node_classes,
                                         .overlays = whole_.overlays,
                                         .quotas = whole_.quotas,
                                         .sold_out = whole_.sold_out,
                                         .home_region = ties_.cluster().home_region(),
                                         .policy = whole_.policy,
                                         .settings = whole_.settings,
                                         .now = whole_.now};
  std::vector<int> nodes = component.nodes;
  CopySets(component, RunningPodsFor(component, nodes), problem);
  problem.nodes.reserve(nodes.size());
  for (const int node : nodes) problem.nodes.push_back(whole_.nodes[node]);
  CopyPools(component, *cutting);
  cutting->excerpt.more_keys_read = ties_.required_keys();
  cutting->cluster.emplace(problem, cutting->excerpt);
  return cutting;
}

}  // namespace stowage::core::components
