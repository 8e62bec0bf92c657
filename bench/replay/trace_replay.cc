// Replays Alibaba's 2025 GPU trace (disaggregated_DLRM_trace.csv of github.com/alibaba/clusterdata) under Stowage's
// provisioner and under a model of first-fit with one-replacement consolidation.
//
//   trace_replay TRACE.csv CATALOG_DIR|built-in DAYS ONE_APP_IN [FIRST_APP [MIN_SAVING_PERCENT]]
//
// It takes the first DAYS days of every ONE_APP_IN-th app, in the order in which the file first names them. An instance
// asks for its CPU, memory and GPUs, and keeps its app's cap per node; disk and RDMA are left out.
#include <fstream>
#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "bench/replay/first_fit_policy.h"
#include "fmt/format.h"
#include "stowage/catalog.h"
#include "stowage/catalog_provider.h"

namespace stowage::bench {
namespace {

struct Sampling {
  int days = 0;
  int one_app_in = 1;
  int first_app = 0;
};

NodePool TracePool(const std::string& name, std::vector<std::string> categories) {
  return {.name = name,
          .requirements = {{kZoneLabel, Operator::kIn, {"us-east-1a", "us-east-1b", "us-east-1c"}},
                           {kArchLabel, Operator::kIn, {"amd64"}},
                           {kCapacityTypeLabel, Operator::kIn, {kOnDemand}},
                           {"karpenter.k8s.aws/instance-category", Operator::kIn, std::move(categories)},
                           {"karpenter.k8s.aws/instance-generation", Operator::kGt, {"2"}}}};
}

// Both policies get the same cloud, pools, budgets, batching and interval of consolidation.
absl::StatusOr<Scenario> EmptyScenario(const std::string& catalog_folder, int days) {
  absl::StatusOr<Inventory> inventory =
      catalog_folder == "built-in" ? BuiltInInventory("aws") : ReadCatalogFolder(catalog_folder);
  if (!inventory.ok()) return inventory.status();
  Scenario scenario{.duration = absl::Hours(24) * days, .sample_interval = absl::Hours(24)};
  scenario.steering.reset();
  Problem& problem = scenario.problem;
  problem.pools = {TracePool("general", {"c", "m", "r"}), TracePool("gpu", {"g", "p"})};
  problem.pools[1].taints = {{.key = kNvidiaGpu}};
  std::erase_if(inventory->offerings,
                [](const Offering& each) { return each.region != "us-east-1" || each.capacity_type != kOnDemand; });
  absl::StatusOr<std::shared_ptr<const Catalog>> catalog = Catalog::Create(*std::move(inventory));
  if (!catalog.ok()) return catalog.status();
  problem.catalog = *catalog;
  problem.daemon_sets = {{.name = "agents",
                          .spec = {.requests = {{kCpu, Quantity::Millis(250)}, {kMemory, Quantity::Mebibytes(384)}},
                                   .tolerations = {Toleration()}}}};
  ProvisionerOptions& options = scenario.provisioner;
  options.solve = ProvisionerOptions().solve;  // buys at the provisioner's own effort, not the simulator's lower one
  options.consolidation_interval = absl::Minutes(10);
  // Nothing here changes a price or takes a machine, so polling would only cost time.
  options.offerings_interval = options.machines_interval = options.interruptions_interval = absl::Hours(24);
  return scenario;
}

PodSpec InstanceSpec(const std::string& app, double cpu, double gibibytes, double gpus, double cap) {
  PodSpec spec{.labels = {{"app", app}},
               .requests = {{kCpu, Quantity::Millis(static_cast<int64_t>(cpu * 1000))},
                            {kMemory, Quantity::Mebibytes(static_cast<int64_t>(gibibytes * 1024))}}};
  if (gpus > 0) {
    spec.requests[kNvidiaGpu] = Quantity::Units(static_cast<int64_t>(gpus));
    spec.tolerations = {{.key = kNvidiaGpu}};
  }
  if (cap > 0) spec.spreads = {{kHostnameLabel, Requirements{{"app", Operator::kIn, {app}}}, static_cast<int>(cap)}};
  return spec;
}

absl::Status AddTrace(const std::string& path, const Sampling& sampling, Scenario& scenario) {
  std::ifstream in(path);
  std::string line;
  if (!std::getline(in, line)) return absl::InvalidArgumentError(path + ": cannot be read");
  const auto split = [&]() -> std::vector<std::string> {
    return absl::StrSplit(absl::StripTrailingAsciiWhitespace(line), ',');
  };
  const std::vector<std::string> headings = split();
  std::map<std::string, int> apps;
  std::vector<PodSet>& sets = scenario.problem.pods;
  for (int number = 2; std::getline(in, line); ++number) {
    const std::vector<std::string> cells = split();
    std::string fault;
    const auto text = [&](const std::string& heading) {
      const auto column = static_cast<size_t>(std::find(headings.begin(), headings.end(), heading) - headings.begin());
      if (column >= std::min(headings.size(), cells.size())) fault = heading;
      return fault.empty() ? cells[column] : "";
    };
    const auto read = [&](const std::string& heading, double value = 0) {
      if (!text(heading).empty() && !(absl::SimpleAtod(text(heading), &value) && value >= -1 && value <= 1e9))
        fault = heading;
      return value;
    };
    const std::string app = text("app_name");
    const PodSpec spec = InstanceSpec(app, read("cpu_request"), read("memory_request"), read("gpu_request"),
                                      read("max_instance_per_node"));
    const absl::Duration comes = absl::Seconds(read("creation_time"));
    const absl::Duration goes = absl::Seconds(read("deletion_time", 1e9));
    if (!fault.empty())
      return absl::InvalidArgumentError(fmt::format("{}:{}: {} is missing or bad", path, number, fault));
    const int app_number = apps.try_emplace(app, apps.size()).first->second;
    if (app_number % sampling.one_app_in != sampling.first_app || comes >= scenario.duration || goes <= comes) continue;
    auto set = std::find_if(sets.begin(), sets.end(), [&](const PodSet& each) { return each.spec == spec; });
    if (set == sets.end()) set = sets.insert(set, {.name = fmt::format("shape{}", sets.size()), .spec = spec});
    scenario.events.push_back({.at = comes,
                               .kind = ScenarioEvent::Kind::kArrive,
                               .workload = "default/" + set->name,
                               .count = 1,
                               .duration = goes - comes});
  }
  return absl::OkStatus();
}

absl::Status Replay(std::string_view name, const Scenario& scenario, SimulationOptions options) {
  absl::Status failure;
  options.observe = [&](const Snapshot& /*snapshot*/, const Actions& actions, FakeProvider& /*cloud*/) {
    for (const Event& event : actions.events) {
      if (event.reason.ends_with("_FAILED")) failure.Update(absl::InternalError(event.message));
    }
  };
  const absl::StatusOr<SimulationReport> report = Simulate(scenario, options);
  if (!report.ok()) return report.status();
  const SimulationSample& end = report->samples.back();
  fmt::print("{:<18}{:>14.2f}{:>10.0f}{:>8.0f}{:>11}{:>10}{:>8}{:>9}\n", name, end.cost.dollars(),
             absl::ToDoubleSeconds(report->pending_median), absl::ToDoubleSeconds(report->pending_p99), end.evictions,
             end.launches, report->pods, end.pending_pods);
  for (const RefusedAction& each : report->refusals) {
    failure.Update(absl::InternalError(fmt::format("{} {} was refused: {}", each.action, each.subject, each.message)));
  }
  return failure;
}

absl::Status Run(const std::vector<std::string>& arguments) {
  Sampling sampling;
  int min_saving_percent = ConsolidateOptions().min_saving_percent;
  int* const numbers[] = {&sampling.days, &sampling.one_app_in, &sampling.first_app, &min_saving_percent};
  bool usable = arguments.size() >= 4 && arguments.size() <= 6;
  for (size_t i = 2; usable && i < arguments.size(); ++i) {
    usable = absl::SimpleAtoi(arguments[i], numbers[i - 2]) && *numbers[i - 2] >= 0;
  }
  if (!usable || sampling.first_app >= sampling.one_app_in) {
    return absl::InvalidArgumentError(
        "usage: trace_replay TRACE.csv CATALOG_DIR|built-in DAYS ONE_APP_IN [FIRST_APP [MIN_SAVING_PERCENT]]");
  }
  absl::StatusOr<Scenario> scenario = EmptyScenario(arguments[1], sampling.days);
  if (!scenario.ok()) return scenario.status();
  scenario->provisioner.consolidate.min_saving_percent = min_saving_percent;
  if (absl::Status status = AddTrace(arguments[0], sampling, *scenario); !status.ok()) return status;
  fmt::print("{:<18}{:>14}{:>10}{:>8}{:>11}{:>10}{:>8}{:>9}\n", "policy", "cost ($)", "median s", "p99 s", "evictions",
             "launches", "pods", "pending");
  absl::Status status =
      Replay("first-fit (model)", *scenario, {.make_policy = [&] { return MakeFirstFitPolicy(*scenario); }});
  status.Update(Replay("stowage", *scenario, {}));
  return status;
}

}  // namespace
}  // namespace stowage::bench

int main(int argc, char** argv) {
  const absl::Status status = stowage::bench::Run({argv + 1, argv + argc});
  if (!status.ok()) fmt::print(stderr, "error: {}\n", std::string(status.message()));
  return status.ok() ? 0 : 1;
}
