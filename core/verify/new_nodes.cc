// Turns each planned node into the machine that its pool would launch, and checks why and for how much it is bought.
#include "core/verify/rules.h"

namespace stowage::verify {
namespace {

// A plan may leave out a label for which its pool gives no choice.
Labels OwnLabelsOf(Outcome& outcome, const NodePool& pool, const PlannedNode& node) {
  Labels own = pool.labels;
  own[kNodePoolLabel] = pool.name;
  for (const Requirement& each : pool.requirements) {
    if (own.contains(each.key) || !outcome.cluster.IsOwnLabel(each.key)) continue;
    if (const std::string* chosen = FindLabel(node.labels, each.key)) {
      own[each.key] = *chosen;
    } else if (each.op == Operator::kIn && each.values.size() == 1) {
      own[each.key] = each.values.front();
    }
  }
  return own;
}

void LaunchNode(Outcome& outcome, const PlannedNode& node) {
  const core::Cluster& cluster = outcome.cluster;
  const NodePool* pool = cluster.FindPool(node.pool);
  if (pool == nullptr) return outcome.Report("LAUNCH", "node {}: there is no pool {}", node.name, node.pool);
  Launcher& launcher = outcome.launchers.For(*pool, OwnLabelsOf(outcome, *pool, node));
  const Fallback named = {node.offering_id, node.instance_type, node.zone, node.capacity_type, node.price_per_hour};
  const int index = FindOffering(cluster, launcher, named, node.region);
  if (index < 0) {
    return outcome.Report("LAUNCH", "node {}: the catalog has no offering {}({} {} {} {})", node.name, node.offering_id,
                          node.instance_type, node.region, node.zone, node.capacity_type);
  }
  const core::NodeShape& shape = launcher.ShapeOf(index);
  if (!launcher.CanLaunch(index)) {
    const Offering& offering = cluster.offering(index);
    return outcome.Report("LAUNCH", "node {}: pool {} cannot launch {}: {}", node.name, pool->name, offering.id,
                          WhyNotLaunchable(cluster, *pool, offering, shape.labels));
  }
  for (const auto& [key, value] : node.labels) {
    const std::string* real = key == kHostnameLabel ? &node.name : FindLabel(shape.labels, key);
    if (real == nullptr || *real != value) {
      outcome.Report("LAUNCH", "node {}: pool {} does not give it the label {}={}", node.name, pool->name, key, value);
    }
  }
  Host host = {
      .name = node.name, .pool = pool, .shape = &shape, .planned = &node, .launcher = &launcher, .offering = index};
  for (const int daemon : launcher.LookOf(index).daemons) {
    host.pods.push_back({.set = outcome.WorkloadOfDaemon(daemon), .running = 1});
  }
  outcome.hosts.push_back(std::move(host));
}

void CheckReasonToBuy(Outcome& outcome, const Host& host) {
  if (host.pool->replicas) return;
  if (host.added == 0) return outcome.Report("EMPTY_NODE", "node {} is bought for no pod", host.name);
  const std::optional<int32_t>& cutoff = outcome.cluster.problem().settings.priority_cutoff;
  const auto may_buy = [&](const Presence& each) {
    const Workload& set = outcome.sets[each.set];
    return each.added > 0 && (set.role == PodRole::kHeadroom || set.spec.priority >= cutoff);
  };
  if (cutoff && std::none_of(host.pods.begin(), host.pods.end(), may_buy)) {
    outcome.Report("PRIORITY_CUTOFF", "node {} is bought only for pods below priority {}", host.name, *cutoff);
  }
}

Money CheckPrice(Outcome& outcome, const Host& host) {
  Money price = host.shape->price.value_or(Money());
  if (const std::string& name = host.planned->commitment; !name.empty()) {
    const std::vector<const Quota*>& quotas = outcome.cluster.quotas();
    const auto found = std::find_if(quotas.begin(), quotas.end(), [&](const Quota* quota) {
      return quota->discount && quota->name == name && Matches(quota->requirements, host.labels());
    });
    if (found == quotas.end()) {
      outcome.Report("COMMITMENT", "node {}: no commitment named {} covers it", host.name, name);
    } else {
      price = (*found)->discount.value_or(PriceChange()).Apply(price);
    }
  }
  if (!SamePrice(host.planned->price_per_hour, price)) {
    outcome.Report("PRICE", "node {} costs {} an hour, not {}", host.name, price.ToString(),
                   host.planned->price_per_hour.ToString());
  }
  return price;
}

void CheckTotals(Outcome& outcome, Money total) {
  const Plan& plan = outcome.plan;
  if (!SamePrice(plan.price_per_hour, total)) {
    outcome.Report("PRICE", "the new nodes cost {} an hour, not {}", total.ToString(), plan.price_per_hour.ToString());
  }
  if (plan.lower_bound_per_hour > total && !SamePrice(plan.lower_bound_per_hour, total)) {
    outcome.Report("LOWER_BOUND", "the lower bound, {}, is above the plan's own price, {}",
                   plan.lower_bound_per_hour.ToString(), total.ToString());
  }
  if (plan.cluster_price_before == Money() && plan.cluster_price_after == Money()) return;  // not stated
  Money after = plan.cluster_price_before + total;
  for (const Host& host : outcome.removed) after -= host.shape->price.value_or(Money());
  if (!SamePrice(plan.cluster_price_after, after)) {
    outcome.Report("PRICE", "the cluster's price after the plan is {} an hour, not {}", after.ToString(),
                   plan.cluster_price_after.ToString());
  }
}

}  // namespace

std::string WhyNotLaunchable(const core::Cluster& cluster, const NodePool& pool, const Offering& offering,
                             const Labels& labels) {
  const auto listed = [](const std::vector<std::string>& list, const std::string& value) {
    return std::find(list.begin(), list.end(), value) != list.end();
  };
  for (const Requirement& each : pool.requirements) {
    if (!each.Allows(FindLabel(labels, each.key))) return "the node fails the pool's requirement on " + each.key;
  }
  for (const auto& [key, value] : pool.labels) {
    if (labels.at(key) != value) return "the offering contradicts the pool's label " + key;
  }
  if (offering.available == 0 || listed(cluster.problem().sold_out, offering.id)) return "it is sold out";
  if (listed(cluster.problem().settings.impaired_zones, offering.zone)) return "its zone is impaired";
  if (!core::MayLeaveHome(pool) && offering.region != cluster.home_region()) {
    return "the pool stays in the home region, " + cluster.home_region();
  }
  return "it does not suit the pool's node class";
}

int FindOffering(const core::Cluster& cluster, Launcher& launcher, const Fallback& named, const std::string& region) {
  const CatalogIndex& index = CatalogIndex::Of(cluster.catalog());
  const bool has_id = !named.offering_id.empty();
  const auto agrees = [&](int at) {
    const Offering& offering = cluster.offering(at);
    const auto same = [&](const std::string& stated, const std::string& real) {
      return stated == real || (has_id && stated.empty());
    };
    return same(named.instance_type, offering.instance_type) && same(named.zone, offering.zone) &&
           same(named.capacity_type, offering.capacity_type) && (region.empty() || region == offering.region);
  };
  if (has_id) {
    const int found = index.FindOffering(named.offering_id);
    return found >= 0 && agrees(found) ? found : -1;
  }
  // Of offerings that are alike in all that the plan states, take the one that is kindest to it.
  int best = -1;
  for (const int at : index.OfferingsOfType(named.instance_type)) {
    if (!agrees(at)) continue;
    const bool launchable = launcher.CanLaunch(at);
    if (launchable && SamePrice(launcher.ShapeOf(at).price.value_or(Money()), named.price_per_hour)) return at;
    if (launchable || best < 0) best = at;
  }
  return best;
}

void LaunchNodes(Outcome& outcome) {
  for (const PlannedNode& node : outcome.plan.nodes) LaunchNode(outcome, node);
}

void CheckPurchases(Outcome& outcome) {
  Money total;
  for (const Host& host : outcome.hosts) {
    if (host.planned == nullptr) continue;
    CheckReasonToBuy(outcome, host);
    total += CheckPrice(outcome, host);
  }
  CheckTotals(outcome, total);
}

}  // namespace stowage::verify
