#include "kube/controller/pool_conditions.h"

#include <algorithm>

#include "core/problem/budgets.h"
#include "core/problem/cluster.h"
#include "core/problem/node_classes.h"
#include "fmt/format.h"
#include "kube/kinds/names.h"

namespace stowage::controller {
namespace {

constexpr char kClassCondition[] = "NodeClassReady";
constexpr char kClassFaultReason[] = "NodeClassNotReady";

// An empty value stands for any.
bool PoolAllows(const NodePool& pool, std::string_view key, const std::string& value) {
  const std::string* label = FindLabel(pool.labels, key);
  const auto rejects = [&](const Requirement& each) { return each.key == key && !each.Allows(&value); };
  return value.empty() || ((label == nullptr || *label == value) && std::ranges::none_of(pool.requirements, rejects));
}

// What an inspection says of the places where one pool may launch.
struct PoolFindings {
  std::vector<const Finding*> faults;
  std::vector<const Finding*> without_notices;
  bool everywhere = false;  // no place is free of the faults
};

PoolFindings FindingsFor(const NodePool& pool, const Reading& reading, const Inspection& inspection) {
  if (inspection.findings.empty()) return {};
  const std::string only_region = core::MayLeaveHome(pool) ? "" : KnownHome(reading);
  std::set<std::pair<std::string, std::string>> places;  // providers and regions
  const auto concerns = [&](const auto& each) {
    const bool may = PoolAllows(pool, kProviderLabel, each.provider) && PoolAllows(pool, kRegionLabel, each.region) &&
                     (only_region.empty() || each.region.empty() || each.region == only_region);
    if (may) places.emplace(each.provider, each.region);
    return may;
  };
  // A cloud that has regions, but none that the pool may use, does not concern it at all.
  std::map<std::string, bool> has_region;
  const auto survey = [&](const auto& each) {
    if (!each.region.empty()) has_region[each.provider] |= concerns(each);
  };
  std::ranges::for_each(inspection.selections, survey);
  std::ranges::for_each(inspection.findings, survey);

  PoolFindings found;
  for (const Finding& each : inspection.findings) {
    const auto regional = has_region.find(each.provider);
    if ((regional != has_region.end() && !regional->second) || !concerns(each)) continue;
    if (each.verdict == Finding::Verdict::kFault) found.faults.push_back(&each);
    if (each.verdict != Finding::Verdict::kSound && each.check == kNoticesCheck) found.without_notices.push_back(&each);
  }
  std::erase_if(places, [&](const auto& place) {
    return place.second.empty() && (place.first.empty() || has_region.contains(place.first));
  });
  found.everywhere = !found.faults.empty() && std::ranges::all_of(places, [&](const auto& place) {
    return std::ranges::any_of(found.faults, [&](const Finding* each) {
      return (each->provider.empty() || each->provider == place.first) &&
             (each->region.empty() || each->region == place.second);
    });
  });
  return found;
}

// Empty unless the pool is closed for want of a class that can be read.
std::string FaultOfClass(const Mirror& mirror, const Snapshot& snapshot, const NodePool& pool) {
  const std::string& fault = snapshot.faulty_pools.at(pool.name);
  if (pool.node_class.empty()) return "";
  const bool is_cause =
      std::ranges::count(snapshot.problem.node_classes, pool.node_class, &NodeClass::name) == 0 ||
      std::ranges::any_of(mirror.classes, [&](const auto& entry) { return entry.second.fault == fault; });
  return is_cause ? fault : "";
}

}  // namespace

Conditions SetUpConditions(const Mirror& mirror, const Reading& reading, const Inspector& inspector,
                           const NodePool& pool) {
  const Snapshot& snapshot = reading.snapshot;
  const Conditions& stored = mirror.pools.at(pool.name).conditions;
  Condition ready{"Ready", true, "Valid"};
  Condition of_class = AsStored(stored, kClassCondition, "its set-up has yet to be inspected");
  Condition notices = AsStored(stored, kNoticesCondition, "its set-up has yet to be inspected");
  if (const auto fault = snapshot.faulty_pools.find(pool.name); fault != snapshot.faulty_pools.end()) {
    const std::string why = FaultOfClass(mirror, snapshot, pool);
    of_class = why.empty() ? Condition{kClassCondition, std::nullopt, "PoolInvalid", "a closed pool is not inspected"}
                           : Condition{kClassCondition, false, "Unavailable", why};
    return {{"Ready", false, "Invalid", fault->second}, of_class, notices};
  }

  const Inspector::Result* result = inspector.Find(core::ClassesNamed(pool.node_class, snapshot.problem.node_classes));
  if (result == nullptr) {
    const Condition* before = FindCondition(stored, "Ready");
    if (before != nullptr && before->reason == kClassFaultReason) ready = *before;
  } else if (!result->ok()) {
    of_class = {kClassCondition, std::nullopt, "InspectionFailed", result->status().ToString()};
  } else {
    const PoolFindings found = FindingsFor(pool, reading, **result);
    of_class = found.faults.empty() ? Condition{kClassCondition, true, "Sound"}
                                    : ConditionOfFindings(kClassCondition, found.faults);
    if (found.everywhere) ready = {"Ready", false, kClassFaultReason, of_class.message};
    notices = {kNoticesCondition, true, "Sound"};
    if (!found.without_notices.empty()) {
      notices = ConditionOfFindings(kNoticesCondition, found.without_notices);
      notices.reason = "SpotWithoutNotices";
    }
  }
  if (!PoolAllows(pool, kCapacityTypeLabel, kSpot)) notices = {kNoticesCondition, true, "NoSpot"};
  if (const absl::Status budgets = core::ValidateBudgets({.pools = {pool}}); !budgets.ok() && ready.holds == true) {
    ready = {"Ready", false, kInvalidBudgetReason,
             std::string(budgets.message()) + "; it still launches, but gives up no node"};
  }
  return {ready, of_class, notices};
}

Condition HoldCondition(const std::vector<const LaunchFailure*>& failures, const ProvisionerOptions& options) {
  constexpr char kType[] = "LaunchesAllowed";
  Condition condition{kType, true, "NotHeldBack"};
  for (const LaunchFailure* each : failures) {
    if (each->pool_failures >= options.max_failed_launches) {
      return {kType, false, "PoolHeldBack",
              fmt::format("{} launches in a row have failed; the last: {}", each->pool_failures, each->message)};
    }
    if (each->workload_failures < options.max_failed_launches || each->workloads.empty()) continue;
    const std::string& workload = each->workloads.front();
    condition = {kType, false, "WorkloadHeldBack",
                 fmt::format("{} launches in a row have failed for {}; the last: {}", each->workload_failures,
                             workload.substr(0, workload.find('@')), each->message)};
  }
  return condition;
}

Condition LimitsCondition(const Resources& limits, const Resources& usage, const std::string& refusal) {
  constexpr char kType[] = "BelowLimits";
  for (const auto& [resource, limit] : limits) {
    // A limit of zero on what no node has only keeps such types out.
    const bool stops_all = limit > Quantity() || resource == kNodes || resource == kCpu || resource == kMemory;
    if (usage.Get(resource) < limit || !stops_all) continue;
    return {kType, false, "LimitReached", fmt::format("its limit on {}, {}, is reached", resource, limit.ToString())};
  }
  return refusal.empty() ? Condition{kType, true, "RoomLeft"} : Condition{kType, false, "PodsRefused", refusal};
}

}  // namespace stowage::controller
