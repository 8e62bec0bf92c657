#include "core/consolidate/layout.h"

#include "core/problem/apply.h"
#include "core/problem/matching.h"
#include "core/problem/signature.h"

namespace stowage::consolidate {
namespace {

// The same in every process, and fit to be summed.
uint64_t HashOf(std::string_view name) {
  uint64_t mixed = 0;
  for (const char letter : name) mixed = mixed * 1'000'003 + letter;
  return mixed * mixed + mixed;
}

}  // namespace

Layout::Layout(const core::Cluster& cluster, const ConsolidateOptions& options)
    : cluster_(&cluster), options_(&options), pod_budgets_(cluster.problem()) {
  for (const NodePool& pool : cluster.pools()) weights_.push_back(pool.weight);
  std::sort(weights_.begin(), weights_.end(), std::greater<>());
  AddWorkloads();
  Eligibilities eligibilities = EligibilitiesOf(cluster, pod_budgets_, options);
  allowance_ = RemovalAllowance(cluster, pod_budgets_, options, eligibilities);
  for (const Node& object : problem().nodes) {
    const NodeId id = AddNode(object);
    Edit(id).eligibility = std::move(eligibilities[id.index()]);
  }
  DiscountCommitted();
  AddPods();
  for (const NodeId id : node_ids()) {
    if (node(id).object->state == NodeState::kBooting) AwaitDaemons(id);
  }
  Commit();
}

void Layout::AddWorkloads() {
  explain::Names names = {kPods};
  workloads_.reserve(cluster_->workloads().size());
  for (const core::Workload& each : cluster_->workloads()) {
    workloads_.push_back({each});
    for (const auto& [name, amount] : each.spec.requests) {
      if (amount > Quantity() && !names.contains(name)) names.insert(name);
    }
  }
  resources_.assign(names.begin(), names.end());
  absl::flat_hash_map<std::string, int> admissions;
  std::vector<LayoutWorkload*> order;
  for (LayoutWorkload& each : workloads_) {
    for (const std::string& name : resources_) {
      each.load.push_back(name == kPods ? Quantity::Units(1).millis() : each.spec.requests.Get(name).millis());
    }
    each.admission = core::Intern(admissions, core::AdmissionKey(each.spec)).first;
    each.name_hash = HashOf(each.name);
    order.push_back(&each);
  }
  admits_.resize(admissions.size());
  std::stable_sort(order.begin(), order.end(), [](const LayoutWorkload* a, const LayoutWorkload* b) {
    return std::tie(a->namespace_name, a->name) < std::tie(b->namespace_name, b->name);
  });
  for (int rank = 0; rank < std::ssize(order); ++rank) order[rank]->rank = rank;
}

Load Layout::RoomOf(const core::NodeShape& shape) const {
  Load room;
  room.reserve(resources_.size());
  // Half the range, so that taking pods off an unlimited resource cannot saturate.
  for (const std::string& name : resources_)
    room.push_back(std::min(shape.resources.Spare(name, {}), core::kNoLimit / 2));
  return room;
}

NodeId Layout::AddNode(const Node& object) {
  const NodeId id(std::ssize(nodes_));
  node_named_[object.name] = id.index();
  LayoutNode& added = nodes_.emplace_back(
      LayoutNode{.object = &object, .shape = core::ShapeOf(*cluster_, object), .pool = cluster_->PoolOf(object)});
  added.cost = added.shape.price.value_or(Money());
  const std::string* region = added.Label(kRegionLabel);
  if (added.pool != nullptr) added.tier = TierOf(*added.pool, region == nullptr ? "" : *region);
  const std::string* capacity_type = added.Label(kCapacityTypeLabel);
  if (capacity_type != nullptr && *capacity_type == kSpot) added.spot_type = added.Label(kInstanceTypeLabel);
  added.spare = RoomOf(added.shape);
  return id;
}

// A commitment covers running nodes before new ones. At list price they would be replaced, like for like, to get it.
void Layout::DiscountCommitted() {
  IdVector<NodeId, bool> covered(nodes_.size());
  for (const Quota* quota : cluster_->quotas()) {
    if (!quota->discount) continue;
    Quantity left = quota->amount;
    for (const NodeId id : node_ids()) {
      LayoutNode& each = Edit(id);
      if (covered[id] || !Matches(quota->requirements, each.shape.labels)) continue;
      if (quota->counts_running) left -= core::QuotaDraw(*quota, each.shape.resources.capacity);
      if (left < Quantity() || quota->amount == Quantity()) break;
      covered[id] = true;
      const Offering* offering = cluster_->OfferingOf(*each.object);
      if (offering == nullptr) continue;
      const Money list_price = core::PriceOf(*cluster_, *offering, each.shape.labels);
      each.cost = std::min(each.cost, quota->discount->Apply(list_price));
    }
  }
}

PodId Layout::AddPod(const LayoutPod& pod) { return workloads_[pod.workload].pods.emplace_back(pods_.Add(pod)); }

void Layout::AddPods() {
  for (WorkloadId workload(0); workload.index() < std::ssize(problem().pods); ++workload) {
    const PodSet& set = problem().pods[workload.index()];
    for (const Pod& pod : set.pods) {
      const auto named = node_named_.find(pod.node);
      const NodeId home = named == node_named_.end() ? NodeId() : NodeId(named->second);
      const bool movable = !home || core::NeedsPlace(set, pod);
      const LayoutPod each{.workload = workload, .object = &pod, .movable = movable, .origin = home, .was = home};
      if (core::IsReturning(set, pod)) returning_.push_back(each);
      if (home || (pod.node.empty() && !pod.terminating)) Seat(AddPod(each), home);
    }
    for (int at = 0; at < set.replicas; ++at) AddPod({.workload = workload, .ordinal = at, .movable = true});
  }
}

void Layout::AwaitDaemons(NodeId id) {
  std::vector<const PodSet*> present;
  for (const PodId each : node(id).pods) present.push_back(&problem().pods[pods_[each].workload.index()]);
  for (const int daemon : core::DaemonsAwaited(problem(), node(id).shape.labels, *node(id).shape.taints, present)) {
    Shift(AddPod({.workload = WorkloadId(cluster_->WorkloadOfDaemon(daemon))}), id);
  }
}

int Layout::TierOf(const NodePool& pool, const std::string& region) const {
  const bool away = !region.empty() && cluster_->IsAway(&pool, region);
  return 2 * static_cast<int>(std::find(weights_.begin(), weights_.end(), pool.weight) - weights_.begin()) +
         (away ? 1 : 0);
}

std::string Layout::NameOf(PodId pod) const {
  const LayoutPod& each = pods_[pod];
  const LayoutWorkload& workload = WorkloadOf(pod);
  return workload.namespace_name + '/' +
         (each.object != nullptr ? each.object->name : workload.name + '-' + std::to_string(each.ordinal));
}

std::vector<PodId> Layout::MovablePods(NodeId id) const {
  std::vector<PodId> movable = node(id).pods;
  std::erase_if(movable, [&](PodId each) { return !pods_[each].movable; });
  return movable;
}

bool Layout::Admits(WorkloadId workload, NodeId id) const {
  IdVector<NodeId, std::optional<bool>>& known = admits_[workloads_[workload].admission];
  if (known.next_id() <= id) known.resize(nodes_.size());
  if (!known[id]) known[id] = core::Admits(workloads_[workload].spec, node(id).shape.labels, *node(id).shape.taints);
  return *known[id];
}

const std::vector<NodeId>& Layout::Alive() const {
  if (alive_) return *alive_;
  struct Key {
    Money cost;
    const Load* spare;
    uint64_t contents;
    std::string_view zone;
    NodeId id;
  };
  std::vector<Key> keys;
  for (const NodeId id : node_ids()) {
    const LayoutNode& each = node(id);
    if (!each.alive) continue;
    uint64_t contents = 0;
    for (const PodId pod : each.pods) {
      if (pods_[pod].movable) contents += WorkloadOf(pod).name_hash;
    }
    const std::string* zone = each.Label(kZoneLabel);
    keys.push_back({each.cost, &each.spare, contents, zone == nullptr ? std::string_view() : *zone, id});
  }
  std::sort(keys.begin(), keys.end(), [](const Key& a, const Key& b) {
    return std::tie(b.cost, *a.spare, a.contents, a.zone, a.id) < std::tie(a.cost, *b.spare, b.contents, b.zone, b.id);
  });
  alive_.emplace().reserve(keys.size());
  for (const Key& key : keys) alive_->push_back(key.id);
  return *alive_;
}

Money Layout::Price() const {
  Money price;
  for (const LayoutNode& each : nodes_) {
    if (each.alive) price += each.shape.price.value_or(Money());
  }
  return price;
}

int64_t Layout::Staying(const NodePool& pool) const {
  return std::ranges::count_if(nodes_, [&](const LayoutNode& each) { return each.alive && each.CountsFor(pool); });
}

void Layout::Seat(PodId id, NodeId to) {
  const Load& load = WorkloadOf(id).load;
  if (const NodeId from = std::exchange(pods_[id].node, to)) {
    std::vector<PodId>& list = Edit(from).pods;
    list.erase(std::find(list.rbegin(), list.rend(), id).base() - 1);
    AddLoad(load, 1, Edit(from).spare);
  }
  if (!to) return;
  Edit(to).pods.push_back(id);
  AddLoad(load, -1, Edit(to).spare);
}

void Layout::Shift(PodId id, NodeId to) {
  if (pods_[id].node == pods_[id].was) shifted_.push_back(id);
  Seat(id, to);
}

void Layout::CountRemoval(NodeId id, int64_t times) {
  const LayoutNode& each = node(id);
  if (!each.planned) allowance_.Count(*each.pool, each.eligibility, each.cause, times);
}

void Layout::Apply(LayoutMove move) {
  alive_.reset();
  for (auto& [planned, pods] : move.launches) {
    planned.name = "(new node " + std::to_string(launched_.size() + 1) + ')';
    planned.labels.erase(kHostnameLabel);
    planned.pods.clear();
    planned.headroom.clear();
    const NodeId id = AddNode(launched_.emplace_back(core::ReadyNode(*cluster_, planned)));
    Edit(id).planned = std::move(planned);
    Edit(id).changed_at = moves_;
    AwaitDaemons(id);
    for (const PodId each : pods) move.shifts.emplace_back(each, id);
  }
  for (const auto& [id, cause] : move.removals) {
    LayoutNode& each = Edit(id);
    each.alive = false;
    each.leaving = true;
    each.cause = cause;
    removed_.push_back(id);
    CountRemoval(id, 1);
    if (!each.planned) each.changed_at = moves_;
    while (!each.pods.empty()) Shift(each.pods.back(), NodeId());
  }
  for (const auto& [id, to] : move.shifts) Shift(id, to);
}

void Layout::Revive(NodeId removed, NodeId planned, const std::vector<PodId>& residents) {
  alive_.reset();
  const std::vector<PodId>& unbought = node(planned).pods;
  for (const PodId resident : residents) {
    const LayoutPod& each = pods_[resident];
    if (each.movable && each.node != planned) {
      const auto can_swap = [&](PodId other) {
        return pods_[other].workload == each.workload && pods_[other].origin != removed;
      };
      Shift(*std::ranges::find_if(unbought, can_swap), each.node);
    }
    Shift(resident, removed);
  }
  while (!unbought.empty()) Shift(unbought.back(), pods_[unbought.back()].movable ? removed : NodeId());
  Edit(planned).alive = false;
  Edit(removed).alive = true;
  Note(removed, {reason::kNoSaving, "its replacement would be a node of the same kind"});
  CountRemoval(removed, -1);
  for (const PodId each : shifted_) pods_[each].was = pods_[each].node;
  shifted_.clear();
  ++moves_;
}

void Layout::Commit() {
  for (const PodId id : shifted_) {
    LayoutPod& each = pods_[id];
    if (each.was && !node(each.was).planned) each.anchor = each.was;
    each.was = each.node;
  }
  shifted_.clear();
  for (const NodeId id : std::exchange(removed_, {})) Edit(id).leaving = false;
  first_launch_ = node_ids().end();
  ++moves_;
}

void Layout::Undo() {
  alive_.reset();
  for (auto each = shifted_.rbegin(); each != shifted_.rend(); ++each) Seat(*each, pods_[*each].was);
  for (const NodeId id : removed_) {
    Edit(id).alive = true;
    Edit(id).leaving = false;
    CountRemoval(id, -1);
  }
  for (; first_launch_ != node_ids().end(); ++first_launch_) Edit(first_launch_).alive = false;
  shifted_.clear();
  removed_.clear();
}

}  // namespace stowage::consolidate
