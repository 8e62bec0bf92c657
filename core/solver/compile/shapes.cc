// Finds the dimensions, and interns each pending pod's size and selector.
#include <deque>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "core/problem/admission_index.h"
#include "core/problem/matching.h"
#include "core/solver/compile/draft.h"

namespace stowage::core::solver {
namespace {

// Leaves room to add up a node's pods without overflow.
constexpr int64_t kLargestSize = int64_t{1} << 44;

void ListSets(Draft& draft) {
  absl::flat_hash_map<std::string_view, int> node_by_name;
  for (const Node& node : draft.problem.nodes) Intern(node_by_name, node.name);
  draft.sets.reserve(draft.cluster.workloads().size());
  for (const Workload& workload : draft.cluster.workloads())
    draft.sets.push_back({.workload = &workload, .resides = true});
  for (size_t s = 0; s < draft.problem.pods.size(); ++s) {
    SetDraft& set = draft.sets[s];
    set.pending = draft.barred.contains(s) ? 0 : draft.problem.pods[s].PendingCount();
    for (const Pod& pod : draft.problem.pods[s].pods) {
      const auto node = pod.node.empty() ? node_by_name.end() : node_by_name.find(pod.node);
      if (node != node_by_name.end()) set.running.push_back({node->second, pod.terminating});
    }
    set.resides = !set.running.empty();
    draft.model.pods += set.pending;
  }
}

// One dimension for each set of page sizes that a node might size to its pods.
void AddSizedPageDimensions(Draft& draft, const std::set<std::string, std::less<>>& requested) {
  std::set<std::string> sized;
  for (const NodePool& pool : draft.cluster.pools()) {
    for (const ResourceRule& rule : pool.resources) {
      if (rule.kind == ResourceRule::Kind::kFromRequests && requested.contains(rule.name)) sized.insert(rule.name);
    }
  }
  std::set<std::vector<std::string>> combinations;
  for (const NodePool& pool : draft.cluster.pools()) {
    std::vector<std::vector<std::string>> subsets = {{}};
    for (const std::string& name : sized) {
      if (std::ranges::none_of(pool.resources, [&](auto& rule) { return rule.name == name; })) continue;
      for (size_t i = subsets.size(); i-- > 0;) {
        subsets.push_back(subsets[i]);
        subsets.back().push_back(name);
      }
    }
    combinations.insert(subsets.begin() + 1, subsets.end());
  }
  for (const auto& pages : combinations) draft.dimensions.push_back({.name = kMemory, .sized_pages = pages});
}

void ListDimensions(Draft& draft, const std::vector<const Resources*>& demands) {
  std::set<std::string, std::less<>> requested;
  for (const Resources* demand : demands) {
    if (demand == nullptr) continue;
    for (const auto& [name, amount] : *demand) {
      if (amount > Quantity() && name != kPods) requested.insert(name);
    }
  }
  draft.dimensions.push_back({.name = kPods});
  for (const std::string& name : requested) draft.dimensions.push_back({.name = name});
  AddSizedPageDimensions(draft, requested);
  draft.model.dims = static_cast<int>(draft.dimensions.size());
}

int64_t RequestedMillis(const Resources& demand, const Dimension& dimension) {
  Quantity amount = demand.Get(dimension.name);
  for (const std::string& name : dimension.sized_pages) amount += demand.Get(name);
  return amount.millis();
}

// The search counts a shared claim once for each pod, which is safe but may miss plans, save on a node that could
// attach every pending volume.
void NoteSharedClaims(Draft& draft) {
  struct Use {
    int64_t pods = 0;
    bool pending = false;
  };
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, Use> uses;
  std::set<std::string> shared;
  Resources pending_volumes;
  for (const SetDraft& set : draft.sets) {
    for (const Volume& volume : set.workload->spec.volumes) {
      const std::string limit = kAttachLimitPrefix + volume.driver;
      if (volume.claim.empty()) {
        pending_volumes[limit] += Quantity::Units(set.pending);
        continue;
      }
      Use& use = uses[{set.workload->namespace_name, volume.claim}];
      // A daemon set has no running pod yet, but puts one on each new node.
      use.pods += set.pending + std::max<int64_t>(std::ssize(set.running), set.resides ? 1 : 0);
      if (use.pods > 1) shared.insert(limit);
      if (set.pending > 0 && !std::exchange(use.pending, true)) pending_volumes[limit] += Quantity::Units(1);
    }
  }
  for (int d = 0; d < draft.model.dims; ++d) {
    Dimension& dimension = draft.dimensions[d];
    if (!shared.contains(dimension.name)) continue;
    draft.model.overstated_dims.push_back(d);
    dimension.plenty = (pending_volumes.Get(dimension.name).millis() + dimension.unit - 1) / dimension.unit;
  }
}

Table<Amount> SizeSets(Draft& draft, const std::vector<const Resources*>& demands) {
  Table<Amount> sizes(draft.model.dims, draft.sets.size());
  for (int d = 0; d < draft.model.dims; ++d) {
    int64_t& unit = draft.dimensions[d].unit;
    int64_t largest = 0;
    for (size_t s = 0; s < draft.sets.size(); ++s) {
      if (draft.sets[s].pending == 0) continue;
      const int64_t millis = sizes[s][d] = d == kPodsDim ? 1000 : RequestedMillis(*demands[s], draft.dimensions[d]);
      if (unit == 0 || millis % unit != 0) unit = std::gcd(unit, millis);
      largest = std::max(largest, millis);
    }
    unit = std::max<int64_t>(unit, 1);
    if (largest / unit > kLargestSize) {
      unit = largest / kLargestSize + 1;
      draft.model.overstated_dims.push_back(d);
    }
    for (size_t s = 0; s < draft.sets.size(); ++s) sizes[s][d] = sizes[s][d] / unit + (sizes[s][d] % unit != 0 ? 1 : 0);
  }
  return sizes;
}

SelectorDraft DraftSelector(const Draft& draft, const Workload& workload) {
  SelectorDraft selector{.spec = &workload.spec, .refused = !workload.spec.unsupported.empty()};
  ListNeededKeys(workload, selector);
  if (draft.prefers()) return selector;
  selector.wanted_keys.clear();
  selector.soft_spread_weight = 0;
  return selector;
}

void Spell(const SelectorDraft& selector, Signature& signature) {
  SpellAdmission(*selector.spec, signature)
      << selector.refused << selector.required_keys << selector.wanted_keys << selector.soft_spread_weight;
  for (const NodePreference& each : selector.spec->node_preferences) signature << each.weight << each.requirements;
}

void NoteTopologyKeys(const SetDraft& set, Draft& draft) {
  for (const PodRule& rule : set.workload->rules) {
    const bool read = !rule.key.empty() && rule.key != kHostnameLabel && (set.pending > 0 || rule.binds_newcomers());
    if (read) draft.topology_keys.insert(rule.key);
    if (read && rule.required()) draft.required_keys.insert(rule.key);
  }
}

// If the pod would be at home but for its soft spreads, a new node elsewhere weighs as much as breaking them all.
void KeepHome(const Draft& draft, SelectorDraft& selector) {
  std::optional<std::pair<int, Tier>> best;
  for (const auto& [v, penalty] : selector.admissions) {
    const LabelSet& label_set = draft.label_sets[v];
    if (label_set.existing || !label_set.takes_pods) continue;
    const std::pair rank = {penalty, draft.TierOf(label_set)};
    if (!best || rank < *best) best = rank;
  }
  if (!best || best->second.away) return;
  for (auto& [v, penalty] : selector.admissions) {
    if (!draft.IsAway(draft.label_sets[v])) continue;
    selector.stays_home = true;
    if (!draft.label_sets[v].existing) penalty += selector.soft_spread_weight;
  }
}

AdmissionIndex IndexOf(const std::vector<LabelSet>& label_sets) {
  std::vector<const std::vector<Taint>*> taints;
  taints.reserve(label_sets.size());
  for (const LabelSet& label_set : label_sets) taints.push_back(label_set.taints);
  return {taints, [&](int v, const std::string& key, AdmissionIndex::Values& values) {
            values.push_back(FindLabel(label_sets[v].labels, key));
          }};
}

}  // namespace

void CompileShapes(Draft& draft) {
  ListSets(draft);
  draft.topology_keys = draft.required_keys = draft.around.required_topology_keys;
  // Null for a set with no pending pod. Most have no volume, and their requests serve as they are.
  std::vector<const Resources*> demands(draft.sets.size());
  std::deque<Resources> with_volumes;
  for (size_t s = 0; s < demands.size(); ++s) {
    const PodSpec& spec = draft.sets[s].workload->spec;
    if (draft.sets[s].pending == 0) continue;
    demands[s] = spec.volumes.empty() ? &spec.requests : &with_volumes.emplace_back(DemandWithVolumes(spec));
  }
  ListDimensions(draft, demands);
  const Table<Amount> sizes = SizeSets(draft, demands);
  NoteSharedClaims(draft);
  Model& model = draft.model;
  model.sizes = Table<Amount>(model.dims);
  model.room = Table<Amount, OptionId>(model.dims);
  absl::flat_hash_map<std::string, int> selector_ids;
  absl::flat_hash_map<std::string, int> shape_ids;
  shape_ids.reserve(std::min<size_t>(draft.sets.size(), model.pods));
  Signature signature;
  for (size_t s = 0; s < draft.sets.size(); ++s) {
    SetDraft& set = draft.sets[s];
    NoteTopologyKeys(set, draft);
    if (set.pending == 0) continue;
    SelectorDraft selector = DraftSelector(draft, *set.workload);
    Spell(selector, signature.Restart());
    const auto [selector_id, new_selector] = Intern(selector_ids, signature.text());
    if (new_selector) {
      ForEachSelectedLabel(*selector.spec, [&](const auto& key, const auto&) { draft.selected_keys.insert(key); });
      draft.selectors.push_back(std::move(selector));
    }
    signature.Restart() << selector_id;
    for (int d = 0; d < model.dims; ++d) signature << sizes[s][d];
    const auto [shape_id, new_shape] = Intern(shape_ids, signature.text());
    set.shape = shape_id;
    if (!new_shape) continue;
    model.shapes.push_back({.selector = selector_id});
    std::copy_n(sizes[s], model.dims, model.sizes.AddRow());
  }
}

void JudgeSelectors(Draft& draft) {
  AdmissionIndex index = IndexOf(draft.label_sets);
  for (SelectorDraft& selector : draft.selectors) {
    if (selector.refused) continue;
    for (const size_t v : index.Admitting(*selector.spec)) {
      const LabelSet& label_set = draft.label_sets[v];
      const auto has_all = [&](const std::vector<std::string_view>& keys) {
        return std::ranges::all_of(keys, [&](std::string_view key) { return label_set.labels.contains(key); });
      };
      if (!has_all(selector.required_keys)) continue;
      int penalty = draft.prefers() ? UnmetNodePreferences(*selector.spec, label_set.labels, *label_set.taints) : 0;
      for (const auto& [keys, weight] : selector.wanted_keys) penalty += has_all(keys) ? 0 : weight;
      selector.admissions.push_back({v, penalty});
    }
    if (selector.soft_spread_weight > 0 && draft.problem.policy.soft_spreads_stay_home) KeepHome(draft, selector);
  }
}

}  // namespace stowage::core::solver
