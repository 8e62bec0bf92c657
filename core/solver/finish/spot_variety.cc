#include "core/solver/finish/spot_variety.h"

#include <map>

#include "core/problem/spot_share.h"
#include "core/solver/finish/purchase.h"

namespace stowage::core::solver {
namespace {

class SpotVarier {
 public:
  SpotVarier(OrderBook& book, const Surroundings& around, int64_t ceiling)
      : book_(book), policy_(book.cluster().problem().policy), allowance_(ceiling) {
    int nodes = 0;
    for (const auto& [type, count] : around.spot_nodes_by_type) nodes += nodes_of_type_[type] = count;
    for (Purchase& purchase : book.purchases()) {
      allowance_ -= book.PriceOf(purchase.option);
      if (book.OfferingOf(purchase.option).capacity_type != kSpot) continue;
      spot_.push_back(&purchase);
      ++NodesLike(purchase.option);
      ++nodes;
    }
    most_of_type_ = MostSpotNodesOfOneType(policy_, nodes);
  }

  int64_t Run() {
    const int64_t before = allowance_;
    ChangeCheapestFirst([&](const Purchase& purchase) { return OffCrowdedType(purchase); });
    const int64_t spent = before - allowance_;
    ChangeCheapestFirst([&](const Purchase& purchase) { return WithFallbacks(purchase); });
    return spent;
  }

 private:
  int& NodesLike(OptionId option) { return nodes_of_type_[book_.OfferingOf(option).instance_type]; }

  // The cheapest option of each type that could take the node's place.
  std::vector<OptionId> Candidates(const Purchase& purchase) const {
    const size_t enough = 4 * std::max<size_t>(kFallbackTypes, policy_.spot_fallback_types);
    std::vector<OptionId> options;
    book_.ForEachAlternative(purchase, book_.GroupOf(purchase), [&](OptionId option) {
      const auto same_type = [&](OptionId other) { return book_.TypeOf(other) == book_.TypeOf(option); };
      if (book_.Affordable(purchase, option) && std::ranges::none_of(options, same_type)) options.push_back(option);
      return options.size() < enough;
    });
    return options;
  }

  bool HasFallbacksAmong(OptionId option, const std::vector<OptionId>& options) const {
    const internal::Wide ceiling = book_.model().options[option].PricePlus(policy_.spot_fallback_premium_percent);
    return std::ranges::count_if(options, [&](OptionId other) { return book_.PriceOf(other) <= ceiling; }) >
           policy_.spot_fallback_types;
  }

  // Half of the nodes can each pay twice the premium. Beyond that a node is only larger, and a saving would undo it.
  bool MayBecome(const Purchase& purchase, OptionId option) {
    const NodeOption& own = book_.model().options[purchase.option];
    return NodesLike(option) < most_of_type_ && book_.PriceOf(option) - own.price <= std::max<int64_t>(allowance_, 0) &&
           book_.PriceOf(option) <= own.PricePlus(2 * policy_.spot_fallback_premium_percent);
  }

  OptionId OffCrowdedType(const Purchase& purchase) {
    if (NodesLike(purchase.option) <= most_of_type_) return {};
    const std::vector<OptionId> options = Candidates(purchase);
    OptionId fragile;
    for (const OptionId option : options) {
      if (!MayBecome(purchase, option)) continue;
      if (HasFallbacksAmong(option, options)) return option;
      if (!fragile) fragile = option;
    }
    return fragile;
  }

  OptionId WithFallbacks(const Purchase& purchase) {
    const Profile& profile = book_.state().ProfileOf(purchase.host);
    if (policy_.spot_fallback_types <= 0 || profile.has_fallbacks) return {};
    const std::vector<OptionId> options = Candidates(purchase);
    if (HasFallbacksAmong(purchase.option, options)) return {};
    const auto found = std::ranges::find_if(
        options, [&](OptionId option) { return MayBecome(purchase, option) && HasFallbacksAmong(option, options); });
    return found == options.end() ? OptionId() : *found;
  }

  // `better` gives the option that a node should be instead, if any.
  template <typename Better>
  void ChangeCheapestFirst(Better better) {
    const auto premium = [&](const Purchase& purchase, OptionId option) {
      return book_.PriceOf(option) - book_.PriceOf(purchase.option);
    };
    std::multimap<int64_t, Purchase*> by_premium;
    for (Purchase* purchase : spot_) {
      if (const OptionId option = better(*purchase)) by_premium.emplace(premium(*purchase, option), purchase);
    }
    for (const auto& [first_premium, purchase] : by_premium) {
      const OptionId option = better(*purchase);
      if (!option) continue;
      allowance_ -= premium(*purchase, option);
      --NodesLike(purchase->option);
      ++NodesLike(option);
      book_.Switch(*purchase, option);
    }
  }

  OrderBook& book_;
  const Policy& policy_;
  int64_t allowance_;
  std::vector<Purchase*> spot_;
  std::map<std::string_view, int> nodes_of_type_;
  int most_of_type_ = kNoCap;
};

}  // namespace

bool KeepSpot(OrderBook& book) {
  bool any = false;
  for (Purchase& purchase : book.purchases()) {
    const int spot = book.model().profile_groups[book.GroupOf(purchase)].spot_twin;
    // The search has made sure of a pool's minimum in the node's own group alone.
    if (spot < 0 || HasMinValues(book.cluster().pools()[book.state().ProfileOf(purchase.host).pool])) continue;
    book.ForEachAlternative(purchase, spot, [&](OptionId option) {
      if (book.PriceOf(option) >= book.PriceOf(purchase.option)) return false;
      if (!book.Affordable(purchase, option)) return true;
      book.Switch(purchase, option);
      any = true;
      return false;
    });
  }
  return any;
}

int64_t VarySpot(OrderBook& book, const Surroundings& around, int64_t ceiling) {
  return SpotVarier(book, around, ceiling).Run();
}

}  // namespace stowage::core::solver
