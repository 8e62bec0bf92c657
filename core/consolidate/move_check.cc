#include "core/consolidate/move_check.h"

#include <fmt/format.h>

#include "core/outcome/node_spread.h"
#include "core/problem/load_share.h"
#include "core/problem/matching.h"

namespace stowage::consolidate {
namespace {

int64_t PodsIn(const outcome::PodsByDomain& pods, std::string_view domain) {
  const auto found = pods.find(domain);
  return found == pods.end() ? 0 : found->second;
}

}  // namespace

outcome::Launchers& MoveCheck::launchers() {
  if (launchers_) return *launchers_;
  // Any node may be tried, so the labels that any pod reads must tell new nodes apart.
  std::vector<std::string> names;
  for (const Node& node : layout_->problem().nodes) names.push_back(node.name);
  return launchers_.emplace(layout_->cluster(), names);
}

MoveCheck::NodeDomains& MoveCheck::DomainsFor(const IndexedRule& rule) {
  NodeDomains*& domains = domains_of_rule_[&rule];
  if (domains == nullptr) {
    const bool spread = rule.type == RuleType::kSpread;
    domains =
        &domains_[spread ? outcome::SpreadScopeKey(layout_->workloads()[rule.owner], rule) : std::string(rule.key)];
  }
  domains->resize(layout_->node_count());
  return *domains;
}

const std::string* MoveCheck::DomainOf(NodeId id, const IndexedRule& rule, NodeDomains& domains) const {
  if (!id) return nullptr;
  if (!domains[id]) {
    const LayoutNode& node = layout_->node(id);
    const bool counts = rule.type != RuleType::kSpread ||
                        layout_->workloads()[rule.owner].SpreadCounts(rule, node.shape.labels, *node.shape.taints);
    domains[id] = counts ? node.Label(rule.key) : nullptr;
  }
  return *domains[id];
}

MoveCheck::SelectedPods MoveCheck::CountSelected(const IndexedRule& rule, NodeDomains& domains) const {
  SelectedPods pods;
  for (const WorkloadId workload : rules_->targets[rule.target].workloads) {
    for (const PodId id : layout_->workloads()[workload].pods) {
      const LayoutPod& pod = layout_->pod(id);
      if (pod.terminating()) continue;
      if (const std::string* domain = DomainOf(pod.was, rule, domains)) ++pods.before[*domain];
      if (const std::string* domain = DomainOf(pod.node, rule, domains)) ++pods.after[*domain];
    }
  }
  return pods;
}

const std::set<std::string_view>& MoveCheck::Occupied(const IndexedRule& rule, NodeDomains& domains, bool before) {
  const auto [occupied, is_new] = occupied_.try_emplace({&domains, before});
  if (!is_new) return occupied->second;
  for (const NodeId id : layout_->node_ids()) {
    if (!(before ? layout_->WasAlive(id) : layout_->node(id).alive)) continue;
    if (const std::string* domain = DomainOf(id, rule, domains)) occupied->second.insert(*domain);
  }
  return occupied->second;
}

outcome::PodSpreadTally MoveCheck::Tally(const IndexedRule& rule, outcome::PodsByDomain pods, bool before) {
  if (rule.local()) return {rule, std::move(pods)};
  NodeDomains& domains = DomainsFor(rule);
  for (const std::string_view domain : Occupied(rule, domains, before)) pods.try_emplace(domain, 0);
  if (!launchable_) launchable_.emplace(launchers());
  launchable_->AddTo(pods, layout_->workloads()[rule.owner], rule);
  return {rule, std::move(pods)};
}

int64_t MoveCheck::SpreadGrowth(const IndexedRule& rule, const SelectedPods& pods) {
  if (pods.before == pods.after) return 0;
  // A spread only bears on the domains of its own pods. The solve has held those that move to a required one.
  NodeDomains& domains = DomainsFor(rule);
  std::set<std::string_view> homes;
  for (const PodId id : layout_->workloads()[rule.owner].pods) {
    const LayoutPod& pod = layout_->pod(id);
    if (pod.terminating() || (rule.required() && pod.was != pod.node)) continue;
    for (const NodeId node : {pod.was, pod.node}) {
      const std::string* domain = DomainOf(node, rule, domains);
      // So few are within the skew whichever domains count.
      if (domain == nullptr || std::max(PodsIn(pods.before, *domain), PodsIn(pods.after, *domain)) <= rule.max_skew)
        continue;
      homes.insert(*domain);
    }
  }
  if (homes.empty()) return 0;
  const outcome::PodSpreadTally before = Tally(rule, pods.before, /*before=*/true);
  const outcome::PodSpreadTally after = Tally(rule, pods.after, /*before=*/false);
  int64_t growth = 0;
  for (const std::string_view home : homes) {
    const int64_t more = after.Excess(PodsIn(pods.after, home)) - before.Excess(PodsIn(pods.before, home));
    growth += rule.required() ? std::max<int64_t>(more, 0) : more;
  }
  return growth;
}

int64_t MoveCheck::AffinityGrowth(const IndexedRule& rule, const SelectedPods& pods) {
  NodeDomains& domains = DomainsFor(rule);
  const int64_t self = std::ranges::count(rules_->selected_in[rule.owner], rule.target);
  const auto unmet = [&](NodeId node, const outcome::PodsByDomain& selected) {
    const std::string* domain = DomainOf(node, rule, domains);
    const bool has_company = domain != nullptr && PodsIn(selected, *domain) > self;
    return has_company == (rule.type == RuleType::kAntiAffinity) ? 1 : 0;
  };
  int64_t growth = 0;
  for (const PodId id : layout_->workloads()[rule.owner].pods) {
    const LayoutPod& pod = layout_->pod(id);
    if (!pod.was || !pod.node || pod.terminating() || (rule.required() && pod.was != pod.node)) continue;
    const int more = unmet(pod.node, pods.after) - unmet(pod.was, pods.before);
    growth += rule.required() ? std::max(more, 0) : more;
  }
  return growth;
}

void MoveCheck::Blame(const IndexedRule& rule, std::vector<NodeId>& culprits) const {
  std::vector<WorkloadId> workloads = rules_->targets[rule.target].workloads;
  workloads.push_back(rule.owner);
  for (const WorkloadId workload : workloads) {
    for (const PodId id : layout_->workloads()[workload].pods) {
      const LayoutPod& pod = layout_->pod(id);
      if (pod.was && pod.was != pod.node) culprits.push_back(pod.was);
    }
  }
}

std::optional<MoveFault> MoveCheck::OnPods() {
  occupied_.clear();
  MoveFault broken;
  MoveFault worsened;
  int64_t weight = 0;
  const auto worsen = [&](const LayoutWorkload& workload) {
    if (!worsened.verdict.reason.empty()) return;
    worsened.verdict = {reason::kPreferences,
                        "moving its pods would leave a preference of " + workload.FullName() + " unmet"};
  };
  std::set<WorkloadId> moved;
  for (const PodId id : layout_->shifted()) {
    const LayoutPod& pod = layout_->pod(id);
    moved.insert(pod.workload);
    if (!pod.was || !pod.node || layout_->problem().settings.ignore_preferences) continue;
    const auto unmet = [&](NodeId node) {
      const core::NodeShape& shape = layout_->node(node).shape;
      return core::UnmetNodePreferences(layout_->WorkloadOf(id).spec, shape.labels, *shape.taints);
    };
    const int more = unmet(pod.node) - unmet(pod.was);
    weight += more;
    if (more <= 0) continue;
    worsen(layout_->WorkloadOf(id));
    worsened.culprits.push_back(pod.was);
  }
  std::set<RuleTargetId> targets;
  for (const WorkloadId workload : moved) {
    targets.insert(rules_->selected_in[workload].begin(), rules_->selected_in[workload].end());
    for (const IndexedRule& rule : rules_->own[workload]) targets.insert(rule.target);
  }
  for (const RuleTargetId target : targets) {
    std::map<const NodeDomains*, SelectedPods> counted;
    for (const IndexedRule* rule : rules_->targets[target].rules) {
      const LayoutWorkload& owner = layout_->workloads()[rule->owner];
      const bool solved = rule->required() && (rule->local() || rule->binds_newcomers());
      if (solved || owner.pods.empty()) continue;
      NodeDomains& domains = DomainsFor(*rule);
      const auto [pods, added] = counted.try_emplace(&domains);
      if (added) pods->second = CountSelected(*rule, domains);
      const bool spread = rule->type == RuleType::kSpread;
      const int64_t growth = spread ? SpreadGrowth(*rule, pods->second) : AffinityGrowth(*rule, pods->second);
      weight += growth * rule->weight;
      if (growth <= 0) continue;
      Blame(*rule, (rule->required() ? broken : worsened).culprits);
      if (!rule->required()) {
        worsen(owner);
      } else if (broken.verdict.reason.empty()) {
        broken.verdict = {spread ? reason::kPodSpread : reason::kPodAffinity,
                          fmt::format("moving its pods would break the {} of {} over {}",
                                      spread ? "spread" : "affinity", owner.FullName(), rule->key)};
      }
    }
  }
  if (!broken.verdict.reason.empty()) return broken;
  return weight > 0 ? std::optional(std::move(worsened)) : std::nullopt;
}

std::optional<MoveFault> MoveCheck::OnPool(const NodePool& pool, const NodeSpread& spread) {
  outcome::NodeSpreadTally before(launchers(), pool, spread);
  outcome::NodeSpreadTally after = before;
  IdVector<NodeId, int64_t> pods_before(layout_->node_count());
  IdVector<NodeId, int64_t> pods_after(layout_->node_count());
  if (spread.by == SpreadMeasure::kPods) {
    for (const LayoutPod& pod : layout_->pods()) {
      if (pod.movable && pod.was) ++pods_before[pod.was];
      if (pod.movable && pod.node) ++pods_after[pod.node];
    }
  }
  const auto add = [&](outcome::NodeSpreadTally& tally, NodeId id, int64_t pods) {
    const core::NodeShape& shape = layout_->node(id).shape;
    tally.Add(tally.DomainOf(shape.labels), tally.AmountOf(shape.resources.capacity, pods));
  };
  for (const NodeId id : layout_->node_ids()) {
    if (!layout_->node(id).CountsFor(pool)) continue;
    if (layout_->WasAlive(id)) add(before, id, pods_before[id]);
    if (layout_->node(id).alive) add(after, id, pods_after[id]);
  }
  const int64_t allowed = std::max<int64_t>(spread.max_skew, before.Largest().size);
  if (after.Largest().size <= allowed) return std::nullopt;
  MoveFault fault{{reason::kNodeSpread, fmt::format("removing it would raise the skew of pool {} over {} above {}",
                                                    pool.name, spread.topology_key, allowed)}};
  // Gives back removals in the lowest domain, the last chosen first, until the skew is allowed.
  std::vector<NodeId> left = layout_->removed();
  for (auto skew = after.Largest(); skew.size > allowed; skew = after.Largest()) {
    const auto last = std::find_if(left.rbegin(), left.rend(), [&](NodeId id) {
      return layout_->node(id).CountsFor(pool) && after.DomainOf(layout_->node(id).shape.labels) == skew.lowest;
    });
    if (last == left.rend()) break;
    fault.culprits.push_back(*last);
    add(after, *last, pods_before[*last]);
    left.erase(last.base() - 1);
  }
  return fault;
}

std::optional<MoveFault> MoveCheck::OnLoad(const NodePool& pool, const NodeSpread& spread) {
  const outcome::NodeSpreadTally tally(launchers(), pool, spread);
  const std::vector<std::string_view>& domains = tally.launchable();
  std::vector<int64_t> shares;
  shares.reserve(domains.size());
  for (const std::string_view domain : domains) shares.push_back(tally.WeightOf(domain));
  IdVector<NodeId, size_t> domain_of(layout_->node_count(), domains.size());
  for (const NodeId id : layout_->node_ids()) {
    if (!layout_->node(id).CountsFor(pool)) continue;
    domain_of[id] = std::ranges::find(domains, tally.DomainOf(layout_->node(id).shape.labels)) - domains.begin();
  }
  std::vector<int64_t> before(domains.size());
  std::vector<int64_t> after(domains.size());
  int64_t one_pod = 0;
  for (const LayoutWorkload& workload : layout_->workloads()) {
    const int64_t cpu = workload.spec.requests.Get(kCpu).millis();
    const auto add = [&](NodeId node, std::vector<int64_t>& loads) {
      if (!node || domain_of[node] == domains.size()) return;
      loads[domain_of[node]] += cpu;
      one_pod = std::max(one_pod, cpu);
    };
    for (const PodId id : workload.pods) {
      if (!layout_->pod(id).movable) continue;
      add(layout_->pod(id).was, before);
      add(layout_->pod(id).node, after);
    }
  }
  const int points = layout_->problem().policy.node_spread_load_points;
  const std::vector<char> owed = core::DomainsOwedLoad(spread, before);
  if (core::LoadShares(after, shares, owed).Excess(points, one_pod) <=
      core::LoadShares(before, shares, owed).Excess(points, one_pod))
    return std::nullopt;
  return MoveFault{
      {reason::kNodeSpread,
       fmt::format("removing it would leave the load of pool {} more than {} points from its shares over {}", pool.name,
                   points, spread.topology_key),
       "give the spread `by: nodes`"}};
}

std::optional<MoveFault> MoveCheck::OnPools(bool with_preferences) {
  for (const NodePool& pool : layout_->cluster().pools()) {
    for (const NodeSpread& spread : pool.spreads) {
      if (!spread.required && (!with_preferences || layout_->problem().settings.ignore_preferences)) continue;
      if (std::optional<MoveFault> fault = OnPool(pool, spread)) return fault;
      if (!with_preferences || !core::SpreadsLoad(layout_->problem().policy, spread)) continue;
      if (std::optional<MoveFault> fault = OnLoad(pool, spread)) return fault;
    }
  }
  return std::nullopt;
}

std::optional<MoveFault> MoveCheck::OnStaticPools() const {
  for (const NodePool& pool : layout_->cluster().pools()) {
    if (!pool.replicas) continue;
    int64_t missing = *pool.replicas - layout_->Staying(pool);
    std::vector<NodeId> culprits;
    for (auto id = layout_->removed().rbegin(); id != layout_->removed().rend() && missing > 0; ++id) {
      if (layout_->node(*id).pool != &pool || core::IsForced(layout_->node(*id).cause)) continue;
      culprits.push_back(*id);
      --missing;
    }
    if (culprits.empty()) continue;
    return MoveFault{
        {"STATIC_POOL",
         fmt::format("pool {} is set to {} nodes, and cannot launch a replacement", pool.name, *pool.replicas),
         "check its limits, its quotas and the stock"},
        std::move(culprits)};
  }
  return std::nullopt;
}

}  // namespace stowage::consolidate
