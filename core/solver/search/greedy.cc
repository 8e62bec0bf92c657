#include "core/solver/search/greedy.h"

#include <queue>

#include "core/solver/search/scan.h"

namespace stowage::core::solver {

Greedy::Greedy(State& state, Backlog& backlog, GreedyStyle style, Context& context)
    : state_(state),
      backlog_(backlog),
      model_(state.model()),
      items_(backlog.items()),
      style_(style),
      context_(context),
      padded_((items_.size() + kScanLanes - 1) / kScanLanes * kScanLanes),
      sizes_(padded_ * model_.dims),
      values_(padded_),
      live_(padded_),
      wanted_(items_.size()),
      room_(model_.dims),
      inverse_room_(model_.dims) {
  for (int i = 0; i < items_.size(); ++i) {
    const double chance = style.noise > 0 ? 1 + style.noise * context.random.Fraction() : 1;
    values_[i] = static_cast<float>((style.frugal ? 1 : items_.list[i].value) * chance);
    for (int d = 0; d < model_.dims; ++d) sizes_[d * padded_ + i] = static_cast<float>(items_.mean_size[i][d]);
  }
}

bool Greedy::Begin(ProfileId profile, const Amount* room, const Amount* load) {
  for (int d = 0; d < model_.dims; ++d) room_[d] = room[d] - (load != nullptr ? load[d] : 0);
  bool any = false;
  for (int i = 0; i < items_.size(); ++i) {
    const Items::Item& item = items_.list[i];
    const bool may =
        item.count > 0 && item.where[profile] && (load != nullptr || Fits(items_.largest_size[i], room, model_.dims));
    wanted_[i] = may ? std::min(item.count, item.per_node) : 0;
    live_[i] = may ? values_[i] : 0;
    any = any || may;
  }
  context_.work += 4 + items_.size();
  return any;
}

Portion Greedy::NextPortion() {
  for (int d = 0; d < model_.dims; ++d) inverse_room_[d] = room_[d] > 0 ? 1 / static_cast<float>(room_[d]) : 2;
  while (true) {
    context_.work += 10 + padded_ / 4;
    const int item = BestItem(
        {padded_, model_.dims, sizes_.data(), live_.data(), inverse_room_.data(), style_.frugal ? 0.0F : 1.0F});
    if (item < 0) return {-1, 0};
    // Half of what fits, so that other items get the chance to balance it.
    const int fit = FitCount(items_.mean_size[item], room_.data(), model_.dims, 2 * wanted_[item]);
    if (fit > 0) return {item, (fit + 1) / 2};
    live_[item] = 0;
  }
}

void Greedy::Subtract(Portion portion) {
  for (int d = 0; d < model_.dims; ++d) room_[d] -= portion.count * items_.mean_size[portion.item][d];
  wanted_[portion.item] -= portion.count;
  if (wanted_[portion.item] <= 0) live_[portion.item] = 0;
}

void Greedy::TopUp(HostId host) {
  if (!Begin(state_.host(host).profile, state_.Room(host), state_.Load(host))) return;
  for (Portion portion = NextPortion(); portion.count > 0; portion = NextPortion()) {
    const int taken = backlog_.Take(state_, host, portion.item, portion.count);
    context_.work += 20 + 20 * taken;
    if (taken == portion.count) wanted_[portion.item] -= taken;
    if (taken < portion.count || wanted_[portion.item] <= 0) live_[portion.item] = 0;
    for (int d = 0; d < model_.dims; ++d) room_[d] = state_.Room(host)[d] - state_.Load(host)[d];
  }
}

double Greedy::FillOnPaper(OptionId option, int anchor, Pattern& pattern) {
  pattern.clear();
  if (!Begin(model_.options[option].profile, model_.room[option], nullptr)) return 0;
  double value = 0;
  for (Portion portion = anchor >= 0 ? Portion{anchor, 1} : NextPortion(); portion.count > 0; portion = NextPortion()) {
    Subtract(portion);
    value += static_cast<double>(values_[portion.item]) * portion.count;
    pattern.push_back(portion);
  }
  return value;
}

// A free node is still not wasted: it goes by a sliver of its list price.
double Greedy::Dearness(const NodeOption& option, const QuotaLedger& quotas) const {
  const double price = static_cast<double>(option.cost) + 1e-3 * static_cast<double>(option.list_price) + 1;
  if (!style_.frugal) return price;
  double share = 0;
  for (const NodeDraw& draw : option.draws) {
    share = std::max(share, static_cast<double>(draw.amount) / static_cast<double>(quotas.Left(draw.quota)));
  }
  return share + 1e-15 * price;
}

Greedy::Offer Greedy::BestOffer(int anchor) {
  ProfileSet profiles = model_.NoProfiles();
  double all_value = 0;
  for (int i = 0; i < items_.size(); ++i) {
    if (items_.list[i].count > 0 && (anchor < 0 || anchor == i)) profiles |= items_.list[i].where;
    all_value += static_cast<double>(values_[i]) * items_.list[i].count;
  }
  Offer best;
  Offer finisher;  // the cheapest that takes every pod
  Pattern pattern;
  profiles.ForEach([&](ProfileId profile) {
    if (model_.profiles[profile].existing) return;
    for (const OptionId id : model_.profiles[profile].options) {
      const NodeOption& option = model_.options[id];
      if (anchor >= 0 && !model_.Holds(id, items_.largest_size[anchor])) continue;
      if (!state_.MayBuy(option)) continue;
      const double dearness = Dearness(option, state_.quotas());
      if (!style_.frugal && all_value / dearness < std::max(finisher.merit, 0.5 * best.merit)) break;
      const double value = FillOnPaper(id, anchor, pattern);
      if (value / dearness > best.merit) best = {id, value / dearness, value, pattern};
      if (value >= all_value * (1 - 1e-9) && value / dearness > finisher.merit)
        finisher = {id, value / dearness, value, pattern};
    }
  });
  if (!finisher.option || !best.option) return best;
  // What the best offer leaves behind will pack worse than it did.
  constexpr double kRemainderLoss = 1.25;
  const double both = (best.value + (all_value - best.value) * kRemainderLoss) / best.merit;
  return finisher.value / finisher.merit <= both ? finisher : best;
}

// False once the pattern no longer holds.
bool Greedy::Buy(const Offer& offer) {
  if (!state_.MayBuy(model_.options[offer.option])) return false;
  std::vector<int> asked(items_.size());
  for (const Portion portion : offer.pattern) {
    asked[portion.item] += portion.count;
    if (asked[portion.item] > items_.list[portion.item].count) return false;
  }
  const HostId host = state_.Open(offer.option);
  size_t missed = 0;
  for (const Portion portion : offer.pattern)
    missed += portion.count - backlog_.Take(state_, host, portion.item, portion.count);
  const size_t taken = state_.host(host).pods.size();
  context_.work += 50 + 20 * static_cast<int64_t>(taken);
  TopUp(host);
  state_.Release(host);
  return missed * 4 <= taken;
}

void Greedy::BuyNodes() {
  std::vector<char> stuck(items_.size());
  while (backlog_.pods() > 0 && !context_.Stopped()) {
    int anchor = -1;
    for (int i = 0; i < items_.size() && style_.anchored && !style_.frugal; ++i) {
      if (items_.list[i].count > 0 && stuck[i] == 0 && (anchor < 0 || values_[i] > values_[anchor])) anchor = i;
    }
    const Offer offer = BestOffer(anchor);
    const int before = backlog_.pods();
    while (offer.option && Buy(offer)) {
    }
    if (backlog_.pods() < before) continue;
    if (anchor < 0) return;
    stuck[anchor] = 1;
  }
}

void Greedy::BuyInTurns(std::vector<Greedy>& rivals) {
  if (rivals.empty()) return;
  const QuotaLedger at_first = rivals.front().state_.quotas();
  const Context& context = rivals.front().context_;
  std::vector<Offer> offers(rivals.size());
  std::priority_queue<std::pair<double, size_t>> turns;
  const auto queue_up = [&](size_t at) {
    offers[at] = rivals[at].backlog_.pods() > 0 && !context.Stopped() ? rivals[at].BestOffer(-1) : Offer();
    if (!offers[at].option) return;
    turns.emplace(offers[at].value / rivals[at].Dearness(rivals[at].model_.options[offers[at].option], at_first), at);
  };
  for (size_t at = 0; at < rivals.size(); ++at) queue_up(at);
  while (!turns.empty() && !context.Stopped()) {
    const size_t at = turns.top().second;
    turns.pop();
    Greedy& greedy = rivals[at];
    const int before = greedy.backlog_.pods();
    const bool outbid = !greedy.state_.MayBuy(greedy.model_.options[offers[at].option]);
    greedy.Buy(offers[at]);
    if (outbid || greedy.backlog_.pods() < before) queue_up(at);
  }
}

}  // namespace stowage::core::solver
