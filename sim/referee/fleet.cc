#include "sim/referee/fleet.h"

#include <algorithm>
#include <map>

#include "core/outcome/outcome.h"
#include "core/problem/due.h"
#include "core/problem/reasons.h"
#include "stowage/provisioner.h"

namespace stowage::sim {
namespace {

Problem RulesOfLaunches(const Problem& problem, Fleet::Quotas which) {
  Problem rules{.catalog = problem.catalog,
                .pools = problem.pools,
                .node_classes = problem.node_classes,
                .overlays = problem.overlays,
                .quotas = problem.quotas,
                .sold_out = problem.sold_out,
                .home_region = core::Cluster(problem).home_region(),
                .policy = Policy::Cheapest(),
                .settings = problem.settings,
                .now = problem.now};
  const std::vector<Quota>& listed = problem.catalog->inventory().quotas;
  if (which == Fleet::Quotas::kAll) rules.quotas.insert(rules.quotas.end(), listed.begin(), listed.end());
  std::erase_if(rules.quotas, [](const Quota& quota) { return quota.discount.has_value(); });
  // A simulation starts with no nodes, so what is left then is the total.
  for (Quota& quota : rules.quotas) quota.counts_running = true;
  return rules;
}

std::optional<Violation> FaultOfHugepages(const LaunchRequest& request, const core::NodeResources& node) {
  Resources sized;
  for (const std::string& pages : node.sized_to_requests) sized[pages] = request.hugepages.Get(pages);
  const bool negative = std::ranges::any_of(sized, [](const auto& each) { return each.second < Quantity(); });
  if (!negative && node.Shortfalls(sized).empty()) return std::nullopt;
  return Violation{reason::kHugepages, "its hugepages are negative, or more than its memory"};
}

}  // namespace

Fleet::Fleet(const Problem& problem, Quotas quotas, absl::Duration longest_launch)
    : bare_problem_(RulesOfLaunches(problem, quotas)),
      bare_rules_(bare_problem_),
      problem_(bare_problem_),
      rules_(problem_),
      longest_launch_(longest_launch) {}

const FakeMachine* Fleet::Find(const std::string& machine_id) const {
  const auto found = std::ranges::find_if(machines_, [&](const auto& each) { return each.machine.id == machine_id; });
  return found == machines_.end() ? nullptr : &*found;
}

Node Fleet::NodeOf(const FakeMachine& each) const {
  const Machine& machine = each.machine;
  // A node's age counts from its claim, which may be that much older than its machine.
  Node node{.name = machine.name, .created = machine.launched - longest_launch_, .provider_id = machine.id};
  const NodePool* pool = rules_.FindPool(machine.pool);
  if (pool == nullptr) return node;
  core::NodeShape shape =
      core::ShapeOf(rules_, *pool, each.labels, *rules_.catalog().FindOffering(machine.offering_id), machine.name);
  node.labels = std::move(shape.labels);
  node.capacity = std::move(shape.resources.capacity);
  return node;
}

void Fleet::Follow(const std::vector<FakeMachine>& machines) {
  std::map<std::string, Node> known;
  for (Node& node : problem_.nodes) {
    std::string id = node.provider_id;
    known.emplace(std::move(id), std::move(node));
  }
  problem_.nodes.clear();
  for (const FakeMachine& each : machines) {
    const auto found = known.find(each.machine.id);
    problem_.nodes.push_back(found == known.end() ? NodeOf(each) : std::move(found->second));
  }
  machines_ = machines;
  AdvanceTo(problem_.now);
}

void Fleet::Add(const FakeMachine& machine) {
  problem_.nodes.push_back(NodeOf(machine));
  machines_.push_back(machine);
  use_.reset();
}

void Fleet::AdvanceTo(absl::Time now) {
  problem_.now = now;
  use_.reset();
  for (size_t i = 0; i < machines_.size(); ++i) {
    Node& node = problem_.nodes[i];
    const NodePool* pool = rules_.PoolOf(node);
    const bool due = pool != nullptr && core::DueCause(node, NodeState::kReady, *pool, now).has_value();
    node.state = due || machines_[i].ends != absl::InfiniteFuture() ? NodeState::kDeleting : NodeState::kReady;
  }
}

std::optional<Violation> Fleet::FaultOf(const LaunchRequest& request) const {
  if (request.name.empty() || std::ranges::count(nodes(), request.name, &Node::name) > 0) {
    return Violation{"NODES", "its name is empty, or that of another machine"};
  }
  if (request.offerings.empty()) return Violation{"LAUNCH", "it has no offering"};
  Plan plan;
  for (const Offering& wanted : request.offerings) {
    const Offering* offering = rules_.catalog().FindOffering(wanted.id);
    if (offering == nullptr) return Violation{"LAUNCH", "the catalog has no offering \"" + wanted.id + '"'};
    PlannedNode node{.name = request.name, .pool = request.pool, .offering_id = wanted.id, .labels = request.labels};
    node.labels.erase(kClaimLabel);
    // A request may have the labels of its first offering. Those of the one that is launched replace them.
    if (!plan.nodes.empty()) {
      for (const auto& [key, value] : rules_.catalog().LabelsOf(*offering)) node.labels.erase(key);
    }
    plan.nodes.push_back(std::move(node));
  }
  // The plan is filled in only now, as an outcome would take its nodes for several machines with one name.
  Plan judged;
  outcome::Outcome outcome(bare_rules_, judged);
  judged = std::move(plan);
  outcome::LaunchNodes(outcome);
  if (!outcome.violations.empty()) return outcome.violations.front();
  for (const outcome::Host& host : outcome.hosts) {
    if (std::optional<Violation> fault = FaultOfHugepages(request, host.shape->resources)) return fault;
  }
  return std::nullopt;
}

std::optional<Violation> Fleet::Overrun(const NodePool& pool, const Labels& own_labels, const Offering& offering) {
  if (pool.limits.empty() && !pool.replicas && problem_.quotas.empty()) return std::nullopt;
  if (!use_) use_.emplace(rules_);
  const core::NodeShape shape = core::ShapeOf(rules_, pool, own_labels, offering);
  core::RunningUse::OfPool use = use_->Of(pool);
  use.capacity += shape.resources.capacity;
  use.capacity[kNodes] += Quantity::Units(1);
  for (const auto& [name, limit] : pool.limits) {
    if (use.capacity.Get(name) <= limit) continue;
    return Violation{reason::kPoolLimits,
                     fmt::format("pool {} is limited to {} of {}", pool.name, limit.ToString(), name)};
  }
  if (pool.replicas && use.staying >= *pool.replicas) {
    return Violation{"STATIC_POOL", fmt::format("pool {} is set to {} nodes", pool.name, *pool.replicas)};
  }
  const std::vector<const Quota*>& quotas = rules_.quotas();
  for (size_t q = quotas.size() - problem_.quotas.size(); q < quotas.size(); ++q) {
    const Quota& quota = *quotas[q];
    if (!Matches(quota.requirements, shape.labels)) continue;
    if (use_->OfQuota(q) + core::QuotaDraw(quota, shape.resources.capacity) <= quota.amount) continue;
    return Violation{reason::kQuota, fmt::format("quota {} has {} to give", quota.name, quota.amount.ToString())};
  }
  return std::nullopt;
}

}  // namespace stowage::sim
