#include "core/solver/bound/pattern_program.h"

#include <cmath>

#include "core/solver/bound/fluid.h"

namespace stowage::core::solver {
namespace {

// A column must beat its price by this much to be worth a round.
constexpr double kWorthwhile = 1.0005;
// A bound gives up this much, so that its searches need not tell apart fills that are nearly as good as each other.
constexpr double kLeeway = 1.002;

}  // namespace

PatternProgram::PatternProgram(const State& state, const Items& items, Setup setup, Context& context)
    : state_(state),
      model_(state.model()),
      items_(items),
      setup_(std::move(setup)),
      context_(context),
      knapsack_(model_.dims, items, context),
      side_rows_of_profile_(model_.profiles.size()) {
  double dearest = 1;
  for (const OptionId option : setup_.options) {
    std::vector<int> limits = Knapsack::Limits(model_, items, option);
    if (std::ranges::none_of(limits, [](int limit) { return limit > 0; })) continue;
    sources_.push_back({option, std::move(limits)});
    dearest = std::max(dearest, static_cast<double>(model_.options[option].list_price));
  }
  context.work += 3 * static_cast<int64_t>(setup_.options.size()) * items.size();
  if (sources_.empty()) return;
  double value = 0;
  double pods = 0;
  for (const Items::Item& item : items.list) {
    value += item.value * item.count;
    pods += item.count;
  }
  unit_ = std::max(value / pods, dearest * 1e-5);
  ListSideRows();
  program_ = LinearProgram::Create(items.size() + static_cast<int>(side_rows_.size() + setup_.leeways.size()));
  if (!ok()) return;
  // The first columns leave a pod out, which keeps the program feasible whatever the quotas.
  for (int i = 0; i < items.size(); ++i) {
    double alone = dearest;
    for (const Source& source : sources_) {
      if (source.limits[i] > 0) alone = std::min(alone, static_cast<double>(model_.options[source.option].list_price));
    }
    const double cost = setup_.count_pods ? 20 * dearest : std::max(50 * items.list[i].value, 4 * alone);
    program_->AddColumn(cost / unit_, {{i, 1}}, INFINITY);
  }
  first_pattern_ = items.size();
  AddLeeways();
  FindTwins();
  Refresh();
  Seed();
}

// A free column covers an item's pods, and a row caps those columns together.
void PatternProgram::AddLeeways() {
  int row = items_.size() + static_cast<int>(side_rows_.size());
  for (const Leeway& leeway : setup_.leeways) {
    for (const auto& [item, pods] : leeway.by_item) program_->AddColumn(0, {{item, 1}, {row, -1}}, pods);
    first_pattern_ += static_cast<int>(leeway.by_item.size());
    program_->RequireAtLeast(row++, -leeway.in_all);
  }
}

void PatternProgram::Refresh() {
  for (int i = 0; i < items_.size(); ++i) program_->RequireAtLeast(i, items_.list[i].count);
  for (size_t r = 0; r < side_rows_.size(); ++r)
    program_->RequireAtLeast(items_.size() + static_cast<int>(r), SideLimit(side_rows_[r]));
  // A pattern that asks for more than is left gives way to what is left of it.
  for (size_t c = 0, old = columns_.size(); c < old; ++c) {
    const auto too_many = [&](Portion portion) { return portion.count > items_.list[portion.item].count; };
    const bool affordable = state_.quotas().Affords(model_.options[columns_[c].option]);
    if (columns_[c].forbidden || (affordable && std::ranges::none_of(columns_[c].pattern, too_many))) continue;
    columns_[c].forbidden = true;
    program_->Forbid(first_pattern_ + static_cast<int>(c));
    if (columns_[c].nodes <= 0 || !affordable) continue;
    Pattern rest = columns_[c].pattern;
    for (Portion& portion : rest) portion.count = std::min(portion.count, items_.list[portion.item].count);
    std::erase_if(rest, [](Portion portion) { return portion.count == 0; });
    AddPattern(columns_[c].option, rest);
  }
  std::erase_if(sources_,
                [&](const Source& source) { return !state_.quotas().Affords(model_.options[source.option]); });
}

// Starts from each item alone on its best option, and from the fluid prices, which are near the duals for small pods.
void PatternProgram::Seed() {
  std::vector<double> needs(model_.dims + 1);
  std::vector<OptionId> options;
  options.reserve(sources_.size());
  for (const Source& source : sources_) options.push_back(source.option);
  for (int i = 0; i < items_.size(); ++i) {
    for (int d = 0; d < model_.dims; ++d)
      needs[d] += static_cast<double>(items_.mean_size[i][d]) * items_.list[i].count;
    const auto each = [&](const Source& source) {
      return static_cast<double>(model_.options[source.option].*setup_.price + 1) / source.limits[i];
    };
    const Source* best = nullptr;
    for (const Source& source : sources_) {
      if (source.limits[i] > 0 && (best == nullptr || each(source) < each(*best))) best = &source;
    }
    if (best != nullptr) AddPattern(best->option, {{i, best->limits[i]}});
  }
  const FluidPrices prices = PourInto(model_, options, needs, &NodeOption::list_price);
  steady_duals_.assign(items_.size() + side_rows_.size(), 0);
  for (int i = 0; i < items_.size(); ++i) {
    for (int d = 0; d < model_.dims; ++d)
      steady_duals_[i] += prices.unit[d] * static_cast<double>(items_.mean_size[i][d]) / unit_;
  }
}

std::vector<LinearProgram::Entry> PatternProgram::Entries(OptionId id, const Pattern& pattern) const {
  const NodeOption& option = model_.options[id];
  std::vector<LinearProgram::Entry> entries;
  entries.reserve(pattern.size());
  for (const Portion portion : pattern) entries.push_back({portion.item, static_cast<double>(portion.count)});
  for (const int row : side_rows_of_profile_[option.profile]) {
    double entry = NodeEntry(side_rows_[row], option);
    for (const Portion portion : pattern) entry += portion.count * PodEntry(side_rows_[row], option, portion.item);
    if (entry != 0) entries.push_back({items_.size() + row, entry});
  }
  return entries;
}

void PatternProgram::AddPattern(OptionId option, const Pattern& pattern) {
  AddColumn(option, pattern);
  const auto twins = twins_.find(option);
  if (twins == twins_.end()) return;
  for (const OptionId twin : twins->second) {
    const auto may_go = [&](Portion portion) { return items_.list[portion.item].where[model_.options[twin].profile]; };
    if (std::ranges::all_of(pattern, may_go) && state_.quotas().Affords(model_.options[twin])) AddColumn(twin, pattern);
  }
}

void PatternProgram::AddColumn(OptionId option, Pattern pattern) {
  std::vector<int> key = {option.index()};
  for (const Portion portion : pattern) key.insert(key.end(), {portion.item, portion.count});
  if (pattern.empty() || !known_.insert(std::move(key)).second) return;
  // A trace of the list price keeps free nodes from being bought by the hundred.
  const double cost = static_cast<double>(model_.options[option].*setup_.price) +
                      1e-6 * static_cast<double>(model_.options[option].list_price);
  program_->AddColumn(cost / unit_, Entries(option, pattern), INFINITY);
  columns_.push_back({option, std::move(pattern)});
}

bool PatternProgram::Improves(OptionId option, const Pattern& pattern) const {
  double worth = 0;
  for (const LinearProgram::Entry& entry : Entries(option, pattern)) worth += entry.coefficient * duals_[entry.row];
  return worth > static_cast<double>(model_.options[option].*setup_.price) / unit_ * (1 + 1e-5) + 1e-7;
}

std::pair<double, double> PatternProgram::Appraise(const Source& source, const std::vector<double>& duals) {
  const NodeOption& option = model_.options[source.option];
  double price = static_cast<double>(option.*setup_.price) / unit_;
  values_.assign(duals.begin(), duals.begin() + items_.size());
  for (const int row : side_rows_of_profile_[option.profile]) {
    const double dual = duals[items_.size() + row];
    if (dual == 0) continue;
    price -= dual * NodeEntry(side_rows_[row], option);
    for (int i = 0; i < items_.size(); ++i) values_[i] += dual * PodEntry(side_rows_[row], option, i);
  }
  return {price, knapsack_.Relax(model_.room[source.option], source.limits, values_)};
}

int PatternProgram::Generate(const std::vector<double>& duals, bool all_sources, int64_t patience) {
  const size_t looked_at = all_sources ? sources_.size() : std::min(sources_.size(), 16 + sources_.size() / 8);
  for (size_t s = 0; s < looked_at; ++s) {
    const auto [price, limit] = Appraise(sources_[s], duals);
    sources_[s].promise = limit / std::max(price, 1e-9);
  }
  std::stable_sort(
      sources_.begin(), sources_.begin() + static_cast<ptrdiff_t>(looked_at),
      [](const Source& a, const Source& b) { return a.promise * a.credibility > b.promise * b.credibility; });
  const size_t before = columns_.size();
  const size_t wanted = 8 + items_.size() / 4;
  // A pattern's items are then worth a little less, so that the next pattern brings others in.
  std::vector<double> shaded = duals;
  size_t failures = 0;
  for (size_t pass_start = before - 1; pass_start != columns_.size() && columns_.size() - before < wanted;) {
    pass_start = columns_.size();
    for (size_t s = 0;
         s < looked_at && columns_.size() - before < wanted && (failures < wanted || columns_.size() == before); ++s) {
      Source& source = sources_[s];
      if (source.promise <= kWorthwhile) continue;
      const auto [price, limit] = Appraise(source, shaded);
      if (limit <= price * kWorthwhile) {
        source.promise = 0;
        continue;
      }
      Knapsack::Fill fill = knapsack_.Search(price * kWorthwhile, patience);
      source.credibility = (1 + std::max(fill.value / limit, 0.5)) / 2;
      if (!Improves(source.option, fill.pattern)) {
        source.promise = 0;
        ++failures;
        continue;
      }
      const double excess = std::clamp(1 - price / std::max(fill.value, 1e-12), 0.002, 0.5);
      for (const Portion portion : fill.pattern) shaded[portion.item] *= 1 - excess;
      AddPattern(source.option, fill.pattern);
    }
  }
  return static_cast<int>(columns_.size() - before);
}

bool PatternProgram::Solve() {
  if (!program_->Solve()) {
    program_.reset();
    return false;
  }
  context_.work += 20000 + (program_->Pivots() + 10) * (3 * static_cast<int64_t>(columns_.size()) + 20 * items_.size());
  duals_.resize(steady_duals_.size());
  for (size_t row = 0; row < duals_.size(); ++row) duals_[row] = std::max(program_->Dual(static_cast<int>(row)), 0.0);
  for (size_t c = 0; c < columns_.size(); ++c)
    columns_[c].nodes = program_->Value(first_pattern_ + static_cast<int>(c));
  return true;
}

void PatternProgram::Optimize(int rounds, int64_t patience) {
  if (!ok() || !Solve()) return;
  for (int round = 0; round < rounds && !context_.Stopped(); ++round) {
    // Duals swing from round to round; pricing at a running mean of them finds columns that last (Wentges, 1997).
    constexpr double kInertia = 0.8;
    int added = 0;
    for (int attempt = 0; attempt < 3 && added == 0; ++attempt) {
      const double inertia = attempt == 2 ? 0 : (attempt == 1 ? 0.5 : kInertia);
      for (size_t row = 0; row < duals_.size(); ++row)
        steady_duals_[row] = inertia * steady_duals_[row] + (1 - inertia) * duals_[row];
      added = Generate(steady_duals_, round % 4 == 0 || attempt == 2, patience);
    }
    if (added == 0 || !Solve()) return;
  }
}

void PatternProgram::Deflate(const Source& source, int splits, std::vector<double>& duals) {
  constexpr int kMostRetries = 8;
  const double own_price = static_cast<double>(model_.options[source.option].*setup_.price) / unit_;
  for (int retry = 0;; ++retry) {
    const auto [price, relaxed] = Appraise(source, duals);
    const double allowed = price + own_price * (kLeeway - 1);
    if (relaxed <= allowed) return;
    Knapsack::Fill fill = knapsack_.Prove(
        model_.room[source.option], source.limits, values_, allowed,
        context_.Stopped() ? 0 : static_cast<int>(std::min(1 + 2e4 * (relaxed / allowed - 1), 1.0 * splits)));
    if (fill.upper_limit <= allowed) return;
    if (fill.value > allowed && retry < kMostRetries) {
      for (const Portion portion : fill.pattern) duals[portion.item] *= price / fill.value;
      AddPattern(source.option, fill.pattern);
      continue;
    }
    for (int i = 0; i < items_.size(); ++i) duals[i] *= source.limits[i] > 0 ? allowed / fill.upper_limit : 1;
    return;
  }
}

double PatternProgram::ProveBound(const std::vector<OptionId>& free_options, int splits) {
  std::vector<double> duals = duals_;
  CurbSpreads(duals);
  // Lower duals keep what has been proven of the options before. The small ones go first, as they touch the fewest
  // items.
  std::vector<const Source*> by_price;
  by_price.reserve(sources_.size());
  for (const Source& source : sources_) by_price.push_back(&source);
  std::stable_sort(by_price.begin(), by_price.end(), [&](auto* a, auto* b) {
    return model_.options[a->option].list_price < model_.options[b->option].list_price;
  });
  for (const Source* source : by_price) Deflate(*source, splits, duals);
  double worth = 0;
  for (int i = 0; i < items_.size(); ++i) worth += duals[i] * items_.list[i].count;
  for (size_t r = 0; r < side_rows_.size(); ++r) worth += duals[items_.size() + r] * SideLimit(side_rows_[r]);
  for (Leeway leeway : setup_.leeways) {
    std::ranges::stable_sort(leeway.by_item, std::greater<>(), [&](const auto& each) { return duals[each.first]; });
    for (const auto& [item, pods] : leeway.by_item) {
      worth -= duals[item] * std::min(pods, leeway.in_all);
      leeway.in_all -= std::min(pods, leeway.in_all);
    }
  }
  for (const OptionId option : free_options)
    worth -= knapsack_.Relax(model_.room[option], Knapsack::Limits(model_, items_, option), duals);
  return std::max(worth, 0.0) / kLeeway * unit_;
}

}  // namespace stowage::core::solver
