#include "core/solver/bound/lower_bound.h"

#include <cmath>

#include "core/solver/bound/fluid.h"
#include "core/solver/bound/market.h"
#include "core/solver/bound/pattern_program.h"

namespace stowage::core::solver {
namespace {

// With few pods, a node in each domain is much of the price, though the domains cost the same.
constexpr int kFewPods = 500;

void RaiseRatios(const std::vector<Amount>& size, std::vector<std::vector<double>>& most_per_unit) {
  for (size_t d = 0; d < size.size(); ++d) {
    for (size_t e = 0; e < size.size() && size[d] > 0; ++e) {
      const double ratio = size[e] > 0 ? static_cast<double>(size[d]) / static_cast<double>(size[e]) : INFINITY;
      most_per_unit[d][e] = std::max(most_per_unit[d][e], ratio);
    }
  }
}

// The least CPU that the policy leaves each domain of a node spread, if every pod must go to a new node under it.
std::vector<LocalNeed> LoadOwed(const Rivals& rivals, const std::vector<double>& needs) {
  const Model& model = rivals.model();
  std::vector<LocalNeed> owed;
  for (int s = 0; s < std::ssize(model.pool_spreads) && rivals.running_options().empty(); ++s) {
    const PoolSpread& spread = model.pool_spreads[s];
    if (!spread.load || spread.weight != kPolicyWeight || std::ranges::any_of(spread.running, std::identity()))
      continue;
    std::vector<ProfileSet> domains(spread.share.size(), model.NoProfiles());
    const auto has_domain = [&](OptionId option) {
      const std::vector<SpreadSlot>& slots = model.ProfileOf(option).spread_slots;
      const auto slot = std::ranges::find(slots, s, &SpreadSlot::spread);
      if (slot != slots.end()) domains[slot->domain].Set(model.options[option].profile);
      return slot != slots.end();
    };
    if (!std::ranges::all_of(rivals.new_options(), has_domain)) continue;
    const double total = needs[spread.load->dim];
    const double one_pod = static_cast<double>(spread.load->one_pod + 1) / static_cast<double>(spread.load->unit);
    const double tolerance = std::max(total * spread.load->points / 100 + 1, one_pod);
    const auto shares = static_cast<double>(std::reduce(spread.share.begin(), spread.share.end()));
    for (size_t d = 0; d < domains.size(); ++d) {
      if (spread.owed_load[d] == 0) continue;
      owed.push_back({domains[d], spread.load->dim, total * static_cast<double>(spread.share[d]) / shares - tolerance});
    }
  }
  return owed;
}

// The margin covers rounding in the sums.
int64_t Rounded(double bound) {
  return std::isfinite(bound) && bound > 0 && bound < 9e18 ? static_cast<int64_t>(std::ceil(bound * (1 - 1e-11) - 1e-3))
                                                           : 0;
}

// Takes every pod as free to go wherever any may.
double PourAll(const Rivals& rivals) {
  const Model& model = rivals.model();
  std::vector<double> needs(model.dims + 1);
  std::vector<Amount> size(model.dims);
  FluidLimits limits{.most_per_unit = std::vector(model.dims, std::vector<double>(model.dims))};
  for (const ClassId c : model.classes.ids()) {
    const int pods = rivals.Placed(c);
    rivals.CopyTrueSize(c, size.data());
    for (int d = 0; d < model.dims; ++d) needs[d] += static_cast<double>(size[d]) * pods;
    if (pods > 0) RaiseRatios(size, limits.most_per_unit);
    needs.back() = std::max(needs.back(), std::ceil(static_cast<double>(pods) / rivals.CapOf(c)));
  }
  for (const OptionId option : rivals.running_options()) {
    for (int d = 0; d < model.dims; ++d) needs[d] -= static_cast<double>(model.room[option][d]);
    needs.back() -= 1;
  }
  if (rivals.premises().keeps_policy) limits.local = LoadOwed(rivals, needs);
  return PourInto(model, rivals.new_options(), needs, &NodeOption::price, limits).total;
}

bool AllGoToSamePlaces(const Rivals& rivals) {
  const ProfileSet* first = nullptr;
  for (const ClassId c : rivals.model().classes.ids()) {
    if (rivals.Placed(c) == 0) continue;
    if (first == nullptr) first = &rivals.Where(c);
    if (*first != rivals.Where(c) || !rivals.model().classes[c].domain_roles.empty()) return false;
  }
  return true;
}

// 0 if all pods may go to the same places, for which PourAll is exact.
double PourByPlace(const Rivals& rivals, Stopper& stopper) {
  if (AllGoToSamePlaces(rivals)) return 0;
  const std::vector<Need> needs = NeedsOf(rivals, 0, Division::kWherePricesDiffer);
  const auto is_like_first = [&](const Need& need) {
    return need.parts.size() == 1 && need.parts.front().where == needs.front().parts.front().where;
  };
  if (std::ranges::all_of(needs, is_like_first)) return 0;
  Market market(rivals.model(), needs, rivals.new_options(), rivals.running_options(), &NodeOption::price);
  double bound = 0;
  for (int round = 0; round < Market::kRounds && !stopper.Stopped(); ++round) bound = std::max(bound, market.Trade());
  return bound * (1 - 1e-9);
}

size_t PartsIn(const std::vector<Need>& needs) {
  size_t parts = 0;
  for (const Need& need : needs) parts += need.parts.size();
  return parts;
}

// In as much detail as a pattern program has rows for. Empty if even the least is too much.
std::vector<Need> NeedsForProgram(const Rivals& rivals) {
  constexpr size_t kMostItems = 400;
  constexpr size_t kMostCapped = 40;
  for (const Division division : {Division::kAll, Division::kWherePricesDiffer, Division::kNone}) {
    if (division == Division::kAll && rivals.model().pods > kFewPods) continue;
    std::vector<Need> plain = NeedsOf(rivals, 0, division);
    if (PartsIn(plain) > kMostItems) continue;
    std::vector<Need> capped = NeedsOf(rivals, std::min(kMostItems - PartsIn(plain), kMostCapped), division);
    return PartsIn(capped) <= kMostItems ? capped : plain;
  }
  return {};
}

// Each part is an item with the most pods that it can have, and leeway to have fewer.
Items ItemsOf(const std::vector<Need>& needs, int dims, std::vector<PatternProgram::Leeway>& leeways) {
  Items items(dims);
  for (const Need& need : needs) {
    PatternProgram::Leeway leeway{.in_all = -need.count};
    for (const Need::Part& part : need.parts) {
      leeway.in_all += part.most;
      leeway.by_item.emplace_back(items.size(), part.most - part.least);
      items.list.push_back({part.where, part.most, part.per_node, need.value});
      std::ranges::copy(need.size, items.mean_size.AddRow());
      std::ranges::copy(need.size, items.largest_size.AddRow());
    }
    if (leeway.in_all > 0) leeways.push_back(std::move(leeway));
  }
  return items;
}

}  // namespace

int64_t FluidBound(const Model& model, const Premises& premises, Stopper& stopper) {
  // A market would be much of the time of a small solve.
  constexpr int kFewestForMarket = 100;
  const Rivals rivals(model, premises);
  return Rounded(
      std::max(PourAll(rivals), model.pods < kFewestForMarket || stopper.tripped() ? 0 : PourByPlace(rivals, stopper)));
}

int64_t PatternBound(const Model& model, const Premises& premises, int rounds, Context& context) {
  const Rivals rivals(model, premises);
  PatternProgram::Setup setup{
      .options = rivals.new_options(), .price = &NodeOption::price, .pool_spreads = PatternProgram::Spreads::kForced};
  const Items items = ItemsOf(NeedsForProgram(rivals), model.dims, setup.leeways);
  if (items.size() == 0) return 0;
  const State empty(model);
  PatternProgram program(empty, items, std::move(setup), context);
  const int64_t end = context.work + int64_t{rounds} * 600'000;
  double bound = 0;
  for (int pass = 0; pass < 4 && !context.Stopped(); ++pass) {
    program.Optimize(pass == 0 ? rounds : rounds / 4, 2000);
    if (!program.ok()) break;
    bound = std::max(bound, program.ProveBound(rivals.running_options(), 3000));
    if (bound * 1.005 >= program.Objective() || context.work > end || (pass > 0 && !rivals.running_options().empty()))
      break;
  }
  return Rounded(bound * (1 - 1e-8));
}

}  // namespace stowage::core::solver
