#include "bindings/python/native/vector_packing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <limits>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "stowage/catalog.h"

namespace stowage::python {
namespace {

// It has the range for any sum of doubles, and bits to spare.
using Wide = long double;

struct Bin {
  int type = 0;
  std::vector<Wide> load;
};

bool HasRoom(const VectorProblem& problem, const Bin& bin, int item) {
  const std::span<const double> size = problem.SizeOf(item);
  const std::span<const double> limit = problem.LimitOf(bin.type);
  for (int d = 0; d < problem.dimensions; ++d) {
    if (static_cast<double>(bin.load[d] + size[d]) > limit[d]) return false;
  }
  return true;
}

// Negative if no type holds the item.
int CheapestTypeFor(const VectorProblem& problem, int item) {
  int best = -1;
  for (int type = 0; type < problem.types(); ++type) {
    if (best >= 0 && problem.prices[type] >= problem.prices[best]) continue;
    if (std::ranges::equal(problem.SizeOf(item), problem.LimitOf(type), std::less_equal())) best = type;
  }
  return best;
}

// Whole numbers for the prices. Powers of ten keep decimal prices exact, and so their common divisor.
struct ScaledPrices {
  std::vector<int64_t> nanos;
  Wide least_per_nano = 0;  // no type costs less than this times its nanos

  explicit ScaledPrices(std::span<const double> prices) {
    const Wide most = std::ranges::max(prices);
    if (most == 0) {
      nanos.assign(prices.size(), 1'000'000'000);  // so that fewer bins are better
      return;
    }
    Wide least = most;
    for (const double price : prices) least = price > 0 ? std::min<Wide>(least, price) : least;
    const Wide scale =
        std::pow(Wide{10}, std::min(9 - std::floor(std::log10(least)), 11 - std::floor(std::log10(most))));
    least_per_nano = std::numeric_limits<Wide>::infinity();
    for (const double price : prices) {
      nanos.push_back(std::llround(price * scale));
      if (nanos.back() > 0) least_per_nano = std::min(least_per_nano, price / static_cast<Wide>(nanos.back()));
    }
  }

  // Any packing costs a multiple of the prices' common divisor.
  double Bound(Money scaled) const {
    const int64_t step = std::reduce(nanos.begin(), nanos.end(), int64_t{0}, std::gcd<int64_t, int64_t>);
    const int64_t steps = (scaled.nanos() + step - 1) / step;
    return static_cast<double>(static_cast<Wide>(steps) * step * least_per_nano);
  }
};

// Whole numbers for one dimension. Powers of two scale without error, so that whole sizes stay in proportion.
class Axis {
 public:
  Axis(const VectorProblem& problem, int dimension) : name_(fmt::format("example.com/d{}", dimension)) {
    // Far finer than any tolerance, and yet the sizes of all the pods that Solve takes add up within 63 bits.
    constexpr int kBits = 40;
    for (int item = 0; item < problem.items(); ++item) plenty_ += Wide{2} * problem.SizeOf(item)[dimension];
    Wide most = 0;
    for (int type = 0; type < problem.types(); ++type) most = std::max(most, Useful(problem.LimitOf(type)[dimension]));
    if (most > 0) scale_ = std::ldexp(Wide{1}, kBits - 1 - std::ilogb(most));
  }

  const std::string& name() const { return name_; }
  int64_t Size(double size) const { return static_cast<int64_t>(size * scale_); }
  // A load is within a limit if it rounds to it.
  int64_t Room(double limit) const {
    return static_cast<int64_t>(Useful(limit) * scale_ * (Wide{1} + std::numeric_limits<double>::epsilon()));
  }

 private:
  Wide Useful(double limit) const { return std::min<Wide>(limit, plenty_); }

  std::string name_;
  Wide plenty_ = 0;
  Wide scale_ = 1;
};

// The items as pods, and the types as instance types. Each name ends in its index.
class PodProblem {
 public:
  explicit PodProblem(const VectorProblem& vectors) : vectors_(vectors), prices_(vectors.prices) {
    for (int d = 0; d < vectors.dimensions; ++d) axes_.emplace_back(vectors, d);
  }

  const ScaledPrices& prices() const { return prices_; }

  absl::StatusOr<Problem> Make() {
    const absl::StatusOr<std::shared_ptr<const Catalog>> catalog = Catalog::Create(ListTypes());
    if (!catalog.ok()) return catalog.status();
    Problem problem{.catalog = *catalog, .policy = Policy::Cheapest()};
    problem.pods.reserve(std::min(vectors_.items(), 1024));
    absl::flat_hash_map<std::vector<int64_t>, size_t> set_of;
    std::vector<int64_t> size(axes_.size());
    for (int item = 0; item < vectors_.items(); ++item) {
      for (size_t d = 0; d < axes_.size(); ++d) size[d] = axes_[d].Size(vectors_.SizeOf(item)[d]);
      const auto [found, is_new] = set_of.try_emplace(size, problem.pods.size());
      if (is_new) {
        PodSet& set = problem.pods.emplace_back();
        set.name = "item" + std::to_string(found->second);
        for (size_t d = 0; d < axes_.size(); ++d) set.spec.requests[axes_[d].name()] = Quantity::Millis(size[d]);
        items_.emplace_back();
      }
      ++problem.pods[found->second].replicas;
      items_[found->second].push_back(item);
    }
    return problem;
  }

  static int TypeOf(const PlannedNode& node) { return NumberAfter("bin", node.instance_type); }
  // "default/item7-2"
  int ItemOf(std::string_view pod) const { return items_[NumberAfter("item", pod)][NumberAfter("-", pod)]; }

 private:
  static int NumberAfter(std::string_view mark, std::string_view name) {
    int number = 0;
    std::from_chars(name.data() + name.rfind(mark) + mark.size(), name.data() + name.size(), number);
    return number;
  }

  Inventory ListTypes() const {
    Inventory inventory;
    for (int type = 0; type < vectors_.types(); ++type) {
      InstanceType& bin = inventory.instance_types.emplace_back();
      bin.name = "bin" + std::to_string(type);
      bin.capacity[kPods] = Quantity::Units(vectors_.items());
      for (size_t d = 0; d < axes_.size(); ++d) {
        bin.capacity[axes_[d].name()] = Quantity::Millis(axes_[d].Room(vectors_.LimitOf(type)[d]));
      }
      inventory.offerings.push_back({.instance_type = bin.name,
                                     .region = "here",
                                     .zone = "here-a",
                                     .price_per_hour = Money::Nanos(prices_.nanos[type])});
    }
    return inventory;
  }

  const VectorProblem& vectors_;
  ScaledPrices prices_;
  std::vector<Axis> axes_;
  std::vector<std::vector<int>> items_;  // by pod set
};

// Bins that hold only what truly fits.
class TrueBins {
 public:
  explicit TrueBins(const VectorProblem& problem) : problem_(problem), bin_of_(problem.items(), -1) {}

  int Open(int type) {
    bins_.push_back({type, std::vector<Wide>(problem_.dimensions)});
    return static_cast<int>(bins_.size()) - 1;
  }

  bool TryAdd(int bin, int item) {
    if (!HasRoom(problem_, bins_[bin], item)) return false;
    for (int d = 0; d < problem_.dimensions; ++d) bins_[bin].load[d] += problem_.SizeOf(item)[d];
    bin_of_[item] = bin;
    return true;
  }

  // First fit, among so few bins that it takes little time past a limit.
  void AddTheRest() {
    constexpr int kBinsTried = 256;
    for (int item = 0; item < problem_.items(); ++item) {
      const int count = static_cast<int>(bins_.size());
      for (int bin = std::max(count - kBinsTried, 0); bin < count && bin_of_[item] < 0; ++bin) TryAdd(bin, item);
      if (bin_of_[item] < 0) TryAdd(Open(CheapestTypeFor(problem_, item)), item);
    }
  }

  void WriteTo(VectorPacking& packing) const {
    std::vector<int> numbers(bins_.size(), -1);
    for (const int bin : bin_of_) {
      if (numbers[bin] < 0) {
        numbers[bin] = static_cast<int>(packing.bin_types.size());
        packing.bin_types.push_back(bins_[bin].type);
      }
      packing.assignment.push_back(numbers[bin]);
    }
  }

 private:
  const VectorProblem& problem_;
  std::vector<Bin> bins_;
  std::vector<int> bin_of_;
};

}  // namespace

absl::StatusOr<VectorPacking> PackVectors(const VectorProblem& problem, const SolveOptions& options) {
  for (int item = 0; item < problem.items(); ++item) {
    if (CheapestTypeFor(problem, item) >= 0) continue;
    return absl::InvalidArgumentError(
        fmt::format("sizes[{}]: no bin holds an item of size {}", item, fmt::join(problem.SizeOf(item), ", ")));
  }
  PodProblem translation(problem);
  const absl::StatusOr<Problem> pods = translation.Make();
  if (!pods.ok()) return pods.status();
  const auto start = std::chrono::steady_clock::now();
  const absl::StatusOr<Plan> plan = Solve(*pods, options);
  if (!plan.ok()) return plan.status();
  VectorPacking packing{
      .lower_bound = translation.prices().Bound(plan->lower_bound_per_hour),
      .stopped = plan->status == PlanStatus::kStopped,
      .solve_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};

  TrueBins bins(problem);
  for (const PlannedNode& node : plan->nodes) {
    const int bin = bins.Open(PodProblem::TypeOf(node));
    for (const std::string& pod : node.pods) bins.TryAdd(bin, translation.ItemOf(pod));
  }
  bins.AddTheRest();
  bins.WriteTo(packing);
  return packing;
}

}  // namespace stowage::python
