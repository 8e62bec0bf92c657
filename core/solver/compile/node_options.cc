// Chooses the options that the search may buy: those that keep enough fallbacks, and that no other option dominates.
#include "core/problem/catalog_index.h"
#include "core/problem/free_nodes.h"
#include "core/problem/node_labels.h"
#include "core/solver/compile/draft.h"
#include "core/solver/compile/spot_rooms.h"

namespace stowage::core::solver {
namespace {

void SortByPrice(const Model& model, std::vector<OptionId>& options) {
  // Among equal prices the larger comes first, so that it is there to dominate the smaller.
  const auto before = [&](OptionId a, OptionId b) {
    if (model.options[a].price != model.options[b].price) return model.options[a].price < model.options[b].price;
    const auto order = std::lexicographical_compare_three_way(model.room[a], model.room[a] + model.dims, model.room[b],
                                                              model.room[b] + model.dims);
    return order == 0 ? std::pair{model.options[a].draws.size(), a} < std::pair{model.options[b].draws.size(), b}
                      : order > 0;
  };
  const auto price = [&](OptionId option) { return model.options[option].price; };
  if (!std::ranges::is_sorted(options, {}, price)) return std::sort(options.begin(), options.end(), before);
  for (auto first = options.begin(); first != options.end();) {
    const auto last = std::find_if(first, options.end(), [&](OptionId each) { return price(each) != price(*first); });
    if (last - first > 1) std::sort(first, last, before);
    first = last;
  }
}

std::vector<OptionId> Undominated(const Model& model, const Profile& profile, std::vector<OptionId> options) {
  const bool cores_matter = model.CountsCores(profile);
  SortByPrice(model, options);
  std::vector<OptionId> kept;
  for (const OptionId option : options) {
    const auto dominates = [&](OptionId other) {
      const auto no_more = [&](const NodeDraw& draw) {
        return draw.amount <= model.options[option].DrawOn(draw.quota);
      };
      return model.Holds(other, model.room[option]) && std::ranges::all_of(model.options[other].draws, no_more) &&
             (!cores_matter || model.options[other].cores == model.options[option].cores);
    };
    const auto affordable = [&](const NodeDraw& draw) { return draw.amount <= model.quotas[draw.quota]; };
    if (std::ranges::all_of(model.options[option].draws, affordable) &&
        std::none_of(kept.rbegin(), kept.rend(), dominates)) {
      kept.push_back(option);
    }
  }
  return kept;
}

// The options of the profile's group that suit every pod that it admits, cheapest first.
std::vector<OptionId> AlternativesTo(const Model& model, ProfileId profile) {
  ProfileSet admits_as_much = model.NoProfiles();
  for (const ProfileId other : model.profiles.ids()) admits_as_much.Set(other);
  for (const Selector& selector : model.selectors) {
    if (selector.admitted[profile]) admits_as_much &= selector.admitted;
  }
  std::vector<OptionId> alternatives = model.profile_groups[model.profiles[profile].profile_group].options;
  std::erase_if(alternatives, [&](OptionId option) { return !admits_as_much[model.options[option].profile]; });
  return alternatives;
}

// A node and its fallbacks must cover `count` values of a label.
struct Variety {
  const CatalogIndex::Column* column;
  int count;
};

// Cuts an option's room to what enough of its alternatives also hold, so that whatever is packed into it has fallbacks.
class Cutter {
 public:
  Cutter(Model& model, ProfileId profile)
      : model_(model),
        same_cores_(model.CountsCores(model.profiles[profile], true)),
        alternatives_(AlternativesTo(model, profile)),
        room_(model.dims),
        scale_(model.dims) {}

  // The option itself if it needs no cut, and none if there are too few alternatives.
  OptionId Cut(OptionId option, const Variety& variety) {
    if (variety.column == nullptr) return {};
    for (int d = 0; d < model_.dims; ++d) {
      room_[d] = model_.room[option][d];
      scale_[d] = room_[d] > 0 ? 1 / static_cast<double>(room_[d]) : 0;
    }
    if (!FindBestCovers(option, variety)) return {};
    for (const Cover& cover : best_) {
      for (int d = 0; d < model_.dims; ++d) room_[d] = std::min(room_[d], model_.room[cover.option][d]);
    }
    if (Fits(model_.room[option], room_.data(), model_.dims)) return option;
    const OptionId cut = model_.CopyOption(option);
    std::copy(room_.begin(), room_.end(), model_.room[cut]);
    return cut;
  }

 private:
  struct Cover {
    double share;
    int value;
    OptionId option;
  };

  bool FindBestCovers(OptionId option, const Variety& variety) {
    const int own = variety.column->value_of[model_.options[option].offering];
    const size_t wanted = variety.count - (own != 0 ? 1 : 0);
    best_.clear();
    if (wanted == 0) return true;
    // The dearest come first, as they are the likeliest to hold it all.
    for (auto other = alternatives_.rbegin(); other != alternatives_.rend(); ++other) {
      double share = 1;
      for (int d = 0; d < model_.dims; ++d) {
        if (model_.room[*other][d] < room_[d])
          share = std::min(share, static_cast<double>(model_.room[*other][d]) * scale_[d]);
      }
      if (best_.size() == wanted && share <= best_.back().share) continue;
      const int value = variety.column->value_of[model_.options[*other].offering];
      if (value == own || value == 0 || (same_cores_ && model_.options[*other].cores != model_.options[option].cores))
        continue;
      Keep({share, value, *other}, wanted);
      if (best_.size() == wanted && best_.back().share == 1) break;
    }
    return best_.size() == wanted;
  }

  void Keep(const Cover& cover, size_t wanted) {
    const auto same =
        std::find_if(best_.begin(), best_.end(), [&](const Cover& each) { return each.value == cover.value; });
    if (same != best_.end() && same->share >= cover.share) return;
    if (same != best_.end()) best_.erase(same);
    best_.insert(std::find_if(best_.begin(), best_.end(), [&](const Cover& each) { return each.share < cover.share; }),
                 cover);
    if (best_.size() > wanted) best_.pop_back();
  }

  Model& model_;
  bool same_cores_;
  std::vector<OptionId> alternatives_;
  std::vector<Amount> room_;
  std::vector<double> scale_;
  std::vector<Cover> best_;
};

std::vector<OptionId> CutAll(Model& model, ProfileId profile, const std::vector<OptionId>& options,
                             const Variety& variety) {
  Cutter cutter(model, profile);
  std::vector<OptionId> cut;
  for (const OptionId option : options) {
    if (const OptionId kept = cutter.Cut(option, variety)) cut.push_back(kept);
  }
  model.complete = false;
  return cut;
}

ProfileId AddFragileTwin(Model& model, ProfileId profile, const std::vector<OptionId>& options) {
  const ProfileId twin = model.profiles.next_id();
  Profile fragile = model.profiles[profile];
  fragile.fragile = true;
  fragile.options.clear();
  for (const OptionId option : options) {
    fragile.options.push_back(model.CopyOption(option));
    model.options.back().profile = twin;
  }
  for (OptionId& option : fragile.bound_options) {
    option = model.CopyOption(option);
    model.options.back().profile = twin;
  }
  model.profiles.push_back(std::move(fragile));
  for (Scope& scope : model.scopes) scope.domain_of.push_back(int{scope.domain_of[profile]});
  for (Selector& selector : model.selectors) {
    if (selector.admitted[profile]) selector.admitted.Set(twin);
    if (selector.named[profile]) selector.named.Set(twin);
    if (!selector.penalty.empty()) selector.penalty[twin] = selector.penalty[profile];
  }
  return twin;
}

// Returns the profile's fragile twin, if it gets one.
ProfileId ChooseForProfile(Draft& draft, ProfileId p, std::vector<OptionId> by_price) {
  Model& model = draft.model;
  const CatalogIndex& index = CatalogIndex::Of(draft.cluster.catalog());
  std::vector<OptionId> options = model.profiles[p].options;
  const bool spot = draft.cluster.offering(model.options[options.front()].offering).capacity_type == kSpot;
  model.profiles[p].bound_options = Undominated(model, model.profiles[p], by_price);
  bool cut = false;
  const NodePool& pool = draft.cluster.pools()[model.profiles[p].pool];
  for (const Requirement& each : pool.requirements) {
    if (each.min_values <= 1) continue;
    options = CutAll(model, p, options, {index.Find(SourceKey(pool, each.key)), each.min_values});
    cut = true;
  }
  std::vector<OptionId> undominated =
      cut ? Undominated(model, model.profiles[p], options) : model.profiles[p].bound_options;
  const Policy& policy = draft.problem.policy;
  if (!spot || policy.spot_fallback_types <= 0 || draft.without.spot_fallbacks) {
    model.profiles[p].options = std::move(undominated);
    return {};
  }
  const SpotWish wish = {index.Find(kInstanceTypeLabel), policy.spot_fallback_types,
                         policy.spot_fallback_premium_percent, model.CountsCores(model.profiles[p], true)};
  const auto with_fallbacks = [&](std::vector<OptionId> some, const std::vector<OptionId>& among, Leaning leaning) {
    SortByPrice(model, some);
    return Undominated(model, model.profiles[p], WithSpotFallbacks(model, some, among, wish, leaning));
  };
  const ProfileId twin = AddFragileTwin(model, p, undominated);
  Profile& profile = model.profiles[p];
  profile.has_fallbacks = true;
  profile.options = with_fallbacks(std::move(options), AlternativesTo(model, p), Leaning::kSafe);
  profile.bound_options =
      with_fallbacks(std::move(by_price), model.profile_groups[profile.profile_group].options, Leaning::kHopeful);
  model.complete = false;
  return twin;
}

void SetCosts(Draft& draft) {
  Model& model = draft.model;
  std::vector<int64_t> cheapest(draft.cluster.pools().size(), std::numeric_limits<int64_t>::max());
  for (const Profile& profile : model.profiles) {
    if (profile.existing || profile.options.empty()) continue;
    cheapest[profile.pool] = std::min(cheapest[profile.pool], model.options[profile.options.front()].price);
  }
  for (NodeOption& option : model.options) {
    option.cost = option.spend = option.price;
    const int pool = option.profile ? model.profiles[option.profile].pool : -1;
    if (pool < 0 || !draft.cluster.pools()[pool].replicas) continue;
    option.cost = option.spend = std::max<int64_t>(option.price - cheapest[pool], 0);
    model.complete = false;
  }
}

// Token costs keep the order of the prices. They are as large as they can be while a node for each pod still costs less
// than that pod's seat on any dearer node.
void SetTokenCosts(Model& model) {
  const auto is_bought_by_price = [&](const NodeOption& option) {
    return option.profile && !model.profiles[option.profile].existing && !model.profiles[option.profile].static_pool;
  };
  for (NodeOption& option : model.options) {
    option.free = is_bought_by_price(option) && IsFree(Money::Nanos(option.price));
    model.has_free_options |= option.free;
  }
  if (!model.has_free_options) return;
  const auto below_a_seat = [&](OptionId option, int64_t cost) {
    return cost / 8 / std::clamp<int64_t>(model.room[option][kPodsDim], 1, std::max(model.pods, 1));
  };
  int64_t token = kFreeNodeWorth.nanos();
  int64_t dearest_free = 1;
  bool all_free = true;
  for (const OptionId id : model.options.ids()) {
    const NodeOption& option = model.options[id];
    if (option.free) {
      dearest_free = std::max(dearest_free, option.price);
    } else if (is_bought_by_price(option)) {
      token = std::min(token, below_a_seat(id, option.price));
      all_free = false;
    }
  }
  const int64_t scale = std::max<int64_t>(token / dearest_free, 1);
  for (const OptionId id : model.options.ids()) {
    const NodeOption& option = model.options[id];
    if (option.free && option.price > 0) token = std::min(token, below_a_seat(id, option.price * scale));
  }
  for (NodeOption& option : model.options) {
    if (!option.free) continue;
    option.cost = std::max<int64_t>({option.price * scale, token, 1});
    // What is scarce, and saves a purchase, is still used sparingly by its list price.
    option.list_price = all_free || option.draws.empty() ? option.cost : std::max(option.list_price, option.cost);
  }
}

}  // namespace

void ChooseOptions(Draft& draft) {
  Model& model = draft.model;
  IdVector<ProfileId, std::vector<OptionId>> by_price(model.profiles.size());
  for (const OptionId id : draft.by_price) {
    const NodeOption& option = model.options[id];
    if (!option.profile) continue;
    by_price[option.profile].push_back(id);
    if (option.commitment < 0) model.profile_groups[model.profiles[option.profile].profile_group].options.push_back(id);
  }
  for (ProfileGroup& group : model.profile_groups) SortByPrice(model, group.options);
  IdVector<ProfileId, ProfileId> robust_of(model.most_profiles);
  for (const ProfileId p : model.profiles.ids()) {
    if (model.profiles[p].existing) continue;
    if (draft.Stopped()) {
      model.profiles[p].options.clear();
      continue;
    }
    if (const ProfileId twin = ChooseForProfile(draft, p, std::move(by_price[p]))) robust_of[twin] = p;
  }
  SetCosts(draft);
  SetTokenCosts(model);
  AllowProfiles(draft, robust_of);
}

}  // namespace stowage::core::solver
