#include "bindings/python/native/planning.h"

#include <optional>

#include "cli/caveats.h"
#include "cli/consolidation_output.h"
#include "cli/plan_io.h"
#include "cli/report/report.h"
#include "core/problem/reasons.h"

namespace stowage::python {
namespace {

Result PlanFor(const std::shared_ptr<Reading>& reading, const SolveRequest& request, bool policy_costs) {
  Result result{reading};
  request.Run([&](SolveOptions options) {
    options.price_policy = policy_costs;
    result.all.plan = ValueOf(Solve(reading->problem, options));
    cli::AddCatalogNotes(reading->problem, result.all.plan);
  });
  return result;
}

Result ConsolidationFor(const std::shared_ptr<Reading>& reading, const SolveRequest& request, bool ignore_budgets,
                        std::optional<double> eviction_charge, std::optional<int> min_saving_percent) {
  ConsolidateOptions all{.ignore_budgets = ignore_budgets};
  if (eviction_charge) all.eviction_charge = Money::Nanos(*eviction_charge * 1e9);
  if (min_saving_percent) all.min_saving_percent = *min_saving_percent;
  Result result{.reading = reading, .consolidates = true};
  request.Run([&](const SolveOptions& options) {
    all.solve = options;
    result.all = ValueOf(Consolidate(reading->problem, all));
    cli::AddCatalogNotes(reading->problem, result.all.plan);
  });
  return result;
}

Result VerdictOn(const std::shared_ptr<Reading>& reading, const std::string& name, std::string text) {
  Result result{reading};
  RunInterruptibly({}, [&] {
    result.all.plan = ValueOf(cli::ReadPlan(name, std::move(text)));
    result.violations = ViolationsOf(reading->problem, result.all.plan);
  });
  return result;
}

std::string JsonOf(const Result& result) {
  cli::DocumentWriter writer(cli::Format::kJson);
  writer.BeginObject();
  if (result.consolidates) {
    cli::WriteConsolidationFields(result.all, writer);
  } else {
    cli::WritePlanFields(result.all.plan, writer);
  }
  writer.End();
  return writer.text();
}

std::string TableOf(const Result& result) {
  return result.consolidates ? cli::ConsolidationTable(result.all, /*wide=*/false)
                             : cli::PlanTable(result.all.plan, /*wide=*/false);
}

std::string HtmlOf(const Result& result) {
  const Problem& problem = result.reading->problem;
  if (!result.violations.empty()) return cli::ViolationsPage(result.violations);
  return result.consolidates ? cli::ConsolidationPage(problem, result.all) : cli::PlanPage(problem, result.all.plan);
}

template <std::string (*kWrite)(const Result&)>
py::str Written(const Result& result) {
  std::string text;
  RunInterruptibly({}, [&] { text = kWrite(result); });
  return ToStr(text);
}

py::list ListViolations(const Result& result) {
  py::list rows;
  for (const Violation& each : result.violations) rows.append(py::make_tuple(ToStr(each.rule), ToStr(each.message)));
  return rows;
}

}  // namespace

std::vector<Violation> ViolationsOf(const Problem& problem, const Plan& plan) {
  std::vector<Violation> violations = Verify(problem, plan);
  for (const Violation& each : violations) {
    if (each.rule == reason::kInvalidProblem) throw StatusError(absl::InvalidArgumentError(each.message));
  }
  return violations;
}

void BindPlanning(py::module_& module) {
  py::class_<Result>(module, "Result")
      .def("json", Written<JsonOf>)
      .def("table", Written<TableOf>)
      .def("html", Written<HtmlOf>)
      .def("price_per_hour", [](const Result& self) { return self.all.plan.price_per_hour.dollars(); })
      .def("violations", ListViolations);
  module.def("plan", PlanFor);
  module.def("consolidate", ConsolidationFor);
  module.def("verify", VerdictOn);
}

}  // namespace stowage::python
