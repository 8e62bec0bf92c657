#include "sim/mock_binder.h"

#include <algorithm>
#include <set>

#include "core/verify/rules.h"

namespace stowage::sim {
namespace {

// Empty if it is in none.
std::string GroupNameOf(const PodSet& set) {
  return set.spec.group.name.empty() ? "" : set.namespace_name + '/' + set.spec.group.name;
}

// The verifier's first objection to the group, if these of its pods were bound and no others.
std::optional<Violation> FaultOfGroup(const Problem& cluster, const std::string& group, const Plan& plan) {
  Problem problem{.catalog = cluster.catalog, .nodes = cluster.nodes};
  std::ranges::copy_if(cluster.pods, std::back_inserter(problem.pods),
                       [&](const PodSet& set) { return GroupNameOf(set) == group; });
  const core::Cluster rules(problem);
  outcome::Outcome outcome(rules, plan);
  outcome.violations.clear();  // which say that the plan leaves the others out
  verify::CheckGroups(outcome);
  return outcome.violations.empty() ? std::nullopt : std::optional(outcome.violations.front());
}

}  // namespace

bool MockBinder::Names(const Placement& placement) {
  if (scheduler_->FindPending(placement.pod) == nullptr) {
    refusals_->Add(Refusals::kPlace, placement.pod, {"PODS", "it is not pending"});
    return false;
  }
  if (scheduler_->cache().FindHost(placement.node) != nullptr) return true;
  refusals_->Add(Refusals::kPlace, placement.pod, {"NODES", "no node " + placement.node + " has registered"});
  return false;
}

MockBinder::Attempt MockBinder::AttemptOf(const Placement& placement, bool lost) const {
  return {placement, scheduler_->FindPending(placement.pod)->kind, scheduler_->cache().FindHost(placement.node), lost};
}

// Returns those that pass, in an order in which each passes after those before it, and gives the rest their faults.
std::vector<MockBinder::Attempt*> MockBinder::Order(std::vector<Attempt*> attempts) {
  std::vector<Attempt*> passed;
  WaitingPod pod;
  std::optional<Filters> filters;  // for `pod`, until the cache changes
  const auto objection = [&](const Attempt& attempt) {
    if (!filters || pod.kind != attempt.kind) filters.emplace(scheduler_->cache(), pod = {attempt.kind});
    const Filter filter = filters->Objection(*attempt.host);
    if (trusted_) return filter > Filter::kRoom ? Filter::kNone : filter;
    // Its daemon pods may have left, and even a pod that tolerates the taint has no right to their room.
    const bool draining = std::ranges::count(attempt.host->own_taints, kDrainingTaint, &Taint::key) > 0;
    return draining ? Filter::kNodeState : filter;
  };
  const auto is_settled = [&](Attempt* attempt) {
    const std::vector<std::string>& unsupported = attempt->kind->set.spec.unsupported;
    const Filter filter = objection(*attempt);
    if (!unsupported.empty()) {
      attempt->fault = {reason::kUnsupported, unsupported.front()};
    } else if (filter >= Filter::kAffinity) {
      return false;
    } else if (filter != Filter::kNone) {
      attempt->fault = Describe(filter, *attempt->kind, *attempt->host);
    } else {
      Cache::AddPod(*attempt->host, attempt->kind);
      filters.reset();
      passed.push_back(attempt);
    }
    return true;
  };
  while (std::erase_if(attempts, is_settled) > 0) continue;
  for (Attempt* attempt : attempts) {
    attempt->fault = Describe(objection(*attempt), *attempt->kind, *attempt->host);
    attempt->may_wait = true;
  }
  for (const Attempt* attempt : passed) Cache::RemovePod(*attempt->host, attempt->kind, /*terminating=*/false);
  return passed;
}

// Returns whether it dropped any.
bool MockBinder::DropBrokenGroups(const std::vector<Attempt>& attempts, std::vector<Attempt*>& passed) const {
  std::map<std::string, Plan> plans;
  for (const Attempt* each : passed) {
    const std::string group = GroupNameOf(each->kind->set);
    if (!group.empty()) plans[group].existing_nodes.push_back({each->placement.node, {each->placement.pod}});
  }
  const size_t before = passed.size();
  for (const auto& entry : plans) {
    const std::optional<Violation> fault = FaultOfGroup(*cluster_, entry.first, entry.second);
    if (!fault) continue;
    const auto is_member = [&](const Attempt& each) { return GroupNameOf(each.kind->set) == entry.first; };
    const bool one_waits =
        std::ranges::any_of(attempts, [&](const Attempt& each) { return each.may_wait && is_member(each); });
    for (Attempt* each : passed) {
      if (!is_member(*each)) continue;
      each->fault = fault;
      each->may_wait = one_waits;
    }
  }
  std::erase_if(passed, [](const Attempt* each) { return each->fault.has_value(); });
  return passed.size() < before;
}

std::vector<Placement> MockBinder::Settle(std::vector<Attempt> attempts) {
  std::vector<Attempt*> passed;
  passed.reserve(attempts.size());
  for (Attempt& each : attempts) passed.push_back(&each);
  // Other pods may have passed only for a group's sake.
  do {
    passed = Order(std::move(passed));
  } while (!trusted_ && DropBrokenGroups(attempts, passed));
  for (const Attempt& each : attempts) {
    if (each.lost || !each.fault) continue;
    if (each.may_wait) {
      waiting_[each.placement.pod] = {each.placement.node, *each.fault};
    } else {
      refusals_->Add(Refusals::kPlace, each.placement.pod, *each.fault);
    }
  }
  std::vector<Placement> bindings;
  for (const Attempt* each : passed) {
    if (!each->lost) bindings.push_back(each->placement);
  }
  return bindings;
}

std::vector<Placement> MockBinder::Place(const std::vector<Placement>& placements, const std::vector<bool>& lost) {
  std::vector<Attempt> attempts;
  std::set<std::string_view> seen;
  for (size_t i = 0; i < placements.size(); ++i) {
    const Placement& each = placements[i];
    if (lost[i] && (trusted_ || !Exists(each))) continue;
    if (!Names(each)) continue;
    if (!seen.insert(each.pod).second) {
      refusals_->Add(Refusals::kPlace, each.pod, {"PODS", "it is placed twice at once"});
      continue;
    }
    if (!lost[i]) waiting_.erase(each.pod);
    attempts.push_back(AttemptOf(each, lost[i]));
  }
  return Settle(std::move(attempts));
}

std::vector<Placement> MockBinder::Retry() {
  std::vector<Attempt> attempts;
  for (const auto& [pod, waiting] : std::exchange(waiting_, {})) {
    if (const Placement each{pod, waiting.node}; Exists(each)) attempts.push_back(AttemptOf(each, /*lost=*/false));
  }
  return Settle(std::move(attempts));
}

void MockBinder::RefuseWaiting() {
  for (const auto& [pod, waiting] : waiting_) refusals_->Add(Refusals::kPlace, pod, waiting.fault);
  waiting_.clear();
}

void MockBinder::CountRefusals(const std::vector<Placement>& placements) {
  for (const Placement& each : placements) {
    const WaitingPod& pod = *scheduler_->FindPending(each.pod);
    const Host& host = *scheduler_->cache().FindHost(each.node);
    const Filter filter = Filters(scheduler_->cache(), pod).Objection(host);
    if (filter != Filter::kNone) refusals_->Add(Refusals::kPlace, each.pod, Describe(filter, *pod.kind, host));
  }
}

}  // namespace stowage::sim
