// The new hosts of a finished state, each with the offering that it is for now, and those that it could be instead.
#pragma once

#include <vector>

#include "core/problem/catalog_index.h"
#include "core/problem/cluster.h"
#include "core/solver/state/state.h"

namespace stowage::core::solver {

struct Purchase {
  HostId host;
  OptionId option;
  std::vector<OptionId> fallbacks;  // best first
};

class OrderBook {
 public:
  // Both outlive this.
  OrderBook(const Cluster& cluster, const State& state)
      : cluster_(&cluster), state_(&state), index_(&CatalogIndex::Of(cluster.catalog())), quotas_(state.quotas()) {
    for (const HostId host : state.NewHosts()) purchases_.push_back({host, state.host(host).option});
  }

  const Cluster& cluster() const { return *cluster_; }
  const State& state() const { return *state_; }
  const Model& model() const { return state_->model(); }
  const QuotaLedger& quotas() const { return quotas_; }
  std::vector<Purchase>& purchases() { return purchases_; }
  const std::vector<Purchase>& purchases() const { return purchases_; }

  const Offering& OfferingOf(OptionId option) const { return cluster_->offering(model().options[option].offering); }
  int TypeOf(OptionId option) const { return index_->TypeOf(model().options[option].offering); }
  int64_t PriceOf(OptionId option) const { return model().options[option].price; }
  int64_t Price() const {
    int64_t price = 0;
    for (const Purchase& purchase : purchases_) price += PriceOf(purchase.option);
    return price;
  }
  int GroupOf(const Purchase& purchase) const { return model().ProfileOf(purchase.option).profile_group; }

  // Calls `visit` with the options of a profile group that can hold the host's pods as well as its own does, cheapest
  // first, while it returns true. Quotas are left to the caller.
  template <typename Visitor>
  void ForEachAlternative(const Purchase& purchase, int group, Visitor visit, bool heed_preferences = true) const {
    const Model& all = model();
    const Host& host = state_->host(purchase.host);
    const Profile& own = state_->ProfileOf(purchase.host);
    std::vector<int> selectors;
    for (const ClassId pod_class : host.pods) {
      const int selector = all.ShapeOfClass(pod_class).selector;
      if (!Contains(selectors, selector)) selectors.push_back(selector);
    }
    const bool same_cores = all.CountsCores(own, !heed_preferences);
    for (const OptionId id : all.profile_groups[group].options) {
      if (!Fits(state_->Load(purchase.host), all.room[id], all.dims)) continue;
      const NodeOption& option = all.options[id];
      const auto content = [&](int s) {
        const Selector& selector = all.selectors[s];
        return selector.admitted[option.profile] &&
               (!heed_preferences || selector.PenaltyAt(option.profile) <= selector.PenaltyAt(host.profile));
      };
      if (!std::ranges::all_of(selectors, content)) continue;
      if (heed_preferences && all.profiles[option.profile].soft_domains != own.soft_domains) continue;
      if (same_cores && option.cores != all.options[purchase.option].cores) continue;
      if (!visit(id)) return;
    }
  }

  bool Affordable(const Purchase& purchase, OptionId option) const {
    return quotas_.Affords(model().options[option], &model().options[purchase.option]);
  }

  void LiftQuota(int quota) { quotas_.Lift(quota); }

  void Switch(Purchase& purchase, OptionId option) {
    Faults unused;
    quotas_.CountNode(model().options[purchase.option], -1, unused);
    quotas_.CountNode(model().options[option], 1, unused);
    purchase.option = option;
  }

 private:
  const Cluster* cluster_;
  const State* state_;
  const CatalogIndex* index_;
  QuotaLedger quotas_;
  std::vector<Purchase> purchases_;
};

}  // namespace stowage::core::solver
