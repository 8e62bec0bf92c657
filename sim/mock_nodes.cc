// MockCluster's nodes and claims.
#include <algorithm>

#include "core/problem/matching.h"
#include "core/problem/node_shape.h"
#include "sim/mock_cluster.h"

namespace stowage::sim {

Node* MockCluster::FindNode(const std::string& name) {
  std::vector<Node>& nodes = snapshot_.problem.nodes;
  const auto found = std::ranges::find(nodes, name, &Node::name);
  return found == nodes.end() ? nullptr : &*found;
}

void MockCluster::Clear(const std::string& node, bool by_cloud) {
  for (size_t s = 0; s < sets().size(); ++s) {
    for (size_t i = sets()[s].pods.size(); i-- > 0;) {
      if (sets()[s].pods[i].node != node) continue;
      CountLoss({s, i}, by_cloud);
      Restart({s, i});
    }
  }
}

void MockCluster::StartDaemons(Node& node) {
  for (size_t s = 0; s < sets().size(); ++s) {
    if (sets()[s].role != PodRole::kDaemon) continue;
    const auto runs = [&](const Pod& pod) { return pod.node == node.name && !pod.terminating; };
    if (core::Admits(sets()[s].spec, node.labels, node.taints) && std::ranges::none_of(sets()[s].pods, runs)) {
      Bind(Add(s, absl::InfiniteFuture()), node);
    }
  }
}

void MockCluster::Register(const FakeMachine& booted) {
  const Machine& machine = booted.machine;
  registered_[machine.id] = {machine.name};
  traffic_[machine.id] = {};
  if (FindNode(machine.name) != nullptr) DeleteNode(machine.name);
  const NodePool no_pool;
  const NodePool* pool = rules_.FindPool(machine.pool);
  const std::vector<std::string>* ignored = pool != nullptr ? &pool->ignored_resources : nullptr;
  if (pool == nullptr) pool = &no_pool;
  core::NodeShape shape =
      core::ShapeOf(rules_, *pool, booted.labels, *rules_.catalog().FindOffering(machine.offering_id), machine.name);
  shape.labels.erase(kNodeNameField);
  if (!machine.pool.empty()) shape.labels[kNodePoolLabel] = machine.pool;
  Node& node = snapshot_.problem.nodes.emplace_back(Node{.name = machine.name,
                                                         .labels = std::move(shape.labels),
                                                         .taints = pool->taints,
                                                         .capacity = shape.resources.capacity,
                                                         .allocatable = shape.resources.allocatable,
                                                         .created = now(),
                                                         .last_pod_change = now(),
                                                         .state_since = now(),
                                                         .provider_id = machine.id});
  Resources missing = scenario_->hidden;
  for (const std::string& pages : shape.resources.sized_to_requests) {
    node.capacity[pages] = node.allocatable[pages] = booted.hugepages.Get(pages);
    missing[kMemory] += booted.hugepages.Get(pages);
  }
  for (const auto& [name, amount] : missing) {
    if (node.allocatable.Has(name)) node.allocatable[name] = std::max(node.allocatable.Get(name) - amount, Quantity());
  }
  scheduler_.AddNode(node, ignored);
  if (steerer_) steerer_->AddNode(node.name, booted.labels.contains(kClaimLabel));
  StartDaemons(node);
  changed_ = true;
}

void MockCluster::Follow(const std::vector<FakeMachine>& machines) {
  std::map<std::string_view, const FakeMachine*> alive;
  for (const FakeMachine& each : machines) {
    alive[each.machine.id] = &each;
    if (each.machine.state == MachineState::kRunning && !registered_.contains(each.machine.id)) Register(each);
  }
  for (auto entry = registered_.begin(); entry != registered_.end();) {
    const auto found = alive.find(entry->first);
    const bool gone = found == alive.end();
    Registered& registered = entry->second;
    if (!registered.terminated && (gone || found->second->machine.state == MachineState::kTerminating)) {
      registered.terminated = changed_ = true;
      Clear(registered.node, /*by_cloud=*/gone && !registered.ended_by_policy);
      if (Node* node = FindNode(registered.node)) {
        node->state = NodeState::kUnhealthy;
        node->state_since = now();
        scheduler_.KillNode(node->name);
      }
    }
    entry = gone ? registered_.erase(entry) : std::next(entry);
  }
}

void MockCluster::NoteTermination(const std::string& machine_id) {
  if (const auto found = registered_.find(machine_id); found != registered_.end()) found->second.ended_by_policy = true;
}

void MockCluster::DeleteNode(const std::string& name) {
  Clear(name, /*by_cloud=*/false);
  if (steerer_) steerer_->RemoveNode(name);
  scheduler_.RemoveNode(name);
  changed_ |= std::erase_if(snapshot_.problem.nodes, [&](const Node& node) { return node.name == name; }) > 0;
}

void MockCluster::Store(const Claim& claim) {
  std::vector<Claim>& claims = snapshot_.claims;
  const auto found = std::ranges::find(claims, claim.name, &Claim::name);
  (found != claims.end() ? *found : claims.emplace_back()) = claim;
  changed_ = true;
  Node* node = FindNode(claim.node);
  if (node == nullptr) return;
  const bool was_tainted = std::erase(node->taints, Taint{kDrainingTaint}) > 0;
  if (claim.evicting) node->taints.push_back({kDrainingTaint});
  scheduler_.SetTaints(node->name, node->taints);
  if (steerer_) steerer_->FollowClaim(node->name, claim.phase);
  if (was_tainted && !claim.evicting && node->state == NodeState::kReady) StartDaemons(*node);
}

void MockCluster::Erase(const std::string& claim) {
  changed_ |= std::erase_if(snapshot_.claims, [&](const Claim& each) { return each.name == claim; }) > 0;
}

}  // namespace stowage::sim
