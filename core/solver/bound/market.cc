#include "core/solver/bound/market.h"

#include <cmath>

namespace stowage::core::solver {
namespace {

double Dot(const double* one, const double* other, int dims) {
  double sum = 0;
  for (int d = 0; d < dims; ++d) sum += one[d] * other[d];
  return sum;
}

}  // namespace

Market::Market(const Model& model, const std::vector<Need>& needs, const std::vector<OptionId>& new_options,
               const std::vector<OptionId>& running_options, int64_t NodeOption::*price)
    : needs_(needs), dims_(model.dims), sizes_(dims_), rooms_(dims_), free_room_(dims_), choices_(needs.size()) {
  // The options of a profile stand together.
  for (const OptionId option : new_options) {
    if (stalls_.empty() || stalls_.back().profile != model.options[option].profile)
      stalls_.push_back({model.options[option].profile});
    stalls_.back().options.push_back(option);
  }
  reach_ = weights_ = prices_ = loads_ = Table<double>(dims_, stalls_.size());
  ListOffers(model);
  for (size_t s = 0; s < stalls_.size(); ++s) {
    std::fill_n(weights_[s], dims_, 1);
    stalls_[s].first_node = prices_of_nodes_.size();
    for (const OptionId option : stalls_[s].options) {
      prices_of_nodes_.push_back(static_cast<double>(model.options[option].*price));
      double* room = rooms_.AddRow();
      for (int d = 0; d < dims_; ++d)
        room[d] = reach_[s][d] > 0 ? std::min(static_cast<double>(model.room[option][d]) / reach_[s][d], 1.0) : 0;
    }
  }
  for (const OptionId option : running_options) {
    for (int d = 0; d < dims_; ++d) free_room_[d] += static_cast<double>(model.room[option][d]);
  }
}

void Market::ListOffers(const Model& model) {
  IdVector<ProfileId, int> stall_of(model.profiles.size(), -1);
  for (int s = 0; s < std::ssize(stalls_); ++s) stall_of[stalls_[s].profile] = s;
  for (const Need& need : needs_) {
    std::ranges::copy(need.size, sizes_.AddRow());
    for (const Need::Part& part : need.parts) {
      part.where.ForEach([&](ProfileId profile) {
        const int s = stall_of[profile];
        if (s < 0 || !model.AnyHolds(stalls_[s].options, need.size.data())) return;
        offers_.push_back(s);
        for (int d = 0; d < dims_; ++d) reach_[s][d] += static_cast<double>(need.size[d]) * part.most;
      });
      first_offers_.push_back(offers_.size());
    }
  }
}

void Market::SetPrices(size_t s) {
  Stall& stall = stalls_[s];
  double scale = INFINITY;
  for (size_t node = stall.first_node; node < stall.first_node + stall.options.size(); ++node) {
    const double weight = Dot(weights_[s], rooms_[node], dims_);
    if (weight <= 0 || prices_of_nodes_[node] >= scale * weight) continue;
    scale = prices_of_nodes_[node] / weight;
    stall.best_node = node;
  }
  for (int d = 0; d < dims_; ++d) {
    prices_[s][d] = reach_[s][d] > 0 && std::isfinite(scale) ? scale * weights_[s][d] / reach_[s][d] : 0;
    loads_[s][d] = 0;
  }
}

// The part's cheapest stall, or -1, and what one pod pays there.
std::pair<int, double> Market::Cheapest(size_t part, const double* size) const {
  double least = INFINITY;
  int best = -1;
  for (size_t offer = first_offers_[part]; offer < first_offers_[part + 1]; ++offer) {
    const double price = Dot(prices_[offers_[offer]], size, dims_);
    best = price < least ? offers_[offer] : best;
    least = std::min(least, price);
  }
  return {best, best < 0 ? 0 : least};
}

// Returns what all the pods pay.
double Market::Shop() {
  double paid = 0;
  std::vector<double> prices;
  std::vector<int> chosen;
  std::vector<int> pods;
  size_t part = 0;
  for (size_t n = 0; n < needs_.size(); ++n) {
    const Need& need = needs_[n];
    const auto buy = [&](int stall, double price, int count) {
      if (stall < 0) return;
      paid += price * count;
      for (int d = 0; d < dims_; ++d) loads_[stall][d] += sizes_[n][d] * count;
      choices_[n] = stalls_[stall].profile;
    };
    if (need.parts.size() == 1) {
      const auto [stall, price] = Cheapest(part++, sizes_[n]);
      buy(stall, price, need.count);
      continue;
    }
    prices.resize(need.parts.size());
    chosen.resize(need.parts.size());
    for (size_t p = 0; p < need.parts.size(); ++p) std::tie(chosen[p], prices[p]) = Cheapest(part++, sizes_[n]);
    need.Divide(prices, pods);
    for (size_t p = 0; p < need.parts.size(); ++p) buy(chosen[p], prices[p], pods[p]);
  }
  return paid;
}

void Market::Adjust(size_t s, double step) {
  // A weight that has all but vanished can still come back.
  constexpr double kLeastWeight = 1e-4;
  Stall& stall = stalls_[s];
  double* load = loads_[s];
  double* weights = weights_[s];
  for (int d = 0; d < dims_; ++d) load[d] = reach_[s][d] > 0 ? load[d] / reach_[s][d] : 0;
  const double weight = Dot(weights, load, dims_);
  const double custom = std::accumulate(load, load + dims_, 0.0);
  stall.custom = stall.custom == 0 ? custom : 0.9 * stall.custom + 0.1 * custom;
  if (weight <= 0) return;
  const double* room = rooms_[stall.best_node];
  const double nodes = weight / Dot(weights, room, dims_);
  const double total = std::accumulate(weights, weights + dims_, 0.0);
  const double say = std::min(custom / stall.custom, 3.0);
  for (int d = 0; d < dims_; ++d) {
    const double most = std::max(load[d], nodes * room[d]);
    const double shortage = most > 0 ? say * step * (load[d] - nodes * room[d]) / most : 0;
    const double factor = shortage > 0 ? 1 + shortage : 1 / (1 - shortage);
    weights[d] = std::max(weights[d] / total * factor, kLeastWeight);
  }
}

double Market::Trade() {
  for (size_t s = 0; s < stalls_.size(); ++s) SetPrices(s);
  double bound = Shop();
  for (int d = 0; d < dims_; ++d) {
    double dearest = 0;
    for (size_t s = 0; s < stalls_.size(); ++s) dearest = std::max(dearest, prices_[s][d]);
    bound -= dearest * free_room_[d];
  }
  const double to_go = 1 - static_cast<double>(round_++) / kRounds;
  for (size_t s = 0; s < stalls_.size(); ++s) Adjust(s, to_go * to_go + 0.01);
  return bound;
}

}  // namespace stowage::core::solver
