#include "core/provision/node_sample.h"

#include <algorithm>
#include <limits>

#include "core/problem/matching.h"
#include "core/problem/node_load.h"
#include "core/problem/prefetch.h"
#include "core/provision/view.h"

namespace stowage::provision {
namespace {

using Role = SampledNode::Role;

bool IsNameKey(std::string_view key) { return key == kHostnameLabel || key == kNodeNameField; }

bool ReadsName(const PodSpec& spec) {
  bool reads = false;
  core::ForEachSelectedLabel(spec, [&](const std::string& key, const auto&) { reads |= IsNameKey(key); });
  return reads;
}

bool ConcernsRunningNodes(const NodePool& pool) {
  return !pool.limits.empty() || !pool.spreads.empty() || pool.replicas || pool.headroom_percent != 0;
}

// Whether the node's ports and attach limits allow the pod.
bool HasPortsAndAttachments(const Worker& worker, const PodSet& set) {
  if (set.spec.host_ports.empty() && set.spec.volumes.empty()) return true;
  core::NodeLoad load;
  for (const BoundPod& each : worker.pods) load.Add(each.set->namespace_name, each.set->spec);
  return load.PortTaken(set.spec) == nullptr &&
         load.Lacking({.allocatable = worker.node->allocatable}, set.namespace_name, set.spec).empty();
}

class NodeSampler {
 public:
  NodeSampler(ProvisionPass& pass, const Bearings& bearings, const SpareRoom& spare)
      : pass_(pass),
        bearings_(bearings),
        spare_(spare),
        nodes_(pass.workers.size()),
        looks_(pass.workers.size(), -1),
        companies_(pass.workers.size()) {}

  std::vector<SampledNode> Run() {
    KeepUnsettled();
    ReadLabels();
    NoteCompanies();
    for (const Node& node : pass_.problem.nodes) core::Prefetch(node.allocatable);
    for (const PodSet* set : bearings_.wanted) OpenNodesFor(*set);
    ChooseStandIns();
    KeepOrderOfZones();
    return std::move(nodes_);
  }

 private:
  struct Zone {
    int64_t nodes = 0;
    std::vector<int> absent;
  };

  // Where something is under way, the view differs from the snapshot.
  void KeepUnsettled() {
    const std::set<const Worker*> awaited = AwaitedWorkers(pass_);
    int at = 0;
    for (const Worker& worker : pass_.workers) {
      const NodeState state = worker.State();
      const bool settled = worker.node != nullptr && state != NodeState::kBooting && worker.step() == nullptr &&
                           !worker.In(ClaimPhase::kTerminating) && !awaited.contains(&worker);
      nodes_[at] = {.role = settled ? Role::kAbsent : Role::kWhole, .home = at};
      if (settled && state == NodeState::kReady) ready_.push_back(at);
      ++at;
    }
  }

  // As the view has them. Good until the next call.
  const std::vector<Taint>& TaintsOf(const Worker& worker) {
    if (worker.claim == nullptr || worker.node->taints.empty()) return worker.node->taints;
    taints_ = worker.node->taints;
    DropPassingTaints(pass_, taints_);
    return taints_;
  }

  void ReadLabels() {
    absl::flat_hash_map<std::string, const NodePool*> pools;
    for (const NodePool& pool : pass_.pools) {
      if (ConcernsRunningNodes(pool)) pools.emplace(pool.name, &pool);
    }
    for (size_t at = 0; at < nodes_.size(); ++at) {
      SampledNode& node = nodes_[at];
      if (node.role == Role::kWhole) continue;
      const Worker& worker = pass_.workers[at];
      looks_[at] = LookOf(worker);
      const std::string* name = pools.empty() ? nullptr : FindLabel(worker.node->labels, kNodePoolLabel);
      const auto pool = name == nullptr ? pools.end() : pools.find(*name);
      if (pool == pools.end()) continue;
      node.pool = pool->second;
      // A static pool counts its nodes, and a node spread their load too.
      if (node.pool->replicas) node.role = Role::kShut;
      if (!node.pool->spreads.empty()) node.role = Role::kWhole;
    }
  }

  // The same for nodes that are in the same domains.
  int LookOf(const Worker& worker) {
    signature_.Restart();
    for (const std::string& key : bearings_.keys) {
      const std::string* value = IsNameKey(key) ? &worker.node->name : FindLabel(worker.node->labels, key);
      value == nullptr ? signature_ << -1 : signature_ << *value;
    }
    if (bearings_.reads_taints) signature_ << TaintsOf(worker);
    const auto [look, added] = core::Intern(look_ids_, signature_.text());
    if (added) zones_of_looks_.push_back(FindLabel(worker.node->labels, kZoneLabel));
    return look;
  }

  // The same for nodes that have the same pods of those that rules count by host. Zero for none.
  void NoteCompanies() {
    absl::flat_hash_map<std::tuple<int, size_t, bool>, int> ids;
    for (size_t set = 0; set < bearings_.of_set.size(); ++set) {
      if (bearings_.of_set[set] != Bearing::kByHost) continue;
      const std::span<const int> seats = pass_.seating().SeatsOf(set);
      for (size_t pod = 0; pod < seats.size(); ++pod) {
        if (seats[pod] < 0) continue;
        int& company = companies_[seats[pod]];
        company = 1 + core::Intern(ids, std::tuple(company, set, pass_.problem.pods[set].pods[pod].terminating)).first;
      }
    }
  }

  void OpenNodesFor(const PodSet& set) {
    // Pods that want one host may need a node with more room than the first that hold one of them.
    const int64_t enough =
        bearings_.shares_hosts && bearings_.pods > 1 ? std::numeric_limits<int64_t>::max() : bearings_.pods;
    const std::vector<Quantity> demand = spare_.DemandOf(set.spec);
    const bool reads_name = ReadsName(set.spec);
    absl::flat_hash_map<std::tuple<int, int, int>, int64_t> opened;
    Labels named;
    for (const int at : ready_) {
      if (nodes_[at].role == Role::kWhole) continue;
      const Worker& worker = pass_.workers[at];
      if (reads_name) core::NameHost(worker.name(), named = worker.node->labels);
      const Labels& labels = reads_name ? named : worker.node->labels;
      const std::vector<Taint>& taints = TaintsOf(worker);
      int64_t& alike = opened[{looks_[at], companies_[at], core::UnmetNodePreferences(set.spec, labels, taints)}];
      if (alike >= enough || !spare_.Holds(at, *worker.node, nodes_[at].pool, demand) ||
          !core::Admits(set.spec, labels, taints) || !HasPortsAndAttachments(worker, set)) {
        continue;
      }
      ++alike;
      nodes_[at].role = Role::kOpen;
    }
  }

  void ChooseStandIns() {
    std::vector<int> stand_ins(look_ids_.size(), -1);
    for (int at = 0; at < std::ssize(nodes_); ++at) {
      SampledNode& node = nodes_[at];
      if (node.role != Role::kAbsent) continue;
      int& stand_in = stand_ins[looks_[at]];
      if (stand_in < 0) stand_in = at;
      if (stand_in == at || (bearings_.counts_hosts && companies_[at] != 0)) {
        node.role = Role::kShut;
      } else {
        node.home = stand_in;
      }
    }
  }

  // From the one with the fewest nodes.
  std::vector<Zone> CountZones() {
    std::map<std::string, Zone> by_name;
    std::vector<Zone*> of_look;
    of_look.reserve(zones_of_looks_.size());
    for (const std::string* name : zones_of_looks_) of_look.push_back(name == nullptr ? nullptr : &by_name[*name]);
    for (int at = 0; at < std::ssize(nodes_); ++at) {
      if (looks_[at] < 0) {
        if (const std::optional<std::string> name = ZoneInView(pass_, pass_.workers[at])) ++by_name[*name].nodes;
      } else if (Zone* zone = of_look[looks_[at]]) {
        ++zone->nodes;
        if (nodes_[at].role == Role::kAbsent) zone->absent.push_back(at);
      }
    }
    std::vector<Zone> zones;
    zones.reserve(by_name.size());
    for (auto& [name, zone] : by_name) zones.push_back(std::move(zone));
    std::ranges::stable_sort(zones, {}, &Zone::nodes);
    return zones;
  }

  // At one price, a node is bought in the zone that has the fewest. So each zone keeps its lead over the next smaller
  // one, or at least more of it than the plan can make up.
  void KeepOrderOfZones() {
    int64_t enough = bearings_.pods + 1;
    for (const NodePool& pool : pass_.pools) enough += std::max(pool.replicas.value_or(0), 0);
    const std::vector<Zone> zones = CountZones();
    int64_t left_out = 0;
    for (size_t at = 0; at < zones.size(); ++at) {
      left_out += std::max<int64_t>(zones[at].nodes - (at == 0 ? 0 : zones[at - 1].nodes) - enough, 0);
      for (size_t larger = at; larger < zones.size(); ++larger)
        left_out = std::min<int64_t>(left_out, std::ssize(zones[larger].absent));
      for (const int node : std::span(zones[at].absent).subspan(left_out)) {
        nodes_[node].role = Role::kShut;
        nodes_[node].home = node;
      }
    }
  }

  ProvisionPass& pass_;
  const Bearings& bearings_;
  const SpareRoom& spare_;
  // These three are by worker.
  std::vector<SampledNode> nodes_;
  std::vector<int> looks_;  // -1 where something is under way
  std::vector<int> companies_;
  std::vector<int> ready_;
  absl::flat_hash_map<std::string, int> look_ids_;
  std::vector<const std::string*> zones_of_looks_;
  core::Signature signature_;
  std::vector<Taint> taints_;
};

}  // namespace

std::vector<SampledNode> SampleNodes(ProvisionPass& pass, const Bearings& bearings, const SpareRoom& spare) {
  return NodeSampler(pass, bearings, spare).Run();
}

}  // namespace stowage::provision
