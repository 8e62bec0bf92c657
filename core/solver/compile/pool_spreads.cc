// Numbers the domains of each pool's node spreads, and counts what runs in them.
#include "core/problem/load_share.h"
#include "core/solver/compile/draft.h"

namespace stowage::core::solver {
namespace {

std::vector<int64_t> AmountsByNode(const Draft& draft, const PoolSpread& spread) {
  std::vector<int64_t> amounts;
  amounts.reserve(draft.model.running_options.size());
  for (const OptionId option : draft.model.running_options)
    amounts.push_back(spread.AmountOf(draft.model.options[option]));
  for (const SetDraft& set : draft.sets) {
    if (spread.by != SpreadMeasure::kPods || set.workload->role == PodRole::kDaemon) continue;
    const int64_t each = spread.load ? set.workload->spec.requests.Get(kCpu).millis() : 1;
    for (const RunningPod& pod : set.running) amounts[pod.node] += pod.terminating ? 0 : each;
  }
  return amounts;
}

// Missing if no pod that the pool could take asks for CPU.
std::optional<PoolSpread::Load> LoadToSpread(const Draft& draft, int pool) {
  std::vector<bool> admitted;
  admitted.reserve(draft.selectors.size());
  for (const SelectorDraft& selector : draft.selectors) {
    admitted.push_back(std::ranges::any_of(
        selector.admissions, [&](const auto& each) { return draft.label_sets[each.label_set].pool == pool; }));
  }
  int64_t largest = 0;
  int64_t pods = 0;
  internal::Wide total = 0;
  for (const SetDraft& set : draft.sets) {
    const auto in_pool = [&](const RunningPod& pod) {
      return draft.label_sets[draft.label_set_of_node[pod.node]].pool == pool;
    };
    const int64_t millis = set.workload->spec.requests.Get(kCpu).millis();
    const int coming = set.pending > 0 && admitted[draft.model.shapes[set.shape].selector] ? set.pending : 0;
    if (set.workload->role == PodRole::kDaemon || (coming == 0 && std::ranges::none_of(set.running, in_pool))) continue;
    largest = std::max(largest, millis);
    pods += coming;
    total += internal::Wide{millis} * coming;
  }
  if (total == 0) return std::nullopt;
  const auto cpu = std::ranges::find(draft.dimensions, kCpu, &Dimension::name);
  return PoolSpread::Load{.points = draft.problem.policy.node_spread_load_points,
                          .dim = static_cast<int>(cpu - draft.dimensions.begin()),
                          .unit = cpu->unit,
                          .one_pod = largest,
                          .grain = std::max<int64_t>(internal::Saturate(total / pods), 1)};
}

// Those that have the most load, then those with the widest choice of nodes.
void ChooseDomainsOwedLoad(Draft& draft, const NodeSpread& rule, const std::vector<int>& domain_of_label_set,
                           PoolSpread& spread) {
  std::vector<std::tuple<bool, int64_t, size_t>> claims;
  claims.reserve(spread.share.size());
  for (size_t d = 0; d < spread.share.size(); ++d) claims.emplace_back(spread.share[d] > 0, spread.running[d], 0);
  for (size_t v = 0; v < draft.label_sets.size(); ++v) {
    const LabelSet& label_set = draft.label_sets[v];
    if (domain_of_label_set[v] >= 0 && !label_set.existing && label_set.takes_pods)
      std::get<size_t>(claims[domain_of_label_set[v]]) += label_set.options.size();
  }
  spread.owed_load = DomainsOwedLoad(rule, claims);
  for (size_t v = 0; v < draft.label_sets.size() && draft.without.spare_domains; ++v) {
    const int domain = domain_of_label_set[v];
    if (domain >= 0 && !draft.label_sets[v].existing && spread.IsSpare(domain)) draft.label_sets[v].takes_pods = false;
  }
}

bool LaunchesAtHome(const Draft& draft, int pool) {
  return std::ranges::any_of(draft.label_sets, [&](const LabelSet& each) {
    return each.pool == pool && !each.existing && each.takes_pods && !draft.IsAway(each);
  });
}

void AddPoolSpread(Draft& draft, int pool, const NodeSpread& rule, PoolSpread spread) {
  const bool stays_home = !rule.required && draft.problem.policy.soft_spreads_stay_home && LaunchesAtHome(draft, pool);
  const int id = static_cast<int>(draft.model.pool_spreads.size());
  // Under a soft spread, the nodes that lie in no domain share one with a share of 0.
  std::map<std::optional<std::string>, int> domains;
  std::vector<int> domain_of_label_set(draft.label_sets.size(), -1);
  for (size_t v = 0; v < draft.label_sets.size(); ++v) {
    LabelSet& label_set = draft.label_sets[v];
    if (label_set.pool != pool) continue;
    const std::string* value = FindLabel(label_set.labels, rule.topology_key);
    const auto weight = value == nullptr ? rule.weights.end() : rule.weights.find(*value);
    int share = weight != rule.weights.end() ? weight->second : (value != nullptr && rule.weights.empty() ? 1 : 0);
    if (stays_home && draft.IsAway(label_set)) share = 0;
    if (share == 0 && rule.required) {
      if (!label_set.existing) label_set.takes_pods = false;
      continue;
    }
    const auto [domain, added] = Intern(domains, share == 0 ? std::nullopt : std::optional(*value));
    if (added) {
      spread.share.push_back(share);
      spread.launchable.push_back(0);
    }
    if (!label_set.existing && spread.share[domain] > 0) spread.launchable[domain] = 1;
    label_set.spread_slots.push_back({id, domain});
    domain_of_label_set[v] = domain;
  }
  // No load is owed to a domain that can get no node.
  for (size_t d = 0; d < domains.size() && spread.load; ++d) spread.share[d] *= spread.launchable[d];
  spread.running.resize(domains.size());
  const std::vector<int64_t> amounts = AmountsByNode(draft, spread);
  for (size_t n = 0; n < amounts.size(); ++n) {
    const int domain = domain_of_label_set[draft.label_set_of_node[n]];
    if (domain >= 0 && draft.problem.nodes[n].state != NodeState::kDeleting) spread.running[domain] += amounts[n];
  }
  if (spread.load) ChooseDomainsOwedLoad(draft, rule, domain_of_label_set, spread);
  draft.model.pool_spreads.push_back(std::move(spread));
}

}  // namespace

void CompilePoolSpreads(Draft& draft) {
  if (draft.without.node_spreads) return;
  for (int pool = 0; pool < std::ssize(draft.cluster.pools()); ++pool) {
    for (const NodeSpread& rule : draft.cluster.pools()[pool].spreads) {
      if (!rule.required && !draft.prefers()) continue;
      AddPoolSpread(draft, pool, rule,
                    {.by = rule.by, .max_skew = rule.max_skew, .weight = rule.required ? 0 : kSoftRuleWeight});
      const auto load = SpreadsLoad(draft.problem.policy, rule) ? LoadToSpread(draft, pool) : std::nullopt;
      if (!load) continue;
      AddPoolSpread(
          draft, pool, rule,
          {.by = SpreadMeasure::kPods, .weight = rule.required ? kPolicyWeight : kSoftRuleWeight, .load = load});
    }
  }
}

}  // namespace stowage::core::solver
