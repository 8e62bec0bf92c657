#include "core/left_out.h"

#include <fmt/format.h>

#include "core/explain/refusals/diagnosis.h"
#include "core/problem/apply.h"
#include "core/problem/matching.h"
#include "core/problem/reasons.h"
#include "core/verify/check.h"

namespace stowage::core {
namespace {

// Each trial checks a whole plan, so a large one gets fewer.
int64_t MostTrials(const Cluster& cluster) {
  int64_t size = 1 + 10 * std::ssize(cluster.problem().nodes);
  for (const PodSet& set : cluster.problem().pods) size += set.replicas + std::ssize(set.pods);
  return std::clamp<int64_t>(500'000 / size, 4, 64);
}

bool ClaimsNothing(const Refusal& refusal) {
  return refusal.reason == reason::kNotFound || refusal.reason == reason::kNotAttempted;
}

// The diagnosis suggests places, and the verifier has the last word on each.
class OpeningFinder {
 public:
  OpeningFinder(const Cluster& cluster, const Plan& plan)
      : cluster_(cluster), plan_(plan), outcome_(cluster, plan), trials_(MostTrials(cluster)) {}

  std::optional<Opening> Find(const std::vector<const Refusal*>& refusals) {
    // A stopped plan is late already.
    constexpr size_t kMostSetsWhenStopped = 256;
    std::map<std::pair<int64_t, int>, const Refusal*> by_urgency;
    for (const Refusal* refusal : refusals) {
      if (const std::optional<PodNames::Entry> pod = outcome_.pod_names.Find(refusal->pod))
        by_urgency.try_emplace({-int64_t{outcome_.sets[pod->set].spec.priority}, pod->set}, refusal);
    }
    size_t sets_left = plan_.status == PlanStatus::kStopped ? kMostSetsWhenStopped : by_urgency.size();
    explain::Diagnosis diagnosis(outcome_);
    for (const auto& [urgency, refusal] : by_urgency) {
      const int set = urgency.second;
      if (trials_ == 0 || sets_left-- == 0) break;
      if (NeedsCompany(set) || !diagnosis.Of(set).reason.empty()) continue;
      const explain::Places places = diagnosis.Examine(set, diagnosis.ApplicantFor(set), true).places;
      if (std::optional<Opening> opening = Try(*refusal, outcome_.sets[set].spec, places)) return opening;
    }
    return std::nullopt;
  }

 private:
  static constexpr size_t kPlacesOfEachKind = 2;

  struct Purchase {
    std::tuple<bool, Tier, Money> rank;
    outcome::Supply* supply;
    int offering;
    const std::vector<int>* alternatives;
  };

  bool NeedsCompany(int set) const {
    const outcome::PlacedWorkload& each = outcome_.sets[set];
    return !each.spec.group.name.empty() && each.placed == 0 && each.pending > 1 && each.spec.group.min_count == 0;
  }

  std::optional<Opening> Try(const Refusal& refusal, const PodSpec& spec, const explain::Places& places) {
    for (size_t at = 0; at < std::min(places.hosts.size(), kPlacesOfEachKind) && trials_ > 0; ++at) {
      const outcome::Host& host = outcome_.hosts[places.hosts[at]];
      Opening opening{refusal, "node " + host.name, plan_};
      Seat(refusal.pod, spec, host, opening.plan);
      if (Settle(opening)) return opening;
    }
    for (const Purchase& purchase : BestPurchases(places)) {
      if (trials_ == 0) break;
      PlannedNode node = NodeFor(refusal.pod, spec, purchase);
      Opening opening{refusal, fmt::format("a new {} of pool {}", node.instance_type, node.pool), plan_};
      opening.plan.price_per_hour += node.price_per_hour;
      opening.plan.cluster_price_after = plan_.cluster_price_before + opening.plan.price_per_hour;
      opening.plan.nodes.push_back(std::move(node));
      if (Settle(opening)) return opening;
    }
    return std::nullopt;
  }

  void Seat(const std::string& pod, const PodSpec& spec, const outcome::Host& host, Plan& plan) const {
    if (host.planned != nullptr) {
      PlannedNode& node = plan.nodes[host.planned - plan_.nodes.data()];
      node.pods.push_back(pod);
      node.requested += DemandOf(spec);
      return;
    }
    const auto known = std::ranges::find(plan.existing_nodes, host.name, &Assignment::node);
    (known != plan.existing_nodes.end() ? *known : plan.existing_nodes.emplace_back(Assignment{.node = host.name}))
        .pods.push_back(pod);
  }

  std::vector<Purchase> BestPurchases(const explain::Places& places) {
    std::vector<Purchase> purchases;
    for (const explain::Places::Offers& offers : places.offers) {
      outcome::Supply& supply = offers.fitter->supply();
      outcome::Launcher& launcher = supply.launcher();
      const CatalogIndex::Label specialty = launcher.LabelFor(kSpecialtyLabel);
      for (const int offering : offers.offerings) {
        if (supply.TightestCap(offering).launches() == 0) continue;
        const bool avoided = cluster_.problem().policy.avoid_specialty_types && specialty(offering) != nullptr;
        const Tier tier = cluster_.TierOf(supply.pool(), cluster_.offering(offering).region);
        purchases.push_back({{avoided, tier, launcher.PriceOf(offering)}, &supply, offering, &offers.offerings});
      }
    }
    std::ranges::stable_sort(purchases, {}, &Purchase::rank);
    purchases.resize(std::min(purchases.size(), kPlacesOfEachKind));
    return purchases;
  }

  PlannedNode NodeFor(const std::string& pod, const PodSpec& spec, const Purchase& purchase) const {
    outcome::Launcher& launcher = purchase.supply->launcher();
    const Offering& offering = cluster_.offering(purchase.offering);
    PlannedNode node{.pool = launcher.pool().name,
                     .offering_id = offering.id,
                     .instance_type = offering.instance_type,
                     .region = offering.region,
                     .zone = offering.zone,
                     .capacity_type = offering.capacity_type,
                     .price_per_hour = launcher.PriceOf(purchase.offering),
                     .labels = launcher.own_labels(),
                     .requested = DemandOf(spec),
                     .pods = {pod}};
    node.labels.erase(kNodePoolLabel);
    for (const int daemon : launcher.LookOf(purchase.offering).daemons)
      node.requested += DemandOf(cluster_.problem().daemon_sets[daemon].spec);
    NodeResources resources = launcher.ResourcesOf(purchase.offering);
    node.hugepages = resources.Hugepages(node.requested);
    resources.BootWith(node.hugepages);
    node.allocatable = std::move(resources.allocatable);
    std::set<std::string_view> taken;
    for (const PlannedNode& each : plan_.nodes) taken.insert(each.name);
    NodeNamer namer(cluster_.problem());
    while (node.name.empty() || taken.contains(node.name)) node.name = namer.Next(node.pool);
    if (HasMinValues(launcher.pool())) node.fallbacks = FallbacksFor(purchase);
    return node;
  }

  // Other types in the same place, the cheapest first.
  std::vector<Fallback> FallbacksFor(const Purchase& purchase) const {
    constexpr size_t kMostFallbacks = 60;
    const Offering& own = cluster_.offering(purchase.offering);
    std::vector<Fallback> fallbacks;
    for (const int index : *purchase.alternatives) {
      const Offering& other = cluster_.offering(index);
      if (index == purchase.offering || other.region != own.region || other.zone != own.zone ||
          other.capacity_type != own.capacity_type || purchase.supply->TightestCap(index).launches() == 0) {
        continue;
      }
      fallbacks.push_back(
          {other.id, other.instance_type, other.zone, other.capacity_type, purchase.supply->launcher().PriceOf(index)});
    }
    std::ranges::stable_sort(fallbacks, {}, &Fallback::price_per_hour);
    fallbacks.resize(std::min(fallbacks.size(), kMostFallbacks));
    return fallbacks;
  }

  // Returns whether the plan is valid with the pod in its new place.
  bool Settle(Opening& opening) {
    Plan& plan = opening.plan;
    --trials_;
    std::erase(plan.unschedulable, opening.refusal);
    plan.lower_bound_per_hour = Money();
    plan.bind_order.clear();
    return verify::Check(cluster_, plan, &plan.bind_order).empty();
  }

  const Cluster& cluster_;
  const Plan& plan_;
  outcome::Outcome outcome_;
  int64_t trials_;
};

}  // namespace

bool PlacesAnyPod(const Plan& plan) {
  const auto has_pods = [](const auto& node) { return !node.pods.empty(); };
  return std::ranges::any_of(plan.nodes, has_pods) || std::ranges::any_of(plan.existing_nodes, has_pods);
}

std::optional<Opening> FindOpening(const Cluster& cluster, const Plan& plan) {
  const bool was_cut_short = plan.status == PlanStatus::kStopped && PlacesAnyPod(plan);
  std::vector<const Refusal*> refusals;
  for (const Refusal& refusal : plan.unschedulable) {
    if (!was_cut_short || !ClaimsNothing(refusal)) refusals.push_back(&refusal);
  }
  return refusals.empty() ? std::nullopt : OpeningFinder(cluster, plan).Find(refusals);
}

bool FillOpenings(const Cluster& cluster, Plan& plan, Stopper& stopper) {
  // Any other reason comes from a diagnosis that has found no place.
  const auto is_in_doubt = [&] {
    return (plan.status != PlanStatus::kStopped || !PlacesAnyPod(plan)) &&
           std::ranges::any_of(plan.unschedulable, [](const Refusal& each) {
             return ClaimsNothing(each) || each.reason == reason::kNoRoom;
           });
  };
  int64_t added = 0;
  while (added > 0 || is_in_doubt()) {
    std::optional<Opening> opening = FindOpening(cluster, plan);
    if (!opening) break;
    plan = std::move(opening->plan);
    const bool stops = plan.status == PlanStatus::kStopped || stopper.Stopped();
    plan.status = ++added >= 4 * MostTrials(cluster) || stops ? PlanStatus::kStopped : PlanStatus::kFeasible;
    if (plan.status == PlanStatus::kStopped) break;
  }
  return added > 0;
}

}  // namespace stowage::core
