#include "core/consolidate/subproblem.h"

#include "core/consolidate/replica_check.h"
#include "core/problem/apply.h"
#include "core/problem/closed_pool.h"
#include "core/problem/load_share.h"
#include "core/problem/matching.h"
#include "core/problem/signature.h"

namespace stowage::consolidate {
namespace {

bool CountsPods(const Policy& policy, const NodePool& pool) {
  return std::ranges::any_of(pool.spreads, [&](const NodeSpread& spread) {
    return spread.by == SpreadMeasure::kPods || core::SpreadsLoad(policy, spread);
  });
}

// A set with no pod, whose rules make a solve tell nodes apart by these labels, and keep them in fallbacks.
PodSet ReaderOf(std::string name, const explain::Names& keys) {
  PodSet reader{.name = std::move(name)};
  for (const std::string& key : keys) reader.spec.anti_affinity.push_back({.topology_key = key});
  return reader;
}

// Catalog quotas cannot be drawn down, so they move into the problem.
std::shared_ptr<const Catalog> WithoutQuotas(const std::shared_ptr<const Catalog>& catalog) {
  if (catalog->inventory().quotas.empty()) return catalog;
  Inventory inventory = catalog->inventory();
  inventory.quotas.clear();
  return Catalog::Create(std::move(inventory)).value();
}

// Of a running node's labels, those that a solve could read, whichever pods it places.
explain::Names KeysThatMatter(const core::Cluster& cluster) {
  explain::Names keys(cluster.keys_read().begin(), cluster.keys_read().end());
  keys.insert({kHostnameLabel, kNodePoolLabel, kRegionLabel, kZoneLabel});
  for (const core::Workload& workload : cluster.workloads()) {
    core::ForEachSelectedLabel(workload.spec, [&](const std::string& key, const auto&) { keys.insert(key); });
    for (const core::PodRule& rule : workload.rules) {
      if (!keys.contains(rule.key)) keys.emplace(rule.key);
    }
  }
  return keys;
}

}  // namespace

Reducer::Reducer(const Layout& layout, const RuleIndex& rules)
    : layout_(&layout), rules_(&rules), label_keys_(KeysThatMatter(layout.cluster())) {
  const Problem& whole = layout.problem();
  base_ = {.catalog = WithoutQuotas(whole.catalog),
           .pools = layout.cluster().pools(),
           .daemon_sets = whole.daemon_sets,
           .node_classes = whole.node_classes,
           .overlays = whole.overlays,
           .sold_out = whole.sold_out,
           .namespace_labels = whole.namespace_labels,
           .home_region = layout.cluster().home_region(),
           .policy = whole.policy,
           .settings = whole.settings,
           .now = whole.now};
  for (const RuleTarget& target : rules.targets) {
    for (const IndexedRule* rule : target.rules) {
      if (!rule->key.empty() && rule->key != kHostnameLabel) {
        look_keys_.emplace(rule->key);
        if (rule->required()) topology_keys_.emplace(rule->key);
      }
      if (rule->type != RuleType::kSpread || rule->local()) continue;
      const PodSpec& spec = layout.workloads()[rule->owner].spec;
      for (const auto& [key, value] : spec.node_selector) look_keys_.insert(key);
      for (const Requirements& term : spec.node_affinity) {
        for (const Requirement& each : term) look_keys_.insert(each.key);
      }
    }
  }
  look_keys_.insert(kNodePoolLabel);
  if (whole.policy.keep_zones) look_keys_.insert(kZoneLabel);
  // Fallbacks must keep the labels that the whole cluster's rules read.
  if (!topology_keys_.empty()) base_.pods.push_back(ReaderOf("topology-keys", topology_keys_));
}

int Reducer::LookOf(NodeId node) {
  look_of_.resize(layout_->node_count(), -1);
  if (look_of_[node] >= 0) return look_of_[node];
  const core::NodeShape& shape = layout_->node(node).shape;
  core::Signature look;
  for (const std::string& key : look_keys_) {
    const std::string* value = FindLabel(shape.labels, key);
    value == nullptr ? look << -1 : look << *value;
  }
  return look_of_[node] = core::Intern(looks_, (look << *shape.taints).text()).first;
}

void Reducer::ChooseReceivers(const Wanted& wanted, bool for_saving, bool only_free, Roles& roles) const {
  // Choices for each pod, beyond which more nodes cost time and seldom help.
  constexpr int kChoices = 4;
  constexpr int kAlwaysFew = 48;
  const auto& workloads = layout_->workloads();
  Load least(layout_->resources().size(), std::numeric_limits<int64_t>::max());
  std::vector<std::pair<WorkloadId, int>> by_rank(wanted.begin(), wanted.end());
  std::sort(by_rank.begin(), by_rank.end(),
            [&](auto a, auto b) { return workloads[a.first].rank < workloads[b.first].rank; });
  for (const auto& [workload, pods] : wanted) {
    for (size_t at = 0; at < least.size(); ++at) least[at] = std::min(least[at], workloads[workload].load[at]);
  }
  std::vector<NodeId> roomy;
  for (const NodeId at : layout_->Alive()) {
    const LayoutNode& node = layout_->node(at);
    if (roles[at] != Role::kAbsent && node.receives(for_saving) && (!only_free || node.free()) &&
        Fits(least, node.spare)) {
      roomy.push_back(at);
    }
  }
  int64_t spare_choices = kAlwaysFew;
  for (const auto& each : by_rank) {
    spare_choices += int64_t{kChoices} * each.second;
    std::erase_if(roomy, [&](NodeId at) {
      if (spare_choices == 0 || !Fits(workloads[each.first].load, layout_->node(at).spare)) return false;
      if (!layout_->Admits(each.first, at)) return false;
      roles[at] = Role::kOpen;
      --spare_choices;
      return true;
    });
  }
}

core::Surroundings Reducer::SurroundingsOf(const std::vector<NodeId>& leaving, const Wanted& wanted,
                                           const Roles& roles) const {
  core::Surroundings around;
  const auto now = [](const LayoutPod& pod) { return pod.node; };
  const auto staying = [&](const LayoutPod& pod) {
    return pod.node && roles[pod.node] != Role::kAbsent ? pod.node : NodeId();
  };
  for (const auto& [workload, pods] : wanted) {
    const core::ReplicaGroup* group = rules_->replicas.Of(workload.index());
    if (group == nullptr) continue;
    around.workloads[group->name] = {.count = group->replicas,
                                     .might_lose_zones = base_.policy.keep_zones &&
                                                         ZonesUpToTwo(*layout_, *group, staying) < 2 &&
                                                         ZonesUpToTwo(*layout_, *group, now) == 2};
  }
  if (leaving.empty() || (base_.policy.max_spot_type_percent <= 0 && base_.policy.spot_fallback_types <= 0))
    return around;
  absl::flat_hash_map<std::string_view, int> nodes_by_type;
  for (const NodeId at : layout_->Alive()) {
    const LayoutNode& node = layout_->node(at);
    if (node.spot_type == nullptr) continue;
    (roles[at] == Role::kAbsent ? around.spot_price_given_back : around.spot_price) += node.cost;
    if (roles[at] != Role::kAbsent) ++nodes_by_type[*node.spot_type];
  }
  for (const auto& [type, nodes] : nodes_by_type) around.spot_nodes_by_type.emplace(type, nodes);
  return around;
}

Reducer::Needs Reducer::NeedsOf(const Wanted& wanted, const core::Surroundings& around) const {
  const auto& workloads = layout_->workloads();
  Needs needs(workloads.size(), Need::kNone);
  std::map<RuleTargetId, Need> selected;
  const auto raise = [&](Need& need, const IndexedRule& rule) {
    need = std::max(need, rule.local() && !core::IsMetOverFewHosts(base_.policy, rule) ? Need::kNear : Need::kAll);
  };
  std::set<RuleTargetId> selecting;
  bool ports = false;
  bool volumes = false;
  for (const auto& [workload, pods] : wanted) {
    for (const IndexedRule& rule : rules_->own[workload]) raise(selected[rule.target], rule);
    selecting.insert(rules_->selected_in[workload].begin(), rules_->selected_in[workload].end());
    ports = ports || !workloads[workload].spec.host_ports.empty();
    volumes = volumes || !workloads[workload].spec.volumes.empty();
    const core::ReplicaGroup* group = rules_->replicas.Of(workload.index());
    if (group == nullptr) continue;
    const Need need = around.workloads.at(group->name).might_lose_zones ? Need::kAll : Need::kNear;
    for (const int set : group->sets) needs[WorkloadId(set)] = need;
  }
  for (const RuleTargetId target : selecting) {
    for (const IndexedRule* rule : rules_->targets[target].rules) {
      if (rule->Requires(RuleType::kAntiAffinity)) raise(needs[rule->owner], *rule);
    }
  }
  const bool all_pods =
      std::ranges::any_of(base_.pools, [&](const NodePool& pool) { return CountsPods(base_.policy, pool); });
  for (const auto& [target, need] : selected) {
    for (const WorkloadId id : rules_->targets[target].workloads) needs[id] = std::max(needs[id], need);
  }
  if (!all_pods && !ports && !volumes) return needs;
  for (const WorkloadId id : workloads.ids()) {
    const PodSpec& spec = workloads[id].spec;
    if (all_pods || (ports && !spec.host_ports.empty()) || (volumes && !spec.volumes.empty())) {
      needs[id] = std::max(needs[id], Need::kNear);
    }
  }
  return needs;
}

Node Reducer::Copy(NodeId node, bool open, const Needs& needs) const {
  const LayoutNode& each = layout_->node(node);
  const core::NodeResources& resources = each.shape.resources;
  Node copy{.name = each.object->name,
            .taints = each.object->taints,
            .capacity = resources.capacity,
            .allocatable = resources.allocatable,
            .state = open ? NodeState::kReady : NodeState::kUnhealthy,
            .price_per_hour = each.cost};
  for (const std::string& key : label_keys_) {
    if (const std::string* value = FindLabel(each.object->labels, key))
      copy.labels.emplace_hint(copy.labels.end(), key, *value);
  }
  if (each.object->state == NodeState::kDeleting) copy.state = NodeState::kDeleting;
  if (!open) return copy;
  Load room = each.spare;
  for (const PodId pod : each.pods) {
    const WorkloadId workload = layout_->pod(pod).workload;
    if (needs[workload] != Need::kNone) AddLoad(layout_->workloads()[workload].load, 1, room);
  }
  for (size_t at = 0; at < room.size(); ++at) {
    const std::string& name = layout_->resources()[at];
    // The solve will take the pool's headroom off again.
    const int percent = name == kCpu || name == kMemory ? std::max(100 - resources.headroom_percent, 1) : 100;
    const internal::Wide amount = (internal::Wide{std::max<int64_t>(room[at], 0)} * 100 + percent - 1) / percent;
    copy.allocatable[name] = Quantity::Millis(internal::Saturate(amount));
  }
  return copy;
}

void Reducer::AddPods(const std::vector<PodId>& pending, const Needs& needs, const Roles& roles,
                      const IdVector<NodeId, const std::string*>& homes, Subproblem& sub) const {
  const auto& workloads = layout_->workloads();
  std::map<int, std::pair<WorkloadId, std::vector<Pod>>> pods_by_rank;
  const auto pods_of = [&](WorkloadId workload) -> std::vector<Pod>& {
    return pods_by_rank.try_emplace(workloads[workload].rank, workload, std::vector<Pod>()).first->second.second;
  };
  for (const PodId pod : pending) pods_of(layout_->pod(pod).workload).push_back({std::to_string(pod.index())});
  for (const WorkloadId workload : workloads.ids()) {
    if (needs[workload] == Need::kNone) continue;
    std::vector<Pod>* pods = nullptr;
    for (const PodId at : workloads[workload].pods) {
      const LayoutPod& pod = layout_->pod(at);
      if (!pod.node || roles[pod.node] == Role::kAbsent) continue;
      if (roles[pod.node] == Role::kStandIn && needs[workload] != Need::kAll) continue;
      if (pods == nullptr) pods = &pods_of(workload);
      pods->push_back({std::to_string(at.index()), *homes[pod.node], pod.terminating()});
    }
  }
  for (auto& [rank, entry] : pods_by_rank) {
    const LayoutWorkload& workload = workloads[entry.first];
    sub.size += 2 + std::ssize(entry.second) / 4;
    sub.problem.pods.push_back(
        {workload.name, workload.namespace_name, 0, std::move(entry.second), workload.spec, workload.role});
  }
}

void Reducer::ReduceLimits(const Roles& roles, Problem& problem) const {
  for (NodePool& pool : problem.pools) {
    if (pool.limits.empty()) continue;
    const NodePool* original = layout_->cluster().FindPool(pool.name);
    Resources unseen;
    int64_t nodes = 0;
    for (const NodeId at : layout_->Alive()) {
      const LayoutNode& node = layout_->node(at);
      if (node.pool != original || (roles[at] == Role::kAbsent && node.planned)) continue;
      ++nodes;
      if (roles[at] <= Role::kStandIn) unseen += node.shape.resources.capacity;
    }
    for (const Node& node : problem.nodes) nodes -= layout_->cluster().PoolOf(node) == original ? 1 : 0;
    unseen[kNodes] = Quantity::Units(nodes);
    for (const auto& [name, limit] : original->limits)
      pool.limits[name] = std::max(limit - unseen.Get(name), Quantity());
    // A pool that is past any limit launches nothing.
    const auto is_past = [&](const Resources::Entry& limit) { return unseen.Get(limit.first) > limit.second; };
    if (std::any_of(original->limits.begin(), original->limits.end(), is_past)) core::StopLaunches(pool);
  }
}

void Reducer::ReduceQuotas(const Roles& roles, Problem& problem) {
  const std::vector<const Quota*>& quotas = layout_->cluster().quotas();
  for (const Quota* quota : quotas) problem.quotas.emplace_back(*quota).counts_running = false;
  while (quotas_of_.size() < layout_->node_count()) {
    const Labels& labels = layout_->node(quotas_of_.next_id()).shape.labels;
    std::vector<int>& matching = quotas_of_.emplace_back();
    for (int at = 0; at < std::ssize(quotas); ++at) {
      if (Matches(quotas[at]->requirements, labels)) matching.push_back(at);
    }
  }
  std::map<std::string_view, int64_t> bought;
  for (const NodeId at : layout_->Alive()) {
    const LayoutNode& node = layout_->node(at);
    if (node.planned && roles[at] == Role::kAbsent) continue;
    if (node.planned && base_.catalog->FindOffering(node.object->offering_id)->available) {
      ++bought[node.object->offering_id];
    }
    for (const int index : quotas_of_[at]) {
      const Quota& quota = *quotas[index];
      Quantity drawn = quota.counts_running ? core::QuotaDraw(quota, node.shape.resources.capacity) : Quantity();
      if (node.planned) drawn = core::DrawOf(quota, *node.planned, *node.object, std::ssize(node.pods));
      problem.quotas[index].amount = std::max(problem.quotas[index].amount - drawn, Quantity());
    }
  }
  for (const auto& [id, nodes] : bought) {
    const Offering& offering = *base_.catalog->FindOffering(id);
    problem.quotas.push_back(core::StockQuota(offering, offering.available.value_or(0) - nodes));
  }
}

Subproblem Reducer::Build(const std::vector<NodeId>& leaving, const std::vector<PodId>& pending, bool alone) {
  constexpr int64_t kSizeOfAnySolve = 600;
  Roles roles(layout_->node_count(), Role::kAbsent);
  for (const NodeId at : layout_->Alive())
    roles[at] = CountsNodes(layout_->node(at).pool) ? Role::kShut : Role::kStandIn;
  for (const NodeId at : leaving) roles[at] = Role::kAbsent;
  Wanted wanted;
  for (const PodId pod : pending) ++wanted[layout_->pod(pod).workload];
  const bool for_saving = !leaving.empty() && !layout_->node(leaving.front()).eligibility.due;
  // Pods that run for nothing must not make a node that is paid for harder to give back.
  const auto is_free = [&](NodeId at) { return layout_->node(at).free() && !layout_->node(at).pool->replicas; };
  if (!alone) ChooseReceivers(wanted, for_saving, for_saving && std::ranges::all_of(leaving, is_free), roles);

  Subproblem sub{.problem = base_, .around = SurroundingsOf(leaving, wanted, roles)};
  const Needs needs = NeedsOf(wanted, sub.around);
  if (std::ranges::any_of(sub.around.workloads, [](const auto& each) { return each.second.might_lose_zones; }))
    sub.problem.pods.push_back(ReaderOf("zones", {kZoneLabel}));
  IdVector<NodeId, const std::string*> homes(layout_->node_count());
  std::map<int, const std::string*> stand_ins;
  for (const NodeId at : layout_->Alive()) {
    if (roles[at] == Role::kAbsent) continue;
    homes[at] = &layout_->node(at).object->name;
    if (roles[at] == Role::kStandIn) {
      const auto [stand_in, added] = stand_ins.try_emplace(LookOf(at), homes[at]);
      homes[at] = stand_in->second;
      if (!added) continue;
    }
    Node& node = sub.problem.nodes.emplace_back(Copy(at, roles[at] == Role::kOpen, needs));
    if (roles[at] == Role::kStandIn) node.capacity = node.allocatable = {};
  }
  AddPods(pending, needs, roles, homes, sub);
  ReduceLimits(roles, sub.problem);
  ReduceQuotas(roles, sub.problem);
  // The local search gives most of its work to the first pods.
  constexpr int64_t kSearchedPods = 100;
  constexpr int64_t kSizeOfSearch = 15;
  sub.size += kSizeOfSearch * std::min<int64_t>(std::ssize(pending), kSearchedPods);
  sub.size +=
      kSizeOfAnySolve + std::ssize(pending) + 3 * std::ssize(sub.problem.nodes) + std::ssize(layout_->Alive()) / 16;
  return sub;
}

}  // namespace stowage::consolidate
