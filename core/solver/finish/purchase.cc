#include "core/solver/finish/purchase.h"

#include <map>
#include <set>

#include "core/problem/node_labels.h"

namespace stowage::core::solver {
namespace {

// Beside its other types, a node lists so many more offerings of those types and its own in other zones.
constexpr size_t kRepeatedTypes = 3;

class Buyer {
 public:
  Buyer(OrderBook& book, int turn)
      : book_(book),
        turn_(turn),
        cluster_(book.cluster()),
        model_(book.model()),
        index_(CatalogIndex::Of(cluster_.catalog())) {}

  void Run() {
    EvenZones();
    for (Purchase& purchase : book_.purchases()) ListFallbacks(purchase);
  }

 private:
  // The nodes with the fewest zones to choose from go first, then the dearest, so that capacity is even too.
  void EvenZones() {
    std::map<std::string_view, std::pair<int, int64_t>> in_zone;
    for (const Node& node : cluster_.problem().nodes) {
      if (const std::string* zone = FindLabel(node.labels, kZoneLabel)) ++in_zone[*zone].first;
    }
    std::vector<std::pair<Purchase*, std::vector<OptionId>>> choices;
    for (Purchase& purchase : book_.purchases()) {
      std::vector<OptionId> twins = {purchase.option};
      const NodeOption& own = model_.options[purchase.option];
      book_.ForEachAlternative(purchase, book_.GroupOf(purchase), [&](OptionId option) {
        const bool is_twin = own.commitment < 0 && model_.options[option].price == own.price &&
                             book_.TypeOf(option) == book_.TypeOf(purchase.option);
        if (is_twin && model_.options[option].offering != own.offering) twins.push_back(option);
        return model_.options[option].price <= own.price;
      });
      choices.emplace_back(&purchase, std::move(twins));
    }
    std::stable_sort(choices.begin(), choices.end(), [&](const auto& a, const auto& b) {
      return std::pair{a.second.size(), -model_.options[a.first->option].price} <
             std::pair{b.second.size(), -model_.options[b.first->option].price};
    });
    for (auto& [purchase, twins] : choices) {
      std::ranges::sort(twins, {}, [&](OptionId option) { return model_.options[option].offering; });
      std::rotate(twins.begin(), twins.begin() + turn_ % std::ssize(twins), twins.end());
      std::erase_if(twins, [&, own = purchase](OptionId option) {
        return option != own->option && !book_.Affordable(*own, option);
      });
      book_.Switch(*purchase, std::ranges::min(
                                  twins, {}, [&](OptionId option) { return in_zone[book_.OfferingOf(option).zone]; }));
      auto& [nodes, spend] = in_zone[book_.OfferingOf(purchase->option).zone];
      ++nodes;
      spend += model_.options[purchase->option].price;
    }
  }

  void ListFallbacks(Purchase& purchase) const {
    struct Coverage {
      const CatalogIndex::Column* column;
      size_t wanted;
      std::set<int> values;
    };
    const int own = model_.options[purchase.option].offering;
    std::vector<Coverage> coverages;
    const NodePool& pool = cluster_.pools()[model_.ProfileOf(purchase.option).pool];
    for (const Requirement& each : pool.requirements) {
      const CatalogIndex::Column* column = index_.Find(SourceKey(pool, each.key));
      // The 0 of a missing label is put in from the start, so that it never adds to the count.
      if (each.min_values > 1 && column != nullptr)
        coverages.push_back({column, each.min_values + size_t{1}, {0, column->value_of[own]}});
    }
    const auto covers_more = [&](OptionId option) {
      return std::ranges::any_of(coverages, [&](const Coverage& each) {
        return each.values.size() < each.wanted &&
               !each.values.contains(each.column->value_of[model_.options[option].offering]);
      });
    };
    const auto covered = [&] {
      return std::ranges::all_of(coverages, [](auto& each) { return each.values.size() >= each.wanted; });
    };
    const size_t wanted_types = 1 + std::max<size_t>(kFallbackTypes, cluster_.problem().policy.spot_fallback_types);
    std::vector<int> types = {book_.TypeOf(purchase.option)};
    size_t repeats = 0;
    std::vector<int> offerings = {own};
    // The pool's minimum comes before preferences, and before quotas, to which the provisioner trims the list.
    for (const bool choosy : {true, false}) {
      const auto consider = [&](OptionId option) {
        const int offering = model_.options[option].offering;
        if (Contains(offerings, offering) || (choosy && !book_.Affordable(purchase, option))) return true;
        const bool new_type = !Contains(types, book_.TypeOf(option));
        const bool wanted = choosy && (new_type ? types.size() < wanted_types : repeats < kRepeatedTypes);
        if (!wanted && !covers_more(option)) return types.size() < wanted_types || !covered();
        purchase.fallbacks.push_back(option);
        offerings.push_back(offering);
        repeats += new_type ? 0 : 1;
        if (new_type) types.push_back(book_.TypeOf(option));
        for (Coverage& each : coverages) each.values.insert(each.column->value_of[offering]);
        return true;
      };
      if (choosy || !covered()) book_.ForEachAlternative(purchase, book_.GroupOf(purchase), consider, choosy);
    }
    std::stable_sort(purchase.fallbacks.begin(), purchase.fallbacks.end(),
                     [&](OptionId a, OptionId b) { return model_.options[a].price < model_.options[b].price; });
  }

  OrderBook& book_;
  int turn_;
  const Cluster& cluster_;
  const Model& model_;
  const CatalogIndex& index_;
};

}  // namespace

void SettlePurchases(OrderBook& book, int turn) { Buyer(book, turn).Run(); }

}  // namespace stowage::core::solver
