#include "core/devices/weighing.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "core/devices/allocator.h"

namespace stowage::devices {
namespace {

// Every number up to 16 divides it.
constexpr int64_t kWhole = 720'720;
constexpr int kMostCopiesCounted = 256;
// In looks at a device. Each state that is reached counts as some more.
constexpr int64_t kWorkForUnused = 100'000'000;
constexpr int64_t kWorkForUsed = 200'000;
constexpr int64_t kLeastWork = 20'000;
constexpr int64_t kWorkOfState = 64;

using Weights = std::vector<int64_t>;  // by part

// Tries every order in which demands can come, the lightest first (Dijkstra's search, over the states of the devices).
class OrderSearch {
 public:
  struct Finding {
    int64_t safe = 0;          // no order of this weight or less fails
    std::vector<int> failing;  // by part, how many pods are in the lightest that does; empty if none was found
  };

  OrderSearch(const Demands& demands, const Board& board, const BoardLimits::Group& group)
      : demands_(demands), board_(board), group_(group) {
    // The scheduler's pools are in a Go map, which for so few starts anywhere and then keeps its order.
    constexpr size_t kMostStarts = 4;
    for (const int device : group.devices) {
      if (starts_.empty() || board.devices[starts_.back()].slice != board.devices[device].slice)
        starts_.push_back(device);
    }
    starts_.resize(std::min(starts_.size(), kMostStarts));
  }

  bool has_one_order() const { return starts_.size() == 1; }

  bool Add(size_t part, Usage& usage, int start = 0, int64_t* work = nullptr) const {
    const BoardLimits::Part& each = group_.parts[part];
    return Allocate(board_, demands_.all()[each.demand], usage, {&each.requests, start, work}).has_value();
  }

  Finding Run(const Usage& first, const Weights& weights, int64_t amount, int64_t& work) const {
    struct Reached {
      Usage usage;
      std::vector<int> pods;
    };
    Finding finding{.safe = amount};
    const int64_t lightest = std::ranges::min(weights);
    std::multimap<int64_t, Reached> queue = {{0, {first, std::vector<int>(weights.size())}}};
    absl::flat_hash_map<std::vector<int64_t>, int64_t> seen;
    while (!queue.empty() && queue.begin()->first + lightest <= finding.safe) {
      const auto next = queue.extract(queue.begin());
      if (work <= 0 && next.key() > 0) return {.safe = next.key() + lightest - 1};
      for (size_t part = 0; part < weights.size(); ++part) {
        const int64_t weight = next.key() + weights[part];
        for (auto start = starts_.begin(); start != starts_.end() && weight <= finding.safe;
             ++start, work -= kWorkOfState) {
          Reached after = next.mapped();
          ++after.pods[part];
          if (!Add(part, after.usage, *start, &work)) {
            finding = {weight - 1, std::move(after.pods)};
          } else if (int64_t& best = seen.try_emplace(Outlook(after.usage), weight + 1).first->second; weight < best) {
            best = weight;
            queue.emplace(weight, std::move(after));
          }
        }
      }
    }
    return finding;
  }

 private:
  // All that bears on what can yet be allocated. Hardware that is full looks the same, however it was filled.
  std::vector<int64_t> Outlook(const Usage& usage) const {
    constexpr size_t kInWord = 31;  // two bits each
    std::vector<int64_t> outlook(1 + group_.devices.size() / kInWord);
    std::vector<bool> matters(usage.left.size());
    for (size_t at = 0; at < group_.devices.size(); ++at) {
      const int device = group_.devices[at];
      if (!IsOpen(board_, usage, device)) continue;
      const bool has_drawn = usage.holders[device] > 0 && !board_.devices[device].counters.empty();
      outlook[at / kInWord] |= int64_t{has_drawn ? 3 : 1} << (at % kInWord * 2);
      for (const Draw& each : board_.devices[device].counters) matters[each.stock] = true;
      for (const Board::Match& match : board_.devices[device].matches) {
        for (const Draw& each : match.draws)
          matters[each.stock] = matters[each.stock] || each.amount <= usage.left[each.stock];
      }
    }
    for (size_t stock = 0; stock < matters.size(); ++stock) outlook.push_back(matters[stock] ? usage.left[stock] : -1);
    return outlook;
  }

  const Demands& demands_;
  const Board& board_;
  const BoardLimits::Group& group_;
  std::vector<int> starts_;
};

struct Share {
  int64_t weight = 1;
  int kind = -1;        // of the stock of which it takes most; -1 for whole devices
  bool capped = false;  // as many copies fit as that share would not allow
};

// What one such pod takes of the group, by the measure in which it takes most.
Share ShareOf(const OrderSearch& search, const Board& board, const BoardLimits::Group& group, size_t part) {
  Usage usage = board.Unused();
  search.Add(part, usage);
  std::map<int, std::pair<double, double>> by_kind;  // taken, and all
  std::set<int> stocks;
  for (const int device : group.devices) {
    const Board::Slot& slot = board.devices[device];
    for (const Draw& each : slot.counters) stocks.insert(each.stock);
    for (const Board::Match& match : slot.matches) {
      for (const Draw& each : match.draws) stocks.insert(each.stock);
    }
    if (slot.shared) continue;
    by_kind[-1].first += usage.holders[device];
    by_kind[-1].second += 1;
  }
  for (const int stock : stocks) {
    by_kind[board.kinds_of_stocks[stock]].first += static_cast<double>(board.stocks[stock] - usage.left[stock]);
    by_kind[board.kinds_of_stocks[stock]].second += static_cast<double>(board.stocks[stock]);
  }
  Share share;
  for (const auto& [kind, amounts] : by_kind) {
    const auto weight = amounts.second > 0 ? static_cast<int64_t>(amounts.first * kWhole / amounts.second) : 0;
    if (weight > share.weight) share = {weight, kind};
  }
  int copies = 1;
  while (copies < kMostCopiesCounted && search.Add(part, usage)) ++copies;
  return share.weight > kWhole / copies ? Share{kWhole / copies, share.kind, true} : share;
}

// Whether pods whose shares add up to more than the whole can never fit.
bool SharesAreNeeded(const Demands& demands, const Board& board, const BoardLimits::Group& group,
                     const std::vector<Share>& shares) {
  const bool one_measure =
      std::ranges::all_of(shares, [&](const Share& each) { return !each.capped && each.kind == shares.front().kind; });
  const bool no_choice = std::ranges::all_of(group.parts, [&](const BoardLimits::Part& part) {
    return std::ranges::all_of(part.requests,
                               [&](int at) { return demands.all()[part.demand].requests[at].choices.size() == 1; });
  });
  const bool all_whole = std::ranges::none_of(group.devices, [&](int device) { return board.devices[device].shared; });
  return one_measure && no_choice && (group.devices.size() == 1 || (all_whole && shares.front().kind < 0));
}

Limit LimitOf(const BoardLimits::Group& group, const Weights& weights, int64_t amount, bool exact) {
  // A pod that weighs the whole amount is alone on the devices, which is known to work.
  Limit limit{.amount = std::max<int64_t>(amount, 1), .driver = group.unused.driver, .exact = exact};
  for (size_t part = 0; part < weights.size(); ++part)
    limit.weights[group.parts[part].demand] = std::min(weights[part], limit.amount);
  return limit;
}

Limit InLowestTerms(Limit limit) {
  int64_t divisor = 0;
  for (const auto& [demand, weight] : limit.weights) divisor = std::gcd(divisor, weight);
  for (auto& [demand, weight] : limit.weights) weight /= divisor;
  limit.amount /= divisor;
  return limit;
}

double PodsOf(const Demands& demands, int demand) {
  return static_cast<double>(std::max<int64_t>(demands.all()[demand].pods, 1));
}

// If all the pods went to such nodes: halfway between their mixing well and not at all.
double NodesNeeded(const Demands& demands, const Limit& limit) {
  double nodes = 0;
  for (const auto& [demand, weight] : limit.weights) {
    const int64_t copies = limit.amount / weight;
    nodes += PodsOf(demands, demand) *
             (static_cast<double>(weight) / static_cast<double>(limit.amount) + 1 / static_cast<double>(copies)) / 2;
  }
  return nodes;
}

// Gives a search its share of the work that is left, and takes back what it did not use.
class WorkShare {
 public:
  WorkShare(int64_t& all, int64_t most) : left(std::clamp(all, kLeastWork, most)), all_(&all) { all -= left; }
  WorkShare(const WorkShare&) = delete;
  WorkShare& operator=(const WorkShare&) = delete;
  ~WorkShare() { *all_ += left; }

  int64_t left;

 private:
  int64_t* all_;
};

}  // namespace

Limit WeighUnused(const Demands& demands, const Board& board, const BoardLimits::Group& group, int64_t& work) {
  const OrderSearch search(demands, board, group);
  std::vector<Share> shares;
  Weights weights;
  for (size_t part = 0; part < group.parts.size(); ++part)
    weights.push_back(shares.emplace_back(ShareOf(search, board, group, part)).weight);
  WorkShare share(work, kWorkForUnused);
  OrderSearch::Finding finding = search.Run(board.Unused(), weights, kWhole, share.left);
  const bool counted = weights.size() == 1 && search.has_one_order() && !finding.failing.empty();
  const bool unmended =
      finding.safe == kWhole && (weights.size() == 1 || SharesAreNeeded(demands, board, group, shares));
  Limit best = InLowestTerms(LimitOf(group, weights, finding.safe, counted || unmended));
  // An order that fails is ruled out by a lower amount, or by a higher weight for the demand that this costs least.
  while (!best.exact && !finding.failing.empty() && share.left > 0) {
    size_t payer = 0;
    double least = std::numeric_limits<double>::infinity();
    for (size_t part = 0; part < weights.size(); ++part) {
      const double cost =
          finding.failing[part] == 0 ? least : PodsOf(demands, group.parts[part].demand) / finding.failing[part];
      if (cost < least) std::tie(payer, least) = std::pair(part, cost);
    }
    weights[payer] += (kWhole - finding.safe - 1) / finding.failing[payer] + 1;
    finding = search.Run(board.Unused(), weights, kWhole, share.left);
    Limit mended = InLowestTerms(LimitOf(group, weights, finding.safe, false));
    if (NodesNeeded(demands, mended) < NodesNeeded(demands, best)) best = std::move(mended);
  }
  return best;
}

Limit WeighUsed(const Demands& demands, const Board& board, const BoardLimits::Group& group, const Usage& usage,
                int64_t& work) {
  const OrderSearch search(demands, board, group);
  Weights weights;
  for (const BoardLimits::Part& part : group.parts) weights.push_back(group.unused.weights.at(part.demand));
  WorkShare share(work, kWorkForUsed);
  const OrderSearch::Finding finding = search.Run(usage, weights, group.unused.amount, share.left);
  const bool counted = weights.size() == 1 && search.has_one_order() && !finding.failing.empty();
  return LimitOf(group, weights, finding.safe, counted);
}

}  // namespace stowage::devices
