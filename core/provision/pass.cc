#include "core/provision/pass.h"

#include <algorithm>

#include "core/problem/catalog_index.h"
#include "core/problem/node_classes.h"
#include "core/problem/pod_loss.h"
#include "core/problem/prefetch.h"
#include "core/problem/quick_pairing.h"
#include "fmt/format.h"

namespace stowage::provision {

NodeState Worker::State() const {
  if (claim == nullptr) return node->state;
  switch ((*claim)->phase) {
    case ClaimPhase::kLaunching:
    case ClaimPhase::kBooting:
      return NodeState::kBooting;
    case ClaimPhase::kReady:
      return node != nullptr ? node->state : NodeState::kDeleting;
    case ClaimPhase::kDraining:
      return (*claim)->cause == RemovalCause::kInterrupted ? NodeState::kInterrupted : NodeState::kDeleting;
    case ClaimPhase::kTerminating:
      break;
  }
  return NodeState::kDeleting;
}

bool Worker::Up() const {
  if (node == nullptr || node->state != NodeState::kReady) return false;
  if (claim == nullptr || In(ClaimPhase::kReady)) return true;
  if (!In(ClaimPhase::kBooting)) return false;
  // A device plugin reports its resource some time after the node is ready, and so does a driver its slices.
  return std::none_of((*claim)->requests.begin(), (*claim)->requests.end(), [&](const Resources::Entry& wanted) {
    const std::string& name = wanted.first;
    if (name.starts_with(kDevicesPrefix))
      return std::ranges::count(node->devices, name.substr(std::string_view(kDevicesPrefix).size()),
                                &DeviceSlice::driver) == 0;
    return name.find('/') != std::string::npos && !name.starts_with(kAttachLimitPrefix) && wanted.second > Quantity() &&
           (*claim)->allocatable.Get(name) > Quantity() && node->allocatable.Get(name) == Quantity();
  });
}

bool Worker::RunsWorkload() const {
  return std::any_of(pods.begin(), pods.end(),
                     [](BoundPod each) { return each.set->role != PodRole::kDaemon && !each.stuck; });
}

int64_t Worker::PodsToPlace() const {
  return std::ranges::count_if(pods, [](BoundPod each) { return core::NeedsPlace(*each.set, *each.pod); });
}

bool Worker::LetGo() const {
  return (*claim)->released || ((*claim)->cause && !claim->by_choice()) ||
         (node != nullptr && node->state == NodeState::kDeleting);
}

ProvisionPass::ProvisionPass(State& memory, const Snapshot& seen, const devices::Lowered* of_devices)
    : state(memory),
      options(memory.options),
      snapshot(seen),
      problem(seen.problem),
      lowered(of_devices),
      pools(problem.pools),
      node_classes(problem.node_classes),
      now(memory.clock.now()),
      provider_changed(memory.provider_generation.value_or(seen.provider_generation) != seen.provider_generation),
      by_name_(problem.nodes.size() + seen.claims.size()) {
  state.provider_generation = seen.provider_generation;
  core::NameClasses(pools, node_classes);
  for (const Node& node : problem.nodes) core::Prefetch(node.name);
  for (const Node& node : problem.nodes) {
    by_name_[node.name] = IndexOf(&node);
    workers.push_back({.node = &node});
  }
  PairClaims();
  SeatPods();
  MarkStuckPods();
  LinkSteps();
}

Worker& ProvisionPass::Pair(int index, TrackedClaim& claim) {
  if (index < 0 || workers[index].claim != nullptr) {
    index = static_cast<int>(workers.size());
    workers.emplace_back();
  }
  workers[index].claim = &claim;
  if (int& named = by_name_[claim->name]; named < 0) named = index;
  return workers[index];
}

void ProvisionPass::PairClaims() {
  std::vector<const Claim*> claims;
  for (const TrackedClaim& claim : state.claims.all()) claims.push_back(&*claim);
  const std::vector<const Node*> nodes = core::PairQuickly(problem.nodes, claims);
  auto node = nodes.begin();
  for (TrackedClaim& claim : state.claims.all()) Pair(IndexOf(*node++), claim);
}

void ProvisionPass::CompleteLabels() {
  if (state.offerings.catalog() == nullptr) return;
  const CatalogIndex& index = CatalogIndex::Of(*state.offerings.catalog());
  for (Worker& worker : workers) {
    if (worker.claim == nullptr || worker.node == nullptr || worker.claim->node_has_labels) continue;
    const Claim& claim = **worker.claim;
    Labels lacking;
    for (const auto& label : claim.labels) {
      if (!worker.node->labels.contains(label.first) && index.Find(label.first) != nullptr) lacking.insert(label);
    }
    worker.claim->node_has_labels = lacking.empty() && !worker.claim->starting();
    if (lacking.empty()) continue;
    Node& completed = completed_nodes_.emplace_back(*worker.node);
    completed.labels.merge(lacking);
    worker.node = &completed;
  }
}

void ProvisionPass::SeatPods() {
  state.seating.Read(problem.pods, by_name_, workers.size());
  for (size_t at = 0; at < workers.size(); ++at) workers[at].pods = {state.seating, at};
  for (size_t at = 0; at < problem.pods.size(); ++at) {
    const PodSet& set = problem.pods[at];
    if (set.role == PodRole::kHeadroom || set.role == PodRole::kDaemon) continue;
    if (set.replicas > 0 || seating().TallyOf(at).unbound > 0)
      set.ForEachPending([&](std::string name) { pending[std::move(name)] = &set; });
  }
}

void ProvisionPass::MarkStuckPods() {
  // For the kubelet to kill the pod and report that.
  constexpr absl::Duration kSlack = absl::Minutes(1);
  const auto known = std::exchange(state.terminating_since, {});
  for (const int worker : seating().with_terminating_pods()) {
    for (BoundPod& each : state.seating.PodsOn(worker)) {
      if (!each.pod->terminating) continue;
      std::pair key(each.Name(), each.pod->node);
      const auto found = known.find(key);
      const absl::Time since = state.terminating_since[std::move(key)] = found != known.end() ? found->second : now;
      each.stuck = Due(since + each.pod->termination_grace + kSlack);
    }
  }
}

int ProvisionPass::IndexOfWorker(std::string_view name) const { return by_name_.Find(name); }

Worker* ProvisionPass::FindWorker(std::string_view name) { return WorkerAt(IndexOfWorker(name)); }

Worker* ProvisionPass::FindOpenWorker(std::string_view name) {
  Worker* worker = FindWorker(name);
  return worker != nullptr && worker->TakesPods() ? worker : nullptr;
}

Worker* ProvisionPass::FindNode(const Machine& machine) {
  const Worker* named = FindWorker(machine.name);
  if (!nodes_) nodes_.emplace(problem.nodes);
  return WorkerAt(IndexOf(nodes_->Find(machine.id, machine.name, named != nullptr ? named->name() : machine.name)));
}

Worker& ProvisionPass::AddWorker(Claim claim) {
  TrackedClaim& tracked = state.claims.Add(std::move(claim), options.solve.seed, state.clock);
  return Pair(IndexOfWorker(tracked->node), tracked);
}

void ProvisionPass::LinkSteps() {
  for (Worker& worker : workers) worker.removed_by = nullptr;
  for (ActiveStep& active : state.active_steps) {
    for (const std::string& name : active.step.plan.remove_nodes) {
      if (Worker* worker = FindWorker(name); worker != nullptr && !active.over) worker->removed_by = &active;
    }
  }
}

const NodePool* ProvisionPass::FindPool(std::string_view name) const {
  const auto found = std::ranges::find(pools, name, &NodePool::name);
  return found == pools.end() ? nullptr : &*found;
}

const core::Cluster& ProvisionPass::rules() {
  if (rules_) return *rules_;
  rules_problem_ = {.catalog = state.offerings.catalog(),
                    .pools = pools,
                    .node_classes = node_classes,
                    .overlays = problem.overlays,
                    .policy = problem.policy};
  return rules_.emplace(rules_problem_);
}

void ProvisionPass::RefreshCatalog() {
  if (const absl::Status status = state.offerings.Refresh(); !status.ok()) Warn("BAD_CATALOG", "", status.ToString());
  if (rules_problem_.catalog != state.offerings.catalog()) rules_.reset();
}

bool ProvisionPass::Due(absl::Time time) {
  if (time > now) actions.wake_at = std::min(actions.wake_at, time);
  return time <= now;
}

void ProvisionPass::Call(CloudCall call, std::string subject) {
  call.id = state.next_call++;
  state.calls[call.id] = {call.kind, std::move(subject), now};
  actions.calls.push_back(std::move(call));
}

void ProvisionPass::Note(std::string reason, const std::string& claim, std::string message) {
  actions.events.push_back({.reason = std::move(reason), .claim = claim, .message = std::move(message)});
}

void ProvisionPass::Warn(std::string reason, const std::string& claim, std::string message,
                         std::vector<std::string> pods) {
  actions.events.push_back({std::move(reason), true, claim, std::move(pods), std::move(message)});
}

void ProvisionPass::Alarm(std::string reason, const std::string& claim, std::string message, std::string_view subject) {
  std::erase_if(state.alarms, [&](const auto& entry) { return entry.second + absl::Minutes(10) <= now; });
  if (!state.alarms.try_emplace(fmt::format("{} {} {}", reason, claim, subject), now).second) return;
  Warn(std::move(reason), claim, std::move(message));
}

void ProvisionPass::StartDraining(TrackedClaim& claim, RemovalCause cause) {
  claim.Edit().cause = cause;
  claim.SetPhase(ClaimPhase::kDraining, now);
  Note("DRAINING", claim->name, fmt::format("{} is going: {}", claim->name, NameOf(cause)));
}

void ProvisionPass::Retire(TrackedClaim& claim) const {
  claim.SetPhase(ClaimPhase::kTerminating, now);
  claim.on_trial_since = absl::InfiniteFuture();
  claim.SetPods({});
}

bool ProvisionPass::IsInHurry() const {
  return std::any_of(workers.begin(), workers.end(), [](const Worker& worker) {
    return worker.State() == NodeState::kInterrupted && worker.In(ClaimPhase::kDraining) && worker.RunsWorkload() &&
           worker.claim->has_deadline();
  });
}

SolveOptions ProvisionPass::Hurried(SolveOptions solve) const {
  if (IsInHurry()) solve.time_limit = std::min(solve.time_limit, kRepeatAfter);
  return solve;
}

std::optional<core::NodeShape> PromiseOf(const core::Cluster& rules, const Claim& claim, std::string_view offering_id) {
  const NodePool* pool = rules.FindPool(claim.pool);
  const Offering* offering = rules.catalog().FindOffering(offering_id);
  if (pool == nullptr || offering == nullptr) return std::nullopt;
  core::NodeShape shape = core::ShapeOf(rules, *pool, claim.labels, *offering, claim.name);
  shape.resources.BootWith(claim.hugepages);
  return shape;
}

void ExpectOffering(const core::Cluster& rules, std::string_view offering_id, Claim& claim) {
  if (const std::optional<core::NodeShape> promise = PromiseOf(rules, claim, offering_id)) {
    claim.capacity = promise->resources.capacity;
    claim.allocatable = promise->resources.allocatable;
    // Their names are good for one pass.
    for (Resources* amounts : {&claim.capacity, &claim.allocatable}) devices::DropStandIns(*amounts);
  }
}

}  // namespace stowage::provision
