#include "core/consolidate/screens.h"

#include "core/consolidate/fair_prices.h"
#include "core/explain/refusals/fit.h"

namespace stowage::consolidate {
namespace {

constexpr int kNoTier = std::numeric_limits<int>::max();
constexpr size_t kMostPodsToCount = 100;

// The cheapest first, without those that another beats in price, tier and room at once.
std::vector<MenuItem> Unbeaten(std::vector<MenuItem> items) {
  std::ranges::stable_sort(items, {}, &MenuItem::price);
  std::vector<MenuItem> kept;
  for (MenuItem& item : items) {
    const auto beats_it = [&](const MenuItem& other) { return other.tier <= item.tier && Fits(item.room, other.room); };
    if (std::none_of(kept.rbegin(), kept.rend(), beats_it)) kept.push_back(std::move(item));
  }
  return kept;
}

}  // namespace

// Lists what the pools could launch for a pod, whatever its size.
class Screens::Lister {
 public:
  Lister(const Layout& layout, bool zones_matter, SavingIn unit)
      : layout_(layout),
        unit_(unit),
        zones_matter_(zones_matter),
        outcome_(layout.cluster(), no_plan_),
        kinds_(layout.cluster()),
        fitters_(explain::FittersOf(outcome_, kinds_)) {
    const auto is_commitment = [](const Quota* quota) { return quota->discount.has_value(); };
    if (layout.cluster().overlays().empty() && std::ranges::none_of(layout.cluster().quotas(), is_commitment)) return;
    prices_.assign(fitters_.size(), std::vector<std::optional<Money>>(kinds_.of_offering.size()));
  }

  // Offerings that can be each other's fallbacks.
  struct Market {
    int fitter = 0;
    int tier = 0;
    bool spot = false;
    std::string_view zone;  // of spot offerings, if zones matter

    auto operator<=>(const Market&) const = default;
  };
  // The cheapest offering of each market and kind. Equal lists make equal menus.
  using Listing = std::map<Market, std::map<int, Money>>;
  Listing For(const PodSpec& spec) {
    const PodSet set{.spec = {.node_selector = spec.node_selector,
                              .node_affinity = spec.node_affinity,
                              .tolerations = spec.tolerations,
                              .volumes = spec.volumes}};
    const core::Workload pod{set.name, set.namespace_name, set.spec};
    Listing listing;
    for (int at = 0; at < std::ssize(fitters_); ++at) {
      outcome::Supply& supply = fitters_[at].supply();
      for (const int offering : fitters_[at].Try({&pod, {}}).offerings) {
        const outcome::Cap& cap = supply.TightestCap(offering);
        // Removals can lift the other caps.
        if (cap.kind <= outcome::Cap::kStaticPool && cap.launches() == 0) continue;
        if (unit_ == SavingIn::kFreeNodes && !core::IsFree(PriceOf(at, offering))) continue;
        const Money price = unit_ == SavingIn::kMoney ? PriceOf(at, offering) : core::kFreeNodeWorth;
        Money& least = listing[MarketOf(at, offering)].try_emplace(kinds_.of_offering[offering], price).first->second;
        least = std::min(least, price);
      }
    }
    return listing;
  }

  LaunchMenu MenuOf(const Listing& listing) {
    LaunchMenu menu{.demand = Load(layout_.resources().size())};
    std::vector<MenuItem> anywhere;
    for (const auto& [market, kinds] : listing) {
      std::vector<MenuItem>& items = market.zone.empty() ? anywhere : menu.items_by_zone[market.zone];
      std::ranges::move(ItemsOf(market, kinds), std::back_inserter(items));
    }
    anywhere = Unbeaten(std::move(anywhere));
    std::vector<MenuItem> all = anywhere;
    for (auto& [zone, items] : menu.items_by_zone) {
      items.insert(items.end(), anywhere.begin(), anywhere.end());
      items = Unbeaten(std::move(items));
      all.insert(all.end(), items.begin(), items.end());
    }
    menu.items = Unbeaten(std::move(all));
    return menu;
  }

 private:
  Market MarketOf(int fitter, int offering) const {
    const Offering& each = layout_.cluster().offering(offering);
    Market market{fitter, layout_.TierOf(fitters_[fitter].supply().pool(), each.region), each.capacity_type == kSpot};
    if (market.spot && zones_matter_) market.zone = each.zone;
    return market;
  }

  std::vector<MenuItem> ItemsOf(const Market& market, const std::map<int, Money>& kinds) {
    std::vector<MenuItem> items;
    for (const auto& [kind, price] : kinds) {
      const outcome::EmptyNode& node = fitters_[market.fitter].supply().NodeOf(kind);
      MenuItem& item = items.emplace_back(MenuItem{price.dollars(), market.tier});
      for (const std::string& name : layout_.resources()) item.room.push_back(node.resources.Spare(name, node.used));
    }
    if (!market.spot || layout_.problem().policy.spot_fallback_types <= 0) return items;
    // At their list prices, a few rare bargains would make every other spot node look wasteful.
    std::ranges::stable_sort(items, {}, &MenuItem::price);
    const std::vector<double> prices = PricesWithFallbacks(items, layout_.problem().policy);
    for (size_t at = 0; at < items.size(); ++at) items[at].price = prices[at];
    return items;
  }

  Money PriceOf(int fitter, int offering) {
    const core::Cluster& cluster = layout_.cluster();
    if (prices_.empty()) return cluster.offering(offering).price_per_hour;
    std::optional<Money>& known = prices_[fitter][offering];
    if (known) return *known;
    outcome::Launcher& launcher = *outcome_.launchers.All()[fitter];
    const Labels& labels = launcher.LookOf(offering).labels;
    const Money listed = launcher.PriceOf(offering);
    Money least = listed;
    for (const Quota* quota : cluster.quotas()) {
      if (!quota->discount || quota->amount == Quantity() || !Matches(quota->requirements, labels)) continue;
      least = std::min(least, quota->discount->Apply(listed));
    }
    return known.emplace(least);
  }

  const Layout& layout_;
  SavingIn unit_;
  bool zones_matter_;  // to some required rule, so that fallbacks keep them
  const Plan no_plan_;
  outcome::Outcome outcome_;
  outcome::NodeKinds kinds_;
  std::vector<explain::Fitter> fitters_;
  std::vector<std::vector<std::optional<Money>>> prices_;  // by fitter and offering; empty if list prices hold
};

Screens::Screens(const Layout& layout, const explain::Names& topology_keys, SavingIn unit)
    : layout_(&layout), unit_(unit) {
  Lister lister(layout, topology_keys.contains(kZoneLabel), unit);
  std::map<Lister::Listing, int> menu_of_listing;
  for (const LayoutWorkload& workload : layout.workloads()) {
    if (workload.role == PodRole::kDaemon) continue;
    const auto [menu, is_new_admission] = menu_of_admission_.try_emplace(workload.admission);
    if (is_new_admission) {
      const auto [known, is_new] = menu_of_listing.try_emplace(lister.For(workload.spec), std::ssize(menus_));
      if (is_new) menus_.push_back(lister.MenuOf(known->first));
      menu->second = known->second;
    }
    if (BestTier(workload) != kNoTier) AddLoad(workload.load, std::ssize(workload.pods), menus_[menu->second].demand);
  }
  for (LaunchMenu& menu : menus_) PriceResources(menu);
  std::map<std::pair<int, Load>, int> likenesses;
  for (const WorkloadId id : layout.workloads().ids()) {
    const LayoutWorkload& workload = layout.workloads()[id];
    const auto [likeness, is_new] = likenesses.try_emplace({workload.admission, workload.load}, std::ssize(examples_));
    if (is_new) examples_.push_back(id);
    traits_.push_back(TraitsOf(id, likeness->second));
  }
}

Screens::Traits Screens::TraitsOf(WorkloadId workload, int likeness) const {
  const LayoutWorkload& each = layout_->workloads()[workload];
  Traits traits{.rank = each.rank, .likeness = likeness, .best_tier = kNoTier};
  if (each.role == PodRole::kDaemon) return traits;
  traits.menu = menu_of_admission_.at(each.admission);
  traits.best_tier = BestTier(each);
  const auto keeps_zones_even = [&](const core::PodRule& rule) {
    return rule.Requires(core::PodRule::Type::kSpread) && rule.key == kZoneLabel && rule.max_skew == 1 &&
           layout_->cluster().Selects(rule, workload.index());
  };
  const LaunchMenu& menu = menus_[traits.menu];
  traits.keeps_zones_even = !menu.items_by_zone.empty() && std::ranges::any_of(each.rules, keeps_zones_even);
  if (traits.best_tier == kNoTier) return traits;
  const std::vector<double>& prices = menu.prices_by_tier.at(traits.best_tier);
  for (size_t at = 0; at < prices.size(); ++at) traits.worth += prices[at] * static_cast<double>(each.load[at]);
  return traits;
}

void Screens::PriceResources(LaunchMenu& menu) const {
  for (const MenuItem& each : menu.items) {
    const auto [prices, added] = menu.prices_by_tier.try_emplace(each.tier);
    if (!added) continue;
    std::vector<std::vector<double>> rooms;
    std::vector<double> costs;
    for (const MenuItem& item : menu.items) {
      if (item.tier > each.tier) continue;
      rooms.emplace_back(item.room.begin(), item.room.end());
      costs.push_back(item.price);
    }
    prices->second = FairPrices(rooms, costs, {menu.demand.begin(), menu.demand.end()});
  }
}

int Screens::BestTier(const LayoutWorkload& workload) const {
  int best = kNoTier;
  for (const MenuItem& item : menus_[menu_of_admission_.at(workload.admission)].items) {
    if (item.tier < best && Fits(workload.load, item.room)) best = item.tier;
    if (best == 0) break;
  }
  return best;
}

bool Screens::IsHeldIn(const std::string& zone, WorkloadId workload) const {
  if (!traits_[workload].keeps_zones_even) return false;
  const auto& zones = menus_[traits_[workload].menu].items_by_zone;
  const std::vector<PodId>& pods = layout_->workloads()[workload].pods;
  if (pods.size() < zones.size()) return false;
  // A count for each node would take quadratic time, and would seldom free enough of them.
  if (pods.size() > kMostPodsToCount) return true;
  std::map<std::string_view, int> counts;
  for (const PodId id : pods) {
    const LayoutPod& pod = layout_->pod(id);
    const std::string* home = pod.node && !pod.terminating() ? layout_->node(pod.node).Label(kZoneLabel) : nullptr;
    if (home != nullptr) ++counts[*home];
  }
  return std::ranges::all_of(zones, [&](const auto& other) { return counts[other.first] >= counts[zone]; });
}

std::optional<double> Screens::ReplacementPrice(const LayoutNode& node, const std::vector<WorkloadId>& pods) const {
  Load load(layout_->resources().size());
  std::set<int> menus;
  for (const WorkloadId pod : pods) {
    AddLoad(LoadOf(pod), 1, load);
    menus.insert(traits_[pod].menu);
  }
  const std::string* zone = node.Label(kZoneLabel);
  const bool stays = zone != nullptr && std::ranges::any_of(pods, [&](WorkloadId pod) { return IsHeldIn(*zone, pod); });
  double price = 0;
  for (const int at : menus) {
    const LaunchMenu& menu = menus_[at];
    const std::vector<MenuItem>& items =
        stays && menu.items_by_zone.contains(*zone) ? menu.items_by_zone.at(*zone) : menu.items;
    const auto holds_them = [&](const MenuItem& item) { return item.tier <= node.tier && Fits(load, item.room); };
    const auto cheapest = std::ranges::find_if(items, holds_them);
    if (cheapest == items.end()) return std::nullopt;
    price = std::max(price, cheapest->price);
  }
  return price;
}

double Screens::SavingAlone(NodeId node, std::vector<WorkloadId> pods, const Homes& homes,
                            IdVector<NodeId, Load>& spare) const {
  const LayoutNode& each = layout_->node(node);
  std::sort(pods.begin(), pods.end(), [&](WorkloadId a, WorkloadId b) {
    return std::tie(traits_[b].worth, traits_[a].rank) < std::tie(traits_[a].worth, traits_[b].rank);
  });
  std::vector<std::pair<WorkloadId, NodeId>> taken;
  std::vector<WorkloadId> rest;
  for (const WorkloadId pod : pods) {
    const Load& load = LoadOf(pod);
    const std::vector<NodeId>& others = homes[traits_[pod].likeness];
    const auto home =
        std::ranges::find_if(others, [&](NodeId other) { return other != node && Fits(load, spare[other]); });
    if (home == others.end()) {
      rest.push_back(pod);
    } else {
      AddLoad(load, -1, spare[*home]);
      taken.emplace_back(pod, *home);
    }
  }
  for (const auto& [pod, home] : taken) AddLoad(LoadOf(pod), 1, spare[home]);
  const std::optional<double> replacement = ReplacementPrice(each, rest);
  return replacement ? CostIn(unit_, each).dollars() - *replacement : 0;
}

std::vector<SavingEstimate> Screens::Of(const std::vector<NodeId>& nodes) const {
  constexpr size_t kHomesToTry = 24;
  const auto& workloads = layout_->workloads();
  IdVector<NodeId, Load> spare(layout_->node_count());
  std::vector<NodeId> open;
  for (const NodeId at : layout_->Alive()) {
    const LayoutNode& node = layout_->node(at);
    if (!node.receives(true) || (unit_ == SavingIn::kFreeNodes && !node.free())) continue;
    open.push_back(at);
    spare[at] = node.spare;
  }
  Homes homes;
  for (const WorkloadId pod : examples_) {
    std::vector<NodeId>& roomy = homes.emplace_back();
    for (size_t next = 0; next < open.size() && roomy.size() < kHomesToTry; ++next) {
      if (Fits(workloads[pod].load, spare[open[next]]) && layout_->Admits(pod, open[next])) roomy.push_back(open[next]);
    }
  }
  std::vector<SavingEstimate> estimates;
  for (const NodeId at : nodes) {
    const LayoutNode& node = layout_->node(at);
    SavingEstimate estimate{.node = at, .cost = CostIn(unit_, node).dollars()};
    // Summed as whole nano-dollars, so that the order of the pods does not matter.
    Money worth;
    int64_t evictions = 0;
    std::vector<WorkloadId> pods;
    for (const PodId pod : layout_->MovablePods(at)) {
      const Traits& traits = traits_[pods.emplace_back(layout_->pod(pod).workload)];
      worth += Money::Nanos(static_cast<int64_t>(std::min(traits.worth, 1e9) * 1e9));
      evictions += layout_->IsHeadroom(pod) ? 0 : 1;
      estimate.outranked = estimate.outranked || traits.best_tier < node.tier;
    }
    estimate.saving_alone = SavingAlone(at, std::move(pods), homes, spare);
    const ConsolidateOptions& options = layout_->options();
    estimate.worth = worth.dollars();
    estimate.charge = (options.eviction_charge * evictions).dollars();
    if (evictions > 0) estimate.charge += estimate.cost * options.min_saving_percent / 100;
    estimates.push_back(estimate);
  }
  const auto use = [](const SavingEstimate& each) { return (each.worth + each.charge) / std::max(each.cost, 1e-9); };
  std::stable_sort(estimates.begin(), estimates.end(),
                   [&](const SavingEstimate& a, const SavingEstimate& b) { return use(a) < use(b); });
  return estimates;
}

}  // namespace stowage::consolidate
