#include "core/components/ties.h"

#include <optional>

#include "core/outcome/pod_spread.h"
#include "core/problem/graph.h"
#include "core/problem/matching.h"

namespace stowage::core::components {
namespace {

bool HasRuleOverNodes(const NodePool& pool) { return pool.replicas || !pool.spreads.empty(); }

}  // namespace

void Component::Absorb(const Component& other) {
  for (std::vector<int> Component::*list : {&Component::sets, &Component::sources, &Component::nodes}) {
    const auto middle = (this->*list).insert((this->*list).end(), (other.*list).begin(), (other.*list).end());
    std::ranges::inplace_merge(this->*list, middle);
  }
  pods += other.pods;
}

// The vertices are the sets, the sources, the kinds of node, and one for the pods that can go nowhere.
class Ties::Finder {
 public:
  explicit Finder(Ties& ties)
      : ties_(ties),
        cluster_(ties.cluster_),
        problem_(cluster_.problem()),
        first_source_(static_cast<int>(problem_.pods.size())),
        first_kind_(first_source_ + static_cast<int>(ties.sources().size())) {}

  void Run() {
    for (int set = 0; set < first_source_; ++set) {
      pending_.push_back(problem_.pods[set].PendingCount());
      if (pending_.back() > 0) pending_sets_.push_back(set);
    }
    SortNodes();
    nowhere_ = first_kind_ + static_cast<int>(kinds_.size());
    graph_.emplace(nowhere_ + 1);
    TieByNodes();
    TieByPools();
    TieNamesakes();
    for (const int set : pending_sets_) TieByRules(set);
    for (int workload = 0; workload < std::ssize(cluster_.workloads()); ++workload) NoteGuard(workload);
    for (int vertex = 0; all_tied_ && vertex < nowhere_; ++vertex) graph_->Connect(vertex, nowhere_);
    Collect();
  }

 private:
  // Running nodes that no pending pod tells apart.
  struct NodeKind {
    Labels labels;  // of the first
    const Node* first;
    std::vector<int> nodes;
  };

  std::set<std::string, std::less<>> KeysRead() const {
    std::set<std::string, std::less<>> keys;
    for (const int set : pending_sets_) {
      ForEachSelectedLabel(problem_.pods[set].spec, [&](const auto& key, const auto&) { keys.insert(key); });
      for (const PodRule& rule : cluster_.workloads()[set].rules) {
        if (rule.key != kHostnameLabel && !keys.contains(rule.key)) keys.emplace(rule.key);
      }
    }
    return keys;
  }

  void SortNodes() {
    if (problem_.nodes.empty()) return;
    const std::set<std::string, std::less<>> keys = KeysRead();
    absl::flat_hash_map<std::string, int> ids;
    Signature signature;
    for (const Node& node : problem_.nodes) {
      NodeShape shape = ShapeOf(cluster_, node);
      const NodePool* pool = cluster_.PoolOf(node);
      signature.Restart() << node.taints << TakesPods(node)
                          << (pool != nullptr && HasRuleOverNodes(*pool) ? pool->name : "");
      for (const auto& label : shape.labels) {
        if (keys.contains(label.first)) signature << label;
      }
      const auto [kind, added] = Intern(ids, signature.text());
      if (added) kinds_.push_back({std::move(shape.labels), &node});
      kinds_[kind].nodes.push_back(static_cast<int>(ties_.prices_.size()));
      ties_.prices_.push_back(shape.price);
    }
  }

  void TieByNodes() {
    std::vector<const std::vector<Taint>*> taints;
    taints.reserve(kinds_.size());
    for (const NodeKind& kind : kinds_) taints.push_back(&kind.first->taints);
    AdmissionIndex running(taints, [&](int kind, const std::string& key, AdmissionIndex::Values& values) {
      values.push_back(FindLabel(kinds_[kind].labels, key));
    });
    struct Admission {
      int set;
      std::vector<int> pools;
    };
    absl::flat_hash_map<std::string, Admission> known;
    requested_.resize(cluster_.pools().size());
    for (const int set : pending_sets_) {
      const PodSpec& spec = problem_.pods[set].spec;
      const auto [at, added] = known.try_emplace(AdmissionKey(spec), Admission{set});
      graph_->Connect(set, at->second.set);
      if (added) at->second.pools = TieToNodes(set, ties_.sources_.MayAdmit(spec), running.Admitting(spec));
      if (at->second.pools.size() == 1) requested_[at->second.pools.front()] += spec.requests * pending_[set];
    }
  }

  // Returns the pools of the sources.
  std::vector<int> TieToNodes(int set, const std::vector<int>& sources, std::vector<int> kinds) {
    std::erase_if(kinds, [&](int kind) { return !TakesPods(*kinds_[kind].first); });
    if (sources.empty() && kinds.empty()) graph_->Connect(set, nowhere_);
    for (const int kind : kinds) graph_->Connect(set, first_kind_ + kind);
    std::vector<int> pools;
    for (const int source : sources) {
      graph_->Connect(set, first_source_ + source);
      if (pools.empty() || pools.back() != ties_.sources()[source].pool) pools.push_back(ties_.sources()[source].pool);
    }
    return pools;
  }

  // Where a limit is sure to bind, solving apart first would only be time lost.
  bool IsOutgrown(int pool) const {
    return std::ranges::any_of(cluster_.pools()[pool].limits,
                               [&](const auto& limit) { return requested_[pool].Get(limit.first) > limit.second; });
  }

  void TieByPools() {
    std::map<const NodePool*, int> hubs;
    for (int source = 0; source < std::ssize(ties_.sources()); ++source) {
      const int index = ties_.sources()[source].pool;
      const NodePool& pool = cluster_.pools()[index];
      if (!HasRuleOverNodes(pool) && !IsOutgrown(index)) continue;
      graph_->Connect(first_source_ + source, hubs.try_emplace(&pool, first_source_ + source).first->second);
    }
    for (int kind = 0; kind < std::ssize(kinds_); ++kind) {
      const auto hub = hubs.find(cluster_.PoolOf(*kinds_[kind].first));
      if (hub != hubs.end() && HasRuleOverNodes(*hub->first)) graph_->Connect(first_kind_ + kind, hub->second);
    }
  }

  void TieToAll(int set, int selection) {
    const auto [first, added] = first_to_select_.try_emplace(selection, set);
    graph_->Connect(set, first->second);
    if (!added) return;
    for (const int other : ties_.selectors_.Selected(selection)) {
      if (other < first_source_ && pending_[other] > 0) graph_->Connect(set, other);
    }
  }

  // The policy counts a workload's revisions together.
  void TieNamesakes() {
    absl::flat_hash_map<std::pair<std::string_view, std::string_view>, std::vector<int>> by_name;
    for (int set = 0; set < first_source_; ++set)
      by_name[{problem_.pods[set].namespace_name, problem_.pods[set].name}].push_back(set);
    for (const int set : pending_sets_) {
      const std::vector<int>& namesakes = by_name[{problem_.pods[set].namespace_name, problem_.pods[set].name}];
      if (namesakes.size() == 1) continue;
      const int selection = ties_.selectors_.Number(namesakes);
      TieToAll(set, selection);
      ties_.backdrops_[set].sets.push_back(&ties_.selectors_.Selected(selection));
    }
  }

  void TieByRules(int set) {
    const Workload& workload = cluster_.workloads()[set];
    for (const PodRule& rule : workload.rules) {
      const bool by_host = rule.key == kHostnameLabel;
      if (rule.required() && !by_host && !rule.key.empty()) ties_.required_keys_.insert(rule.key);
      // Pods that could meet on a host are tied by that host.
      if (by_host && rule.type == PodRule::Type::kAntiAffinity) continue;
      const int selection = ties_.selectors_.Select(rule);
      const std::vector<int>& selected = ties_.selectors_.Selected(selection);
      TieToAll(set, selection);
      ties_.backdrops_[set].sets.push_back(&selected);
      // Any component's nodes would bring daemon pods for it to count.
      if ((!by_host || rule.by_name()) && !selected.empty() && selected.back() >= first_source_) all_tied_ = true;
      if (rule.type == PodRule::Type::kSpread && !by_host)
        ties_.backdrops_[set].nodes.push_back(&WitnessesOf(workload, rule));
    }
  }

  const std::vector<int>& WitnessesOf(const Workload& workload, const PodRule& spread) {
    const auto [at, added] =
        ties_.witnesses_.try_emplace(kinds_.empty() ? "" : outcome::SpreadScopeKey(workload, spread));
    std::set<std::string_view> domains;
    for (size_t k = 0; added && k < kinds_.size(); ++k) {
      const NodeKind& kind = kinds_[k];
      const std::string* domain = FindLabel(kind.labels, spread.key);
      if (domain == nullptr || domains.contains(*domain) ||
          !workload.SpreadCounts(spread, kind.labels, kind.first->taints))
        continue;
      domains.insert(*domain);
      at->second.push_back(kind.nodes.front());
    }
    return at->second;
  }

  void NoteGuard(int workload) {
    for (const PodRule& rule : cluster_.workloads()[workload].rules) {
      if (!rule.Requires(PodRule::Type::kAntiAffinity) || rule.key == kHostnameLabel) continue;
      ties_.required_keys_.insert(rule.key);
      all_tied_ = all_tied_ || workload >= first_source_;
      if (workload >= first_source_ || problem_.pods[workload].pods.empty()) continue;
      const int selection = ties_.selectors_.Select(rule);
      const auto [guards, added] = ties_.guards_.try_emplace(selection);
      guards->second.push_back(workload);
      if (!added) continue;
      for (const int set : ties_.selectors_.Selected(selection)) {
        if (set < first_source_) ties_.backdrops_[set].sets.push_back(&guards->second);
      }
    }
  }

  void Collect() {
    std::vector<Component>& components = ties_.components_;
    absl::flat_hash_map<int, int> ids;
    const auto component_of = [&](int vertex) -> Component& {
      const auto [id, added] = Intern(ids, graph_->Root(vertex));
      return added ? components.emplace_back() : components[id];
    };
    for (const int set : pending_sets_) {
      Component& component = component_of(set);
      component.sets.push_back(set);
      component.pods += pending_[set];
    }
    for (int source = 0; source < std::ssize(ties_.sources()); ++source) {
      const bool is_static = cluster_.pools()[ties_.sources()[source].pool].replicas.has_value();
      if (is_static || ids.contains(graph_->Root(first_source_ + source)))
        component_of(first_source_ + source).sources.push_back(source);
    }
    for (int kind = 0; kind < std::ssize(kinds_); ++kind) {
      if (ids.contains(graph_->Root(first_kind_ + kind)))
        std::ranges::copy(kinds_[kind].nodes, std::back_inserter(component_of(first_kind_ + kind).nodes));
    }
    for (Component& component : components) std::ranges::sort(component.nodes);
  }

  Ties& ties_;
  const Cluster& cluster_;
  const Problem& problem_;
  const int first_source_;
  const int first_kind_;
  int nowhere_ = 0;
  std::vector<int> pending_;  // by set
  std::vector<int> pending_sets_;
  std::vector<NodeKind> kinds_;
  std::vector<Resources> requested_;  // by pool, by the pods that no other may take
  absl::flat_hash_map<int, int> first_to_select_;
  std::optional<GrowingComponents> graph_;
  bool all_tied_ = false;
};

Ties::Ties(const Cluster& cluster)
    : cluster_(cluster), sources_(cluster), selectors_(cluster), backdrops_(cluster.problem().pods.size()) {
  Finder(*this).Run();
}

}  // namespace stowage::core::components
