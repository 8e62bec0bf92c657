// The pattern program's rows for quotas and for pools' node spreads.
#include <map>

#include "core/solver/bound/pattern_program.h"

namespace stowage::core::solver {

void PatternProgram::ListSideRows() {
  std::map<int, int> row_of_quota;
  std::map<std::pair<int, int>, int> row_of_slot;
  for (const Source& source : sources_) {
    const NodeOption& option = model_.options[source.option];
    std::vector<int>& rows = side_rows_of_profile_[option.profile];
    const auto use = [&](auto& ids, auto key, SideRow row) {
      const auto [at, added] = ids.try_emplace(key, static_cast<int>(side_rows_.size()));
      if (added) side_rows_.push_back(row);
      if (!Contains(rows, at->second)) rows.push_back(at->second);
    };
    for (const NodeDraw& draw : option.draws)
      use(row_of_quota, draw.quota, {.quota = draw.quota, .scale = 1 / static_cast<double>(draw.amount)});
    for (const LoadDraw& draw : model_.profiles[option.profile].load_draws) {
      use(row_of_quota, draw.quota, {.quota = draw.quota, .scale = 1 / static_cast<double>(draw.per_unit)});
    }
    for (const SpreadSlot slot : model_.profiles[option.profile].spread_slots) {
      const PoolSpread& spread = model_.pool_spreads[slot.spread];
      if (setup_.pool_spreads == Spreads::kForced && (spread.weight != 0 || spread.by == SpreadMeasure::kPods))
        continue;
      for (int d = 0; d < static_cast<int>(spread.share.size()); ++d) {
        const double scale = spread.load ? 1 / static_cast<double>(spread.load->grain) : 1;
        if (spread.launchable[d] != 0)
          use(row_of_slot, std::pair{slot.spread, d}, {.slot = {slot.spread, d}, .scale = scale});
      }
    }
  }
}

// A spread's row holds a domain to at least its share of what the pool adds, less what it is ahead by already. Load may
// fall short by so little that, with rounding, what all the others lack leaves one domain within its points.
double PatternProgram::SpreadEntry(const SideRow& row, const NodeOption& option) const {
  const PoolSpread& spread = model_.pool_spreads[row.slot.spread];
  double shares = 0;
  for (size_t d = 0; d < spread.share.size(); ++d)
    shares += spread.launchable[d] != 0 ? static_cast<double>(spread.share[d]) : 0;
  const auto others = std::max<double>(static_cast<double>(std::ranges::count(spread.launchable, 1)) - 1, 1);
  const double slack = spread.load ? 0.009 * spread.load->points / others : 0;
  for (const SpreadSlot slot : model_.profiles[option.profile].spread_slots) {
    if (slot.spread != row.slot.spread) continue;
    const double least = static_cast<double>(spread.share[row.slot.domain]) / shares - slack;
    return ((slot.domain == row.slot.domain ? 1 : 0) - least) * row.scale;
  }
  return 0;
}

double PatternProgram::NodeEntry(const SideRow& row, const NodeOption& option) const {
  if (row.quota >= 0) return -static_cast<double>(option.DrawOn(row.quota)) * row.scale;
  return SpreadEntry(row, option) * static_cast<double>(model_.pool_spreads[row.slot.spread].AmountOf(option));
}

double PatternProgram::PodEntry(const SideRow& row, const NodeOption& option, int item) const {
  if (row.quota < 0) {
    const int64_t amount = model_.pool_spreads[row.slot.spread].AmountOf(items_.mean_size[item]);
    return amount == 0 ? 0 : SpreadEntry(row, option) * static_cast<double>(amount);
  }
  double entry = 0;
  for (const LoadDraw& draw : model_.profiles[option.profile].load_draws) {
    if (draw.quota == row.quota)
      entry -= static_cast<double>(items_.mean_size[item][draw.dim]) * static_cast<double>(draw.per_unit) * row.scale;
  }
  return entry;
}

// Each domain can take some slack before the lowest must rise, and after that they all rise by their shares.
double PatternProgram::ForcedLimit(const SideRow& row) const {
  const PoolSpread& spread = model_.pool_spreads[row.slot.spread];
  const int lowest = state_.balance().Lowest(row.slot.spread);
  const auto lead = [&](size_t d) {
    return static_cast<double>(spread.running[d]) -
           static_cast<double>(spread.running[lowest] * spread.share[d]) / static_cast<double>(spread.share[lowest]);
  };
  const double rounding = std::ranges::max(spread.share) > 1 ? 1 : 0;
  double shares = 0;
  double slack = 0;
  for (size_t d = 0; d < spread.share.size(); ++d) {
    if (spread.launchable[d] == 0) continue;
    shares += static_cast<double>(spread.share[d]);
    slack += std::max(static_cast<double>(spread.max_skew) + rounding - lead(d), 0.0);
  }
  return -(slack * static_cast<double>(spread.share[row.slot.domain]) / shares + lead(row.slot.domain)) * row.scale;
}

double PatternProgram::SideLimit(const SideRow& row) const {
  if (row.quota >= 0) return -static_cast<double>(std::max<int64_t>(state_.quotas().Left(row.quota), 0)) * row.scale;
  if (setup_.pool_spreads == Spreads::kForced) return ForcedLimit(row);
  const PoolSpread& spread = model_.pool_spreads[row.slot.spread];
  const SpreadSlot lowest = {row.slot.spread, state_.balance().Lowest(row.slot.spread)};
  const double ratio =
      static_cast<double>(spread.share[row.slot.domain]) / static_cast<double>(spread.share[lowest.domain]);
  return (static_cast<double>(state_.balance().AmountIn(lowest)) * ratio -
          static_cast<double>(state_.balance().AmountIn(row.slot))) *
         row.scale;
}

void PatternProgram::FindTwins() {
  std::map<std::pair<int64_t, Size>, std::vector<OptionId>> alike;
  for (const Source& source : sources_) {
    const NodeOption& option = model_.options[source.option];
    const auto is_spread = [&](int row) { return side_rows_[row].quota < 0; };
    if (std::ranges::none_of(side_rows_of_profile_[option.profile], is_spread)) continue;
    const Amount* room = model_.room[source.option];
    alike[{option.price, Size(room, room + model_.dims)}].push_back(source.option);
  }
  for (const auto& [key, options] : alike) {
    for (const OptionId option : options) twins_[option] = options;
  }
}

void PatternProgram::CurbSpreads(std::vector<double>& duals) const {
  double factor = 1;
  for (const Source& source : sources_) {
    const NodeOption& option = model_.options[source.option];
    double reward = 0;
    for (const int row : side_rows_of_profile_[option.profile])
      reward += side_rows_[row].quota < 0 ? duals[items_.size() + row] * NodeEntry(side_rows_[row], option) : 0;
    if (reward > 0) factor = std::min(factor, 0.9 * static_cast<double>(option.*setup_.price) / unit_ / reward);
  }
  for (size_t row = 0; row < side_rows_.size(); ++row)
    duals[items_.size() + row] *= side_rows_[row].quota < 0 ? factor : 1;
}

}  // namespace stowage::core::solver
