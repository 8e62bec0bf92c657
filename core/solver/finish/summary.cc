#include "core/solver/finish/summary.h"

#include <map>

#include "core/problem/load_share.h"
#include "core/solver/bound/lower_bound.h"

namespace stowage::core::solver {
namespace {

bool HasPreferences(const Model& model) {
  const auto is_preference = [](const auto& rule) { return rule.weight > 0 && rule.weight < kPolicyWeight; };
  return std::ranges::any_of(model.terms, is_preference) || std::ranges::any_of(model.pool_spreads, is_preference) ||
         std::ranges::any_of(model.selectors, [](const Selector& each) { return !each.penalty.empty(); });
}

}  // namespace

RulesAtWork RulesAtWorkIn(const OrderBook& book, const RulesAtWork& known) {
  const Problem& problem = book.cluster().problem();
  RulesAtWork rules = known;
  int64_t pods = std::ssize(problem.daemon_sets);
  for (const Purchase& purchase : book.purchases()) {
    pods += book.state().PodCount(purchase.host);
    rules.spot_fallbacks |=
        problem.policy.spot_fallback_types > 0 && book.OfferingOf(purchase.option).capacity_type == kSpot;
    for (const NodeSpread& spread : book.cluster().pools()[book.model().ProfileOf(purchase.option).pool].spreads) {
      rules.node_spread = true;
      rules.load_spread |= SpreadsLoad(problem.policy, spread);
    }
  }
  rules.pod_cap = problem.policy.max_pods_per_node > 0 && pods > problem.policy.max_pods_per_node;
  return book.purchases().empty() ? RulesAtWork() : rules;
}

std::vector<Draw> DrawsOf(const OrderBook& book) {
  const Model& model = book.model();
  std::map<int, int64_t> more_by_fallback;
  for (const Purchase& purchase : book.purchases()) {
    const NodeOption& own = model.options[purchase.option];
    for (const NodeDraw& draw : own.draws) more_by_fallback.try_emplace(draw.quota);
    for (const LoadDraw& draw : model.ProfileOf(purchase.option).load_draws) more_by_fallback.try_emplace(draw.quota);
    for (const OptionId fallback : purchase.fallbacks) {
      for (const NodeDraw& draw : model.options[fallback].draws)
        more_by_fallback[draw.quota] = std::max(more_by_fallback[draw.quota], draw.amount - own.DrawOn(draw.quota));
    }
  }
  std::vector<Draw> draws;
  draws.reserve(more_by_fallback.size());
  std::erase_if(more_by_fallback, [&](const auto& each) { return model.quota_origins[each.first].index < 0; });
  for (const auto& [quota, more] : more_by_fallback)
    draws.push_back(
        {model.quota_origins[quota], model.quotas[quota], model.quotas[quota] - book.quotas().Left(quota), more});
  return draws;
}

Provisos ProvisosOf(const State& state, bool optimal, int64_t bound, Stopper& stopper) {
  const Model& model = state.model();
  Premises premises = Premises::Of(state);
  const bool has_preferences = HasPreferences(model);
  Provisos provisos{.penalty_is_least = optimal || premises.least_penalty || !has_preferences,
                    .leans_on_penalty = has_preferences && (optimal || premises.least_penalty)};
  if (state.new_hosts() > 0) provisos.last_tier_paid = model.tier_names[premises.last_tier];
  // An optimal plan's price is a bound only on plans that spend just as much in every tier but the first.
  if (model.tiers > 1) provisos.leans_on_tier = model.tier_names[optimal ? 0 : premises.last_tier];
  if (!provisos.leans_on_penalty && !provisos.leans_on_tier) return provisos;
  premises.least_penalty = false;
  premises.last_tier = model.tiers - 1;
  provisos.bound_without_them = Money::Nanos(std::min(bound, FluidBound(model, premises, stopper)));
  return provisos;
}

}  // namespace stowage::core::solver
