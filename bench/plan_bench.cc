// Times parsing, compiling and solving. For example: build/release/bin/stowage_bench --benchmark_filter=Solve/fast
#include <benchmark/benchmark.h>

#include <chrono>

#include "bench/workloads.h"
#include "stowage/manifests.h"
#include "stowage/solve.h"

namespace stowage::bench {
namespace {

bool Failed(benchmark::State& state, const absl::Status& status) {
  if (!status.ok()) state.SkipWithError(status.ToString().c_str());
  return !status.ok();
}

int SizeOf(const benchmark::State& state) { return static_cast<int>(state.range(0)); }

void Parse(benchmark::State& state, Syntax syntax) {
  const std::string text = ServiceManifests(SizeOf(state), syntax);
  while (state.KeepRunning()) {
    ManifestReader reader;
    if (Failed(state, reader.AddText("services", text)) || Failed(state, reader.Build().status())) return;
  }
  state.SetBytesProcessed(state.iterations() * std::ssize(text));
}

// From the call until it reports that it has compiled the problem.
void Compile(benchmark::State& state) {
  const absl::StatusOr<Problem> problem = ServiceProblem(SizeOf(state));
  if (Failed(state, problem.status())) return;
  while (state.KeepRunning()) {
    SolveOptions options{.effort = Effort::kFast};
    const auto start = std::chrono::steady_clock::now();
    options.on_progress = [&](const Progress& progress) {
      if (progress.stage != "compile" || options.cancellation.cancelled()) return;
      state.SetIterationTime(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
      options.cancellation.Cancel();
    };
    const absl::Status status = stowage::Solve(*problem, options).status();
    if (options.cancellation.cancelled()) continue;
    Failed(state, status.ok() ? absl::InternalError("no stage was called \"compile\"") : status);
    return;
  }
}

void TimeSolve(benchmark::State& state, absl::StatusOr<Problem> problem, Effort effort, const Policy& policy) {
  if (Failed(state, problem.status())) return;
  problem->policy = policy;
  absl::StatusOr<Plan> plan;
  while (state.KeepRunning()) {
    plan = stowage::Solve(*problem, {.effort = effort});
    if (Failed(state, plan.status())) return;
  }
  int64_t pods = 0;
  for (const PodSet& set : problem->pods) pods += set.PendingCount();
  state.counters["pods"] = static_cast<double>(pods);
  state.counters["placed"] = static_cast<double>(pods - std::ssize(plan->unschedulable));
  state.counters["nodes"] = static_cast<double>(plan->nodes.size());
  state.counters["price"] = plan->price_per_hour.dollars();
  state.counters["bound"] = plan->lower_bound_per_hour.dollars();
}

void Solve(benchmark::State& state, Effort effort, const Policy& policy) {
  TimeSolve(state, ServiceProblem(SizeOf(state)), effort, policy);
}

void Groups(benchmark::State& state, Effort effort) {
  TimeSolve(state, GroupProblem(SizeOf(state)), effort, Policy::Resilient());
}

void Gpus(benchmark::State& state, Effort effort, bool by_claims) {
  TimeSolve(state, GpuProblem(SizeOf(state), by_claims), effort, Policy::Resilient());
}

void TwoThousandPods(benchmark::internal::Benchmark* runs) {
  runs->ArgName("pods")->Arg(2'000)->Unit(benchmark::kMillisecond)->UseRealTime();
}

void TenfoldSteps(benchmark::internal::Benchmark* runs) {
  runs->ArgName("pods")->Arg(1'000)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);
}

void TwoHundredGroups(benchmark::internal::Benchmark* runs) {
  runs->ArgName("groups")->Arg(200)->Unit(benchmark::kMillisecond)->UseRealTime();
}

BENCHMARK_CAPTURE(Parse, json, Syntax::kJson)->Apply(TenfoldSteps);
BENCHMARK_CAPTURE(Parse, yaml, Syntax::kYaml)->Apply(TenfoldSteps);
BENCHMARK(Compile)->Apply(TenfoldSteps)->UseManualTime();
BENCHMARK_CAPTURE(Solve, fast_resilient, Effort::kFast, Policy::Resilient())->Apply(TenfoldSteps)->UseRealTime();
BENCHMARK_CAPTURE(Solve, fast_cheapest, Effort::kFast, Policy::Cheapest())->Apply(TenfoldSteps)->UseRealTime();
BENCHMARK_CAPTURE(Solve, balanced_resilient, Effort::kBalanced, Policy::Resilient())
    ->Apply(TenfoldSteps)
    ->UseRealTime();
BENCHMARK_CAPTURE(Solve, balanced_cheapest, Effort::kBalanced, Policy::Cheapest())->Apply(TenfoldSteps)->UseRealTime();
BENCHMARK_CAPTURE(Groups, fast, Effort::kFast)->Apply(TwoHundredGroups);
BENCHMARK_CAPTURE(Groups, balanced, Effort::kBalanced)->Apply(TwoHundredGroups);
BENCHMARK_CAPTURE(Gpus, fast_resource, Effort::kFast, false)->Apply(TwoThousandPods);
BENCHMARK_CAPTURE(Gpus, fast_claims, Effort::kFast, true)->Apply(TwoThousandPods);
BENCHMARK_CAPTURE(Gpus, balanced_resource, Effort::kBalanced, false)->Apply(TwoThousandPods);
BENCHMARK_CAPTURE(Gpus, balanced_claims, Effort::kBalanced, true)->Apply(TwoThousandPods);

}  // namespace
}  // namespace stowage::bench

BENCHMARK_MAIN();
