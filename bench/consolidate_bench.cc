// Times consolidation, and the explaining of refusals. For example: stowage_bench --benchmark_filter=Consolidate
#include <benchmark/benchmark.h>

#include <random>

#include "bench/workloads.h"
#include "core/explain/refusals/refusals.h"
#include "stowage/consolidate.h"

namespace stowage::bench {
namespace {

// The cluster that is planned for the pods, once it has lost two in five of them.
absl::StatusOr<Problem> Shrunk(absl::StatusOr<Problem> problem) {
  if (!problem.ok()) return problem;
  const absl::StatusOr<Plan> plan = Solve(*problem, {.effort = Effort::kFast});
  if (!plan.ok()) return plan.status();
  problem = ApplyPlan(*std::move(problem), *plan);
  if (!problem.ok()) return problem;
  std::mt19937_64 dice(1);
  for (PodSet& set : problem->pods) {
    if (set.role != PodRole::kDaemon) std::erase_if(set.pods, [&](const Pod&) { return dice() % 5 < 2; });
  }
  return problem;
}

void TimeConsolidation(benchmark::State& state, const absl::StatusOr<Problem>& problem,
                       const ConsolidateOptions& options) {
  if (!problem.ok()) return state.SkipWithError(problem.status().ToString().c_str());
  absl::StatusOr<Consolidation> result;
  while (state.KeepRunning()) {
    result = Consolidate(*problem, options);
    if (!result.ok()) return state.SkipWithError(result.status().ToString().c_str());
  }
  size_t pods = 0;
  for (const PodSet& set : problem->pods) pods += set.role == PodRole::kDaemon ? 0 : set.pods.size();
  size_t evictions = 0;
  for (const Step& step : result->steps) {
    for (const std::vector<std::string>& wave : step.waves) evictions += wave.size();
  }
  state.counters["nodes"] = static_cast<double>(problem->nodes.size());
  state.counters["pods"] = static_cast<double>(pods);
  state.counters["evictions"] = static_cast<double>(evictions);
  state.counters["removed"] = static_cast<double>(result->plan.remove_nodes.size());
  state.counters["launched"] = static_cast<double>(result->plan.nodes.size());
  state.counters["before"] = result->plan.cluster_price_before.dollars();
  state.counters["after"] = result->plan.cluster_price_after.dollars();
}

void ConsolidateCluster(benchmark::State& state, Effort effort) {
  constexpr int kPodsPlannedPerNode = 50;
  absl::StatusOr<Problem> problem = ServiceProblem(static_cast<int>(state.range(0)) * kPodsPlannedPerNode);
  if (problem.ok())
    problem->policy.max_pods_per_node = kPodsPlannedPerNode + static_cast<int>(problem->daemon_sets.size());
  TimeConsolidation(state, Shrunk(std::move(problem)), {.solve = {.effort = effort}, .ignore_budgets = true});
}

// About 1,000 nodes, whose pods nearly all have a spread and an anti-affinity. The argument is the pool's budget.
void ConsolidateCharts(benchmark::State& state, const char* capacity_type) {
  constexpr int kDeployments = 9'200;
  absl::StatusOr<Problem> problem = Shrunk(ChartProblem(kDeployments, capacity_type));
  if (problem.ok()) problem->pools.front().disruption.budgets = {{{static_cast<int>(state.range(0)), true}}};
  TimeConsolidation(state, problem, {});
}

// Sets of ten pods that all differ: too large, with a misspelt selector, with an unknown resource, or over a limit.
void Refuse(benchmark::State& state) {
  absl::StatusOr<Problem> problem = ServiceProblem(10);
  if (!problem.ok()) return state.SkipWithError(problem.status().ToString().c_str());
  problem->pods.clear();
  problem->pools.front().limits[kCpu] = Quantity();
  Plan plan;
  for (int at = 0; at < state.range(0); ++at) {
    PodSet& set = problem->pods.emplace_back(PodSet{.name = "set" + std::to_string(at), .replicas = 10});
    set.spec.requests[kCpu] = Quantity::Millis(at + (at % 4 == 0 ? 9'000'000 : 100));
    if (at % 4 == 1) set.spec.node_selector["kubernetes.io/arc"] = set.name;
    if (at % 4 == 2) set.spec.requests["example.com/fuse"] = Quantity::Units(1);
    set.ForEachPending([&](std::string pod) { plan.unschedulable.push_back({std::move(pod), "NOT_FOUND"}); });
  }
  const core::Cluster cluster(*problem);
  while (state.KeepRunning()) explain::ExplainRefusals(cluster, plan);
  state.counters["offerings"] = static_cast<double>(problem->catalog->inventory().offerings.size());
}

void ClusterSizes(benchmark::internal::Benchmark* runs) {
  runs->ArgName("nodes")->Arg(50)->Arg(500)->Arg(5'000)->Unit(benchmark::kMillisecond)->UseRealTime();
}

void Budgets(benchmark::internal::Benchmark* runs) {
  runs->ArgName("budget_percent")->Arg(10)->Arg(100)->Unit(benchmark::kMillisecond)->MeasureProcessCPUTime();
}

BENCHMARK_CAPTURE(ConsolidateCharts, on_demand, kOnDemand)->Apply(Budgets);
BENCHMARK_CAPTURE(ConsolidateCharts, spot, kSpot)->Apply(Budgets);
BENCHMARK_CAPTURE(ConsolidateCluster, fast, Effort::kFast)->Apply(ClusterSizes);
BENCHMARK_CAPTURE(ConsolidateCluster, balanced, Effort::kBalanced)->Apply(ClusterSizes);
BENCHMARK(Refuse)->ArgName("sets")->Arg(1)->Arg(2'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace stowage::bench
