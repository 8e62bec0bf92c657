// Solves vector bin packing instances through the public API, with a bin as the one instance type on offer.
//
//   vector_packing fast|balanced|thorough FILE.vbp...
//
// A file holds the number of dimensions, a bin's size in each, and the number of lines that follow; each of those has
// an item's sizes and how many there are of it.
#include <fmt/format.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <map>

#include "stowage/catalog.h"
#include "stowage/solve.h"

namespace stowage {
namespace {

constexpr Money kBinPrice = Money::Nanos(1'000'000'000);

// A negative size fails the stream, as a word does.
int ReadCount(std::istream& in) {
  int count = 0;
  if (in >> count && count < 0) in.setstate(std::ios::failbit);
  return count;
}

Resources ReadSizes(std::istream& in, int dimensions) {
  Resources sizes;
  for (int i = 0; i < dimensions && in; ++i) sizes[fmt::format("example.com/d{}", i)] = Quantity::Units(ReadCount(in));
  return sizes;
}

absl::StatusOr<Problem> ReadInstance(const std::filesystem::path& path) {
  std::ifstream in(path);
  const int dimensions = ReadCount(in);
  InstanceType bin{.name = "bin", .capacity = ReadSizes(in, dimensions)};
  Problem problem{.policy = Policy::Cheapest()};
  for (int i = 0, lines = ReadCount(in); i < lines && in; ++i) {
    PodSet& item = problem.pods.emplace_back(PodSet{.name = fmt::format("item{}", i)});
    item.spec.requests = ReadSizes(in, dimensions);
    item.replicas = ReadCount(in);
    bin.capacity[kPods] += Quantity::Units(item.replicas);
  }
  if (!in) return absl::InvalidArgumentError("cannot read it as a .vbp file");
  const absl::StatusOr<std::shared_ptr<const Catalog>> catalog = Catalog::Create(
      {.instance_types = {bin},
       .offerings = {{.instance_type = "bin", .region = "here", .zone = "here-a", .price_per_hour = kBinPrice}}});
  if (!catalog.ok()) return catalog.status();
  problem.catalog = *catalog;
  return problem;
}

absl::StatusOr<Plan> Pack(const std::filesystem::path& path, Effort effort) {
  const absl::StatusOr<Problem> problem = ReadInstance(path);
  if (!problem.ok()) return problem.status();
  absl::StatusOr<Plan> plan = Solve(*problem, {.effort = effort});
  if (!plan.ok() || plan->unschedulable.empty()) return plan;
  return absl::FailedPreconditionError("an item was left out: " + plan->unschedulable.front().message);
}

int PackAll(const std::vector<std::string>& arguments) {
  const std::map<std::string, Effort> efforts = {
      {"fast", Effort::kFast}, {"balanced", Effort::kBalanced}, {"thorough", Effort::kThorough}};
  if (arguments.size() < 3 || !efforts.contains(arguments[1])) {
    fmt::print(stderr, "usage: vector_packing fast|balanced|thorough FILE.vbp...\n");
    return 2;
  }
  size_t total_bins = 0;
  Money total_bound;
  double total_seconds = 0;
  const auto print_row = [](const std::string& name, size_t bins, Money bound, double seconds) {
    fmt::print("{:<36}{:>6}{:>10.2f}{:>10.2f}\n", name, bins, bound.dollars(), seconds);
    std::fflush(stdout);
  };
  fmt::print("{:<36}{:>6}{:>10}{:>10}\n", "file", "bins", "bound", "seconds");
  for (size_t i = 2; i < arguments.size(); ++i) {
    const std::filesystem::path path = arguments[i];
    const auto start = std::chrono::steady_clock::now();
    const absl::StatusOr<Plan> plan = Pack(path, efforts.at(arguments[1]));
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (!plan.ok()) {
      fmt::print(stderr, "{}: {}\n", path.string(), plan.status().ToString());
      return 1;
    }
    print_row(path.filename().string(), plan->nodes.size(), plan->lower_bound_per_hour, seconds);
    total_bins += plan->nodes.size();
    total_bound += plan->lower_bound_per_hour;
    total_seconds += seconds;
  }
  print_row("total", total_bins, total_bound, total_seconds);
  return 0;
}

}  // namespace
}  // namespace stowage

int main(int argc, char** argv) { return stowage::PackAll({argv, argv + argc}); }
