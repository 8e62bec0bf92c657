// Runs a scenario, under Stowage's provisioner or a function of Python's.
#include "sim/simulate.h"

#include <set>

#include "bindings/python/native/desk.h"
#include "bindings/python/native/inputs.h"
#include "sim/troubles.h"

namespace stowage::python {
namespace {

// A workload, a pod's name, its arrival and its departure, in milliseconds.
using Arrivals = std::vector<std::tuple<std::string, std::string, int64_t, std::optional<int64_t>>>;

void AddArrivals(const Arrivals& arrivals, Scenario& scenario) {
  if (arrivals.empty()) return;
  // With no event, nothing changes a price or takes a machine, so polling would only cost time.
  if (ProvisionerOptions& options = scenario.provisioner; scenario.events.empty()) {
    options.offerings_interval = options.machines_interval = options.interruptions_interval = absl::Hours(24);
  }
  std::set<std::string_view> workloads;
  for (const auto& [workload, pod, comes, goes] : arrivals) {
    workloads.insert(workload);
    scenario.events.push_back({.at = absl::Milliseconds(comes),
                               .kind = ScenarioEvent::Kind::kArrive,
                               .workload = workload,
                               .duration = goes ? absl::Milliseconds(*goes - comes) : absl::InfiniteDuration(),
                               .pod = pod});
  }
  for (PodSet& set : scenario.problem.pods) {
    if (workloads.contains(set.namespace_name + '/' + set.name)) set.replicas = 0;
  }
}

// Stowage is refereed as any other policy is.
SimulationReport RunOwnPolicy(Scenario scenario, std::vector<std::string>& warnings) {
  SimulationOptions options;
  ProvisionerOptions& provisioner = scenario.provisioner;
  provisioner.solve.cancellation = provisioner.consolidate.solve.cancellation = options.cancellation;
  sim::Troubles troubles;
  options.observe = [&](const Snapshot& /*snapshot*/, const Actions& actions, FakeProvider& /*cloud*/) {
    troubles.Note(actions);
    if (!troubles.failure.ok()) options.cancellation.Cancel();
  };
  absl::StatusOr<SimulationReport> report;
  RunInterruptibly(options.cancellation, [&] { report = sim::RunScenario(std::move(scenario), options); });
  ThrowIfError(troubles.failure);
  if (report.ok() && report->unserved_pods > 0)
    warnings.insert(warnings.end(), troubles.waits.begin(), troubles.waits.end());
  return ValueOf(std::move(report));
}

// On the caller's thread, so that Ctrl-C reaches a policy that never returns, and a debugger can stop in it.
SimulationReport RunPythonPolicy(Scenario scenario, const py::object& decide) {
  const SimulationOptions options;
  CallbackGuard guard(options.cancellation);
  const auto handle = std::make_shared<DeskHandle>();
  const auto ask = [&](sim::Desk& desk) { guard.Call([&] { handle->Lend(desk, [&] { decide(handle); }); }); };
  const auto make = [&](const sim::Referee& referee) {
    ++handle->restarts;
    return std::make_unique<sim::Desk>(referee, ask);
  };
  absl::StatusOr<SimulationReport> report;
  PyThreadState* const state = PyEval_SaveThread();
  try {
    report = sim::RunScenario(std::move(scenario), options, make);
  } catch (const std::exception& error) {
    report = absl::InternalError(error.what());
  }
  PyEval_RestoreThread(state);
  guard.Rethrow();
  return ValueOf(std::move(report));
}

std::optional<double> SecondsOrNone(absl::Duration time) {
  return time == absl::InfiniteDuration() ? std::nullopt : std::optional(absl::ToDoubleSeconds(time));
}

py::object StrOrNone(const std::string& text) {
  return text.empty() ? py::object(py::none()) : py::object(ToStr(text));
}

// The rows are in the order of the fields in simulation_results.py.
py::tuple RowOf(const SimulationSample& each) {
  return py::make_tuple(SecondsOrNone(each.at), each.machines, each.running_pods, each.pending_pods,
                        each.price_per_hour.dollars(), each.cost.dollars(), each.launches, each.evictions,
                        each.lost_pods);
}

py::tuple RowOf(const PodRecord& each) {
  return py::make_tuple(ToStr(each.name), ToStr(each.workload), SecondsOrNone(each.created), SecondsOrNone(each.bound),
                        SecondsOrNone(each.ended), SecondsOrNone(each.pending), SecondsOrNone(each.running),
                        StrOrNone(each.node), StrOrNone(each.instance_type), each.evictions, each.losses,
                        each.unserved);
}

py::tuple RowOf(const NodeRecord& each) {
  return py::make_tuple(ToStr(each.name), ToStr(each.pool), ToStr(each.offering_id), ToStr(each.instance_type),
                        ToStr(each.zone), ToStr(each.capacity_type), SecondsOrNone(each.launched),
                        SecondsOrNone(each.ready), SecondsOrNone(each.ended), each.price_per_hour.dollars(),
                        each.cost.dollars(), each.pods, each.evictions, each.lost_pods);
}

py::tuple RowOf(const RefusedAction& each) {
  return py::make_tuple(ToStr(each.action), ToStr(each.subject), ToStr(each.reason), ToStr(each.message),
                        SecondsOrNone(each.at), each.count);
}

template <typename Records>
py::list RowsOf(const Records& records) {
  py::list rows;
  for (const auto& each : records) rows.append(RowOf(each));
  return rows;
}

py::tuple RunSimulation(const Reading& reading, const std::string& name, std::string text, const Arrivals& arrivals,
                        Effort effort, const py::object& decide) {
  Scenario scenario = ValueOf(ParseScenario(name, std::move(text), reading.problem));
  scenario.provisioner.solve.effort = scenario.provisioner.consolidate.solve.effort = effort;
  AddArrivals(arrivals, scenario);
  std::vector<std::string> warnings;
  if (!scenario.problem.nodes.empty())
    warnings.emplace_back("a simulation starts with no nodes, so the input's are left out");
  const SimulationReport report =
      decide.is_none() ? RunOwnPolicy(std::move(scenario), warnings) : RunPythonPolicy(std::move(scenario), decide);
  const py::tuple waits = py::make_tuple(SecondsOrNone(report.pending_median), SecondsOrNone(report.pending_p99),
                                         SecondsOrNone(report.pending_max));
  return py::make_tuple(RowsOf(report.samples), RowsOf(report.pod_records), RowsOf(report.node_records),
                        RowsOf(report.refusals), waits, ToStrs(warnings));
}

}  // namespace

void BindSimulation(py::module_& module) {
  BindDesk(module);
  module.def("simulate", RunSimulation);
}

}  // namespace stowage::python
