#include "core/provision/turn.h"

#include <algorithm>

#include "fmt/format.h"

namespace stowage::provision {

NodeState Host::State() const {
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

bool Host::Up() const {
  if (node == nullptr || node->state != NodeState::kReady) return false;
  if (claim == nullptr || In(ClaimPhase::kReady)) return true;
  if (!In(ClaimPhase::kBooting)) return false;
  // A device plugin reports its resource some time after the node is ready.
  return std::none_of((*claim)->requests.begin(), (*claim)->requests.end(), [&](const Resources::Entry& wanted) {
    const std::string& name = wanted.first;
    return name.find('/') != std::string::npos && !name.starts_with(kAttachLimitPrefix) && wanted.second > Quantity() &&
           (*claim)->allocatable.Get(name) > Quantity() && node->allocatable.Get(name) == Quantity();
  });
}

bool Host::RunsWorkload() const {
  return std::any_of(pods.begin(), pods.end(), [](BoundPod each) { return each.set->role != PodRole::kDaemon; });
}

Turn::Turn(State& memory, const Problem& cluster, absl::Time time)
    : state(memory), options(memory.options), problem(cluster), now(time) {
  for (const Node& node : problem.nodes) by_name_[node.name] = &hosts.emplace_back(Host{.node = &node});
  std::map<std::string_view, Host*> labelled;
  for (Host& host : hosts) {
    if (const std::string* claim = FindLabel(host.node->labels, kClaimLabel)) labelled[*claim] = &host;
  }
  for (auto& [name, claim] : state.claims) {
    Host* host = FindHost(claim->node.empty() ? name : claim->node);
    if (const auto found = labelled.find(name); host == nullptr && found != labelled.end()) host = found->second;
    if (host == nullptr || host->claim != nullptr) host = &hosts.emplace_back();
    host->claim = &claim;
    by_name_.try_emplace(name, host);
  }
  for (const PodSet& set : problem.pods) {
    if (set.role == PodRole::kHeadroom) continue;
    if (set.role != PodRole::kDaemon) set.ForEachPending([&](std::string name) { pending[std::move(name)] = &set; });
    for (const Pod& pod : set.pods) {
      if (Host* host = pod.node.empty() ? nullptr : FindHost(pod.node)) host->pods.push_back({&set, &pod});
    }
  }
}

Host* Turn::FindHost(std::string_view name) {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

Host& Turn::AddHost(Claim claim) {
  Tracked& tracked = state.claims.Add(std::move(claim), options.solve.seed, now);
  Host* host = FindHost(tracked->node);
  if (host == nullptr) host = &hosts.emplace_back();
  host->claim = &tracked;
  by_name_.try_emplace(tracked->name, host);
  return *host;
}

const core::Cluster& Turn::rules() {
  if (rules_) return *rules_;
  rules_problem_ = {.catalog = state.market.catalog(),
                    .pools = problem.pools,
                    .node_classes = problem.node_classes,
                    .overlays = problem.overlays,
                    .policy = problem.policy};
  return rules_.emplace(rules_problem_);
}

void Turn::RefreshCatalog() {
  if (const absl::Status status = state.market.Refresh(); !status.ok()) Warn("BAD_CATALOG", "", status.ToString());
  if (rules_problem_.catalog != state.market.catalog()) rules_.reset();
}

bool Turn::Due(absl::Time time) {
  if (time > now) actions.wake_at = std::min(actions.wake_at, time);
  return time <= now;
}

void Turn::Call(CloudCall call, std::string subject) {
  call.id = state.next_call++;
  state.calls[call.id] = {call.kind, std::move(subject), now};
  actions.calls.push_back(std::move(call));
}

void Turn::Note(std::string reason, const std::string& claim, std::string message) {
  actions.events.push_back({.reason = std::move(reason), .claim = claim, .message = std::move(message)});
}

void Turn::Warn(std::string reason, const std::string& claim, std::string message, std::vector<std::string> pods) {
  actions.events.push_back({std::move(reason), true, claim, std::move(pods), std::move(message)});
}

void Turn::Strike(const std::vector<std::string>& pods, std::string_view why) {
  std::map<int, std::vector<std::string>> paused;
  const auto pause = [&](int count) {
    return options.failed_launch_pause * (1 << std::min(count - options.max_failed_launches, 5));
  };
  for (const std::string& pod : pods) {
    Strikes& strikes = state.strikes[pod];
    if (++strikes.count < options.max_failed_launches) continue;
    strikes.paused_until = now + pause(strikes.count);
    paused[strikes.count].push_back(pod);
  }
  for (const auto& [count, names] : paused) {
    Warn("LAUNCHES_STOPPED", "",
         fmt::format("{} nodes were launched for {}{} and none took it, so no more will be for {}; the last: {}", count,
                     names.front(), names.size() > 1 ? fmt::format(" (and {} more)", names.size() - 1) : "",
                     absl::FormatDuration(pause(count)), why),
         names);
  }
}

void Turn::Retire(Tracked& claim, std::string_view failure) {
  std::vector<std::string> failed;
  for (const std::string& pod : claim->pods) {
    const auto found = state.nominations.find(pod);
    if (found != state.nominations.end() && found->second.launched_for && found->second.host == claim->name) {
      failed.push_back(pod);
    }
  }
  if (!failure.empty()) Strike(failed, failure);
  claim.SetPhase(ClaimPhase::kTerminating, now);
  if (!claim->pods.empty()) claim.Edit().pods.clear();
}

std::optional<core::NodeShape> PromiseOf(const core::Cluster& rules, const Claim& claim, std::string_view offering_id) {
  const NodePool* pool = rules.FindPool(claim.pool);
  const Offering* offering = rules.catalog().FindOffering(offering_id);
  if (pool == nullptr || offering == nullptr) return std::nullopt;
  core::NodeShape shape = core::ShapeOf(rules, *pool, claim.labels, *offering, claim.name);
  core::NodeResources& resources = shape.resources;
  for (const std::string& name : resources.sized_to_requests) {
    resources.capacity[name] = resources.allocatable[name] = claim.hugepages.Get(name);
    resources.allocatable[kMemory] -= claim.hugepages.Get(name);
  }
  return shape;
}

}  // namespace stowage::provision
