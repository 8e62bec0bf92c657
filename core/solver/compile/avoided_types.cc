#include "core/solver/compile/avoided_types.h"

namespace stowage::core::solver {
namespace {

bool IsAvoided(const Profile& profile) { return profile.specialty || profile.fragile; }

// As far as rules between pods and nodes go.
bool LookAlike(const Model& model, ProfileId a, ProfileId b) {
  const Profile& one = model.profiles[a];
  const Profile& other = model.profiles[b];
  const auto same_slot = [](SpreadSlot x, SpreadSlot y) { return x.spread == y.spread && x.domain == y.domain; };
  return one.own_labels == other.own_labels && one.daemons == other.daemons && other.load_draws.empty() &&
         std::ranges::equal(one.spread_slots, other.spread_slots, same_slot) &&
         std::ranges::all_of(model.scopes,
                             [&](const Scope& scope) { return scope.domain_of[a] == scope.domain_of[b]; });
}

bool StandsIn(const Model& model, OptionId ordinary, OptionId avoided) {
  const NodeOption& option = model.options[avoided];
  const auto no_more = [&](const NodeDraw& draw) { return draw.amount <= option.DrawOn(draw.quota); };
  return model.Holds(ordinary, model.room[avoided]) && std::ranges::all_of(model.options[ordinary].draws, no_more) &&
         (!model.CountsCores(model.ProfileOf(ordinary)) || model.options[ordinary].cores == option.cores);
}

}  // namespace

bool AvoidedTypesOfferMore(const Model& model) {
  IdVector<ProfileId, std::optional<ProfileSet>> admitting_as_much(model.profiles.size());
  for (const Selector& selector : model.selectors) {
    selector.admitted.ForEach([&](ProfileId p) {
      if (!IsAvoided(model.profiles[p])) return;
      std::optional<ProfileSet>& others = admitting_as_much[p];
      others = others ? *others & selector.admitted : selector.admitted;
    });
  }
  for (const ProfileId p : model.profiles.ids()) {
    if (!admitting_as_much[p]) continue;
    std::vector<OptionId> unmatched = model.profiles[p].options;
    admitting_as_much[p]->ForEach([&](ProfileId q) {
      const Profile& other = model.profiles[q];
      if (other.existing || IsAvoided(other) || !LookAlike(model, p, q)) return;
      std::erase_if(unmatched, [&](OptionId avoided) {
        return std::ranges::any_of(other.options, [&](OptionId each) { return StandsIn(model, each, avoided); });
      });
    });
    if (!unmatched.empty()) return true;
  }
  return false;
}

}  // namespace stowage::core::solver
