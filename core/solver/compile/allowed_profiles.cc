// Decides where each shape may go: the profiles that admit and hold it, less those that the policy keeps it from.
#include <cmath>

#include "core/solver/compile/draft.h"

namespace stowage::core::solver {
namespace {

// How good a buy a profile is for a pod.
struct Bargain {
  int tier = kNoCap;
  double share = INFINITY;
  int64_t alone = std::numeric_limits<int64_t>::max();  // the price of a node for it alone

  bool exists() const { return !std::isinf(share); }
  void Improve(const Bargain& other) {
    if (other.tier < tier) *this = other;
    if (other.tier != tier) return;
    share = std::min(share, other.share);
    alone = std::min(alone, other.alone);
  }
  bool Beats(const Bargain& other) const {
    return tier != other.tier ? tier < other.tier : share < other.share || alone < other.alone;
  }
};

// Model::ShareOfPrice for thousands of shapes, with each division made once.
class PriceList {
 public:
  PriceList(const Model& model, const Profile& profile) : model_(&model), profile_(&profile), per_unit_(model.dims) {
    if (profile.existing) return;
    for (const OptionId option : profile.options) {
      const auto price = static_cast<double>(std::max<int64_t>(model.options[option].list_price, 1));
      double* row = per_unit_.AddRow();
      for (int d = 0; d < model.dims; ++d)
        row[d] = price / static_cast<double>(std::max<Amount>(model.room[option][d], 1));
    }
  }

  Bargain For(const Amount* size) const {
    const std::vector<OptionId>& options = profile_->options;
    const auto cheapest = std::ranges::find_if(options, [&](OptionId each) { return model_->Holds(each, size); });
    if (cheapest == options.end()) return {};
    const absl::InlinedVector<double, 4> amounts(size, size + model_->dims);
    double least = INFINITY;
    for (size_t k = cheapest - options.begin(); k < options.size(); ++k) {
      double share = 0;
      for (size_t d = 0; d < amounts.size(); ++d) share = std::max(share, amounts[d] * per_unit_[k][d]);
      if (share < least && model_->Holds(options[k], size)) least = share;
    }
    return {profile_->tier, least, model_->options[*cheapest].price};
  }

 private:
  const Model* model_;
  const Profile* profile_;
  Table<double> per_unit_;
};

// Returns the specialty profiles that the shape has no claim to, but that nobody would buy for its sake either.
ProfileSet Allow(Model& model, size_t s, bool needy, const IdVector<ProfileId, ProfileId>& robust_of,
                 const IdVector<ProfileId, PriceList>& prices) {
  Shape& shape = model.shapes[s];
  const Selector& selector = model.selectors[shape.selector];
  IdVector<ProfileId, Bargain> bargains(model.profiles.size());
  Bargain ordinary;
  const ProfileSet fitting = selector.admitted.Where([&](ProfileId p) {
    const Profile& profile = model.profiles[p];
    if (profile.existing) return model.AnyHolds(profile.options, model.sizes[s]);
    const Bargain& bargain = bargains[p] = prices[p].For(model.sizes[s]);
    if (!bargain.exists() || (profile.fragile && bargains[robust_of[p]].share <= kUnfairPriceRatio * bargain.share))
      return false;
    if (!profile.specialty) ordinary.Improve(bargain);
    return true;
  });
  const auto claims = [&](ProfileId p) {
    return !model.profiles[p].specialty || selector.named[p] || needy || !ordinary.exists();
  };
  shape.allowed = fitting.Where(claims);
  shape.conceivable =
      selector.admitted.Where([&](ProfileId p) { return claims(p) && (!model.profiles[p].fragile || fitting[p]); });
  shape.value = INFINITY;
  shape.allowed.ForEach([&](ProfileId p) { shape.value = std::min(shape.value, bargains[p].share); });
  return fitting.Where([&](ProfileId p) { return !claims(p) && !bargains[p].Beats(ordinary); });
}

}  // namespace

void AllowProfiles(Draft& draft, const IdVector<ProfileId, ProfileId>& robust_of) {
  Model& model = draft.model;
  std::vector<bool> needy(model.shapes.size());
  for (const int set : draft.without.specialty_rule_for) {
    if (draft.sets[set].pending > 0) needy[draft.sets[set].shape] = true;
  }
  IdVector<ProfileId, PriceList> prices;
  for (const Profile& profile : model.profiles) prices.emplace_back(model, profile);
  std::vector<ProfileSet> riding;
  ProfileSet claimed = model.NoProfiles();
  double dearest = 1;
  for (size_t s = 0; s < model.shapes.size(); ++s) {
    riding.push_back(Allow(model, s, needy[s], robust_of, prices));
    claimed |= model.shapes[s].allowed;
    if (!std::isinf(model.shapes[s].value)) dearest = std::max(dearest, model.shapes[s].value);
  }
  for (size_t s = 0; s < model.shapes.size(); ++s) {
    Shape& shape = model.shapes[s];
    // Any pod may fill the room that the pods which need an accelerator leave on it.
    shape.allowed |= riding[s] & claimed;
    shape.conceivable |= shape.allowed;
    // A pod that only running nodes can take goes before all others.
    if (std::isinf(shape.value)) shape.value = 4 * dearest;
  }
}

}  // namespace stowage::core::solver
