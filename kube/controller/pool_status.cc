#include "kube/controller/pool_status.h"

#include "core/problem/pairing.h"
#include "core/problem/reasons.h"
#include "kube/controller/names.h"
#include "support/text/json.h"

namespace stowage::controller {
namespace {

using text::Json;

struct Holdings {
  int nodes = 0;
  Money price;
  Resources capacity;
  Resources usage;  // as limits count it: with launches, and with nodes that have no claim
  std::vector<const LaunchFailure*> failures;

  void Use(const Resources& of_node) {
    usage += of_node;
    usage[kNodes] += Quantity::Millis(1000);
  }
};

std::map<std::string, Holdings> HoldingsOfPools(const Mirror& mirror, const Reading& reading, Metrics::Series& claims) {
  std::map<std::string, Holdings> held;
  for (const Node& node : reading.snapshot.problem.nodes) {
    if (const std::string* pool = FindLabel(node.labels, kNodePoolLabel)) held[*pool].Use(node.capacity);
  }
  std::set<std::string_view> registered;
  for (const auto& [node, claim] : reading.claims_of_nodes) registered.insert(claim);
  for (const auto& [name, object] : mirror.claims) {
    const Claim& claim = object.claim;
    Holdings& holdings = held[claim.pool];
    if (claim.failure) holdings.failures.push_back(&*claim.failure);
    if (core::IsOnlyARecord(claim)) continue;
    ++claims[{{"pool", claim.pool}, {"phase", std::string(NameOf(claim.phase))}}];
    if (!registered.contains(name)) holdings.Use(claim.capacity);
    if (claim.machine_id.empty()) continue;
    ++holdings.nodes;
    holdings.capacity += claim.capacity;
    if (!claim.offerings.empty()) holdings.price += claim.offerings.front().price_per_hour;
  }
  return held;
}

// The reader closes a pool by a limit on its nodes, which is not its owner's.
Resources OwnLimits(const Snapshot& snapshot, const NodePool& pool) {
  const bool closed = snapshot.faulty_pools.contains(pool.name) || !pool.why_closed.empty();
  Resources limits;
  for (const auto& [resource, limit] : pool.limits) {
    if (!closed || resource != kNodes) limits[resource] = limit;
  }
  return limits;
}

Json StatusOf(const PoolFacts& pool, const Holdings& holdings, const Conditions& conditions) {
  Json resources = Json::Amounts(holdings.capacity);
  for (const std::string& name : pool.listed_resources) {
    if (!holdings.capacity.Has(name)) resources.Set(name, Json::Raw("null"));
  }
  return Json::Object({{"nodes", holdings.nodes},
                       {"pricePerHour", holdings.price.ToString()},
                       {"resources", resources},
                       {"conditions", ConditionsJson(conditions, pool.generation)}});
}

double InBaseUnits(Quantity amount) { return static_cast<double>(amount.millis()) / 1000; }

}  // namespace

void PoolStatus::Note(const Actions& actions) {
  const std::string prefix = std::string(reason::kPoolLimit) + ": ";
  for (const Event& event : actions.events) {
    if (event.reason != reason::kUnschedulable) continue;
    for (const std::string& pod : event.pods) {
      refusals_.erase(pod);
      if (event.message.starts_with(prefix)) refusals_[pod] = event.message.substr(prefix.size());
    }
  }
  for (const Claim& claim : actions.store) {
    for (const std::string& pod : claim.pods) refusals_.erase(pod);
  }
  std::erase_if(refusals_, [&](const auto& entry) {
    const auto pod = mirror_->pods.find(entry.first);
    return pod == mirror_->pods.end() || !pod->second.pending();
  });
}

std::string PoolStatus::RefusalBy(const std::string& pool) const {
  const std::string words = "pool " + pool + " is held";
  for (const auto& [pod, refusal] : refusals_) {
    if (refusal.find(words) != std::string::npos) return refusal;
  }
  return "";
}

void PoolStatus::TellOfNotices(const std::string& name, const PoolFacts& pool, const Conditions& conditions) {
  const Condition& notices = *FindCondition(conditions, kNoticesCondition);
  if (notices.holds != false) {
    without_notices_.erase(pool.uid);
    return;
  }
  // If it is stored, an earlier leader has told it.
  if (without_notices_.insert(pool.uid).second && AsStored(pool.conditions, kNoticesCondition, "").holds != false)
    reporter_->Tell({{kNodePools, name, pool.uid, notices.reason, notices.message}});
}

StatusWriter::Statuses PoolStatus::Review(const Reading& reading, absl::Time now) {
  Metrics::Series claims;
  Metrics::Series prices;
  Metrics::Series ready;
  Metrics::Series usages;
  Metrics::Series limits;
  Metrics::Series holding;
  std::map<std::string, Holdings> held = HoldingsOfPools(*mirror_, reading, claims);
  StatusWriter::Statuses statuses;
  for (const NodePool& pool : reading.snapshot.problem.pools) {
    const auto facts = mirror_->pools.find(pool.name);
    if (facts == mirror_->pools.end()) continue;
    const Holdings& holdings = held[pool.name];
    const Resources own_limits = OwnLimits(reading.snapshot, pool);
    Conditions conditions = SetUpConditions(*mirror_, reading, *inspector_, pool);
    conditions.push_back(HoldCondition(holdings.failures, *options_));
    conditions.push_back(
        LimitsCondition(own_limits, holdings.usage, pool.why_closed.empty() ? RefusalBy(pool.name) : ""));
    conditions = Dated(std::move(conditions), facts->second.conditions, now);
    TellOfNotices(pool.name, facts->second, conditions);
    statuses[facts->second.uid] = {kNodePools.Path(pool.name), StatusOf(facts->second, holdings, conditions).text()};

    prices[{{"pool", pool.name}}] = holdings.price.dollars();
    ready[{{"pool", pool.name}}] = FindCondition(conditions, "Ready")->holds == true ? 1 : 0;
    for (const Condition& each : conditions) {
      // So that an alert on 0 does not fire for what is only not known.
      if (each.holds.has_value()) holding[{{"pool", pool.name}, {"type", each.type}}] = *each.holds ? 1 : 0;
    }
    for (const auto& [resource, limit] : own_limits) {
      limits[{{"pool", pool.name}, {"resource", resource}}] = InBaseUnits(limit);
      usages[{{"pool", pool.name}, {"resource", resource}}] = 0;
    }
    for (const auto& [resource, used] : holdings.usage)
      usages[{{"pool", pool.name}, {"resource", resource}}] = InBaseUnits(used);
  }
  metrics_->Set(kClaims, std::move(claims));
  metrics_->Set(kPrice, std::move(prices));
  metrics_->Set(kPoolReady, std::move(ready));
  metrics_->Set(kPoolUsage, std::move(usages));
  metrics_->Set(kPoolLimit, std::move(limits));
  metrics_->Set(kPoolCondition, std::move(holding));
  return statuses;
}

}  // namespace stowage::controller
