#include "core/devices/stand_ins.h"

#include <algorithm>

#include "core/devices/claimants.h"

namespace stowage::devices {
namespace {

// Each resource slows the solver.
constexpr size_t kMostFineResources = 24;

// Every pod weighs as much as the heaviest.
Limit Coarsened(Limit limit) {
  const int64_t heaviest =
      std::ranges::max_element(limit.weights, {}, [](const auto& entry) { return entry.second; })->second;
  for (auto& [demand, weight] : limit.weights) {
    limit.exact &= weight == heaviest;
    weight = 1;
  }
  limit.amount /= heaviest;
  limit.counts_devices &= heaviest == 1;
  return limit;
}

class StandInMaker {
 public:
  StandInMaker(size_t demands, const std::vector<const Situation*>& situations)
      : demands_(demands), situations_(situations) {}

  StandIns Run() && {
    for (size_t at = 0; at < situations_.size(); ++at) {
      for (const Limit& limit : situations_[at]->fit.limits) {
        if (!State(at, limit, columns_.size() < kMostFineResources)) State(at, Coarsened(limit), true);
      }
    }
    for (Column& column : columns_) FillOthers(column);
    AddGates();
    StandIns made{.requests = std::vector<Resources>(demands_)};
    for (const Situation* situation : situations_) made.amounts[situation];
    for (Column& column : columns_) {
      const std::string name = column.resource.name =
          std::string(kStandInPrefix) + std::to_string(made.resources.size());
      made.resources.push_back(std::move(column.resource));
      for (size_t demand = 0; demand < demands_; ++demand) {
        if (column.weights[demand] > 0) made.requests[demand][name] = Quantity::Units(column.weights[demand]);
      }
      for (size_t at = 0; at < situations_.size(); ++at) {
        if (column.amounts[at] > 0) made.amounts[situations_[at]][name] = Quantity::Units(column.amounts[at]);
      }
    }
    return made;
  }

 private:
  static constexpr int64_t kOpen = -1;  // not yet settled

  struct Column {
    StandIns::Resource resource;
    std::vector<int64_t> weights;  // by demand
    std::vector<int64_t> amounts;  // by situation
  };

  Column& AddColumn(std::string words) {
    return columns_.emplace_back(
        Column{{.words = std::move(words)}, std::vector(demands_, kOpen), std::vector(situations_.size(), kOpen)});
  }

  // A limit says nothing of the demands that its situation does not meet, so it can share a resource with one that
  // does.
  bool State(size_t at, const Limit& limit, bool may_add) {
    std::vector<int64_t> weights(demands_, kOpen);
    for (size_t demand = 0; demand < demands_; ++demand)
      weights[demand] = situations_[at]->fit.meets[demand] ? 0 : kOpen;
    for (const auto& [demand, weight] : limit.weights) weights[demand] = weight;
    const std::string words = limit.counts_devices ? kDevicesPrefix + limit.driver : "shares of " + limit.driver;
    const auto agree = [](int64_t one, int64_t other) { return one == other || one == kOpen || other == kOpen; };
    const auto found = std::ranges::find_if(columns_, [&](const Column& each) {
      return each.amounts[at] == kOpen && each.resource.words == words &&
             std::ranges::equal(each.weights, weights, agree);
    });
    if (found == columns_.end() && !may_add) return false;
    Column& column = found != columns_.end() ? *found : AddColumn(words);
    for (size_t demand = 0; demand < demands_; ++demand)
      column.weights[demand] = std::max(column.weights[demand], weights[demand]);
    column.amounts[at] = limit.amount;
    column.resource.exact &= limit.exact;
    return true;
  }

  // Where a resource states no limit, it must not stop a demand that is met.
  void FillOthers(Column& column) const {
    for (size_t at = 0; at < situations_.size(); ++at) {
      if (column.amounts[at] != kOpen) continue;
      column.amounts[at] = 0;
      for (size_t demand = 0; demand < demands_; ++demand) {
        if (situations_[at]->fit.meets[demand])
          column.amounts[at] = std::max(column.amounts[at], column.weights[demand] * kPlentyOfPods);
      }
    }
  }

  // A gate only tells the situations that meet a demand from those that do not.
  void AddGates() {
    std::map<std::vector<int64_t>, size_t> gates;
    for (size_t demand = 0; demand < demands_; ++demand) {
      std::vector<int64_t> amounts;
      bool needed = false;
      for (size_t at = 0; at < situations_.size(); ++at) {
        const bool meets = situations_[at]->fit.meets[demand];
        amounts.push_back(meets ? kPlentyOfPods : 0);
        const auto stops = [&](const Column& each) { return each.weights[demand] > each.amounts[at]; };
        needed = needed || (!meets && std::ranges::none_of(columns_, stops));
      }
      if (!needed) continue;
      const auto [gate, added] = gates.try_emplace(amounts, columns_.size());
      if (added) AddColumn("suitable devices").amounts = std::move(amounts);
      columns_[gate->second].weights[demand] = 1;
    }
  }

  size_t demands_;
  const std::vector<const Situation*>& situations_;
  std::vector<Column> columns_;
};

}  // namespace

StandIns MakeStandIns(size_t demands, const std::vector<const Situation*>& situations) {
  return StandInMaker(demands, situations).Run();
}

}  // namespace stowage::devices
