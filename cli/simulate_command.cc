#include <algorithm>
#include <map>
#include <ostream>

#include "cli/files.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/report/report.h"
#include "cli/solving.h"
#include "cli/table.h"
#include "cli/text.h"
#include "core/problem/reasons.h"
#include "fmt/format.h"
#include "stowage/catalog.h"
#include "stowage/simulator.h"
#include "support/text/escape.h"
#include "support/text/words.h"

namespace stowage::cli {
namespace {

constexpr size_t kMostSampleRows = 24;

void PrintSimulationTable(const SimulationReport& report, bool every_row, std::ostream& out) {
  std::vector<Column> columns = {{"TIME"}};
  for (const char* heading :
       {"MACHINES", "RUNNING", "PENDING", "PRICE/HOUR", "COST", "LAUNCHES", "EVICTIONS", "LOST"}) {
    columns.push_back({heading, Align::kRight});
  }
  Table table(columns);
  const size_t last = report.samples.size() - 1;
  const size_t stride = every_row ? 1 : std::max<size_t>((last + kMostSampleRows - 1) / kMostSampleRows, 1);
  for (size_t i = 0; i <= last; ++i) {
    if (i % stride != 0 && i != last) continue;
    const SimulationSample& row = report.samples[i];
    table.AddRow({WholeSeconds(row.at), text::Thousands(row.machines), text::Thousands(row.running_pods),
                  text::Thousands(row.pending_pods), Dollars(row.price_per_hour), Dollars(row.cost, 2),
                  text::Thousands(row.launches), text::Thousands(row.evictions), text::Thousands(row.lost_pods)});
  }
  const SimulationSample& end = report.samples.back();
  out << table.ToString() << fmt::format("\nCost:       {} over {}\n", Dollars(end.cost, 2), WholeSeconds(end.at))
      << fmt::format("Pending:    median {}, 99th percentile {}, longest {}, over {}\n",
                     WholeSeconds(report.pending_median), WholeSeconds(report.pending_p99),
                     WholeSeconds(report.pending_max), text::Counted(report.pods, "pod"))
      << fmt::format("Evictions:  {}, and {} lost with machines that the cloud took\n", text::Thousands(end.evictions),
                     text::Counted(end.lost_pods, "pod"))
      << fmt::format("Launches:   {}\n", text::Thousands(end.launches));
  if (report.unserved_pods == 0) return;
  out << fmt::format("Unserved:   {} left while pending, or still pending\n",
                     text::Counted(report.unserved_pods, "pod"));
}

void PrintSimulationCsv(const SimulationReport& report, std::ostream& out) {
  out << "seconds,machines,running_pods,pending_pods,price_per_hour,cost,launches,evictions,lost_pods\n";
  for (const SimulationSample& row : report.samples) {
    out << fmt::format("{},{},{},{},{},{},{},{},{}\n", absl::ToDoubleSeconds(row.at), row.machines, row.running_pods,
                       row.pending_pods, row.price_per_hour.ToString(), row.cost.ToString(), row.launches,
                       row.evictions, row.lost_pods);
  }
}

void WriteTotals(const SimulationSample& sample, DocumentWriter& writer) {
  writer.Key("seconds").Number(absl::ToDoubleSeconds(sample.at));
  writer.Key("cost").Price(sample.cost);
  writer.Key("launches").Integer(sample.launches);
  writer.Key("evictions").Integer(sample.evictions);
  writer.Key("lostPods").Integer(sample.lost_pods);
}

void WriteSimulationFields(const SimulationReport& report, DocumentWriter& writer) {
  writer.Key("formatVersion").Integer(1);
  WriteTotals(report.samples.back(), writer);
  writer.Key("pods").Integer(report.pods);
  writer.Key("unservedPods").Integer(report.unserved_pods);
  writer.Key("pendingSeconds").BeginObject();
  writer.Key("median").Number(absl::ToDoubleSeconds(report.pending_median));
  writer.Key("p99").Number(absl::ToDoubleSeconds(report.pending_p99));
  writer.Key("max").Number(absl::ToDoubleSeconds(report.pending_max));
  writer.Key("total").Number(absl::ToDoubleSeconds(report.pending_total));
  writer.End();
  writer.Key("samples").Objects(report.samples, [&](const SimulationSample& sample) {
    WriteTotals(sample, writer);
    writer.Key("machines").Integer(sample.machines);
    writer.Key("runningPods").Integer(sample.running_pods);
    writer.Key("pendingPods").Integer(sample.pending_pods);
    writer.Key("pricePerHour").Price(sample.price_per_hour);
    writer.Key("bootingPricePerHour").Price(sample.booting_price_per_hour);
  });
}

class SimulateCommand final : public Command {
 public:
  Usage Describe() override {
    return {"simulate", "Run the provisioner through a scenario on a fake cloud, in virtual time",
            Join({input_.Describe(),
                  {Required(TextFlag("--scenario", "FILE", "What happens and when: a file or -", scenario_path_)),
                   EffortFlag("How much work each solve does (default: fast)", effort_),
                   IntegerFlag("--seed", "Stands in for the scenario's seed", 0, std::numeric_limits<int64_t>::max(),
                               [this](int64_t seed) { seed_ = seed; }),
                   ChoiceFlag<std::optional<Steering>>("--steering", "Stands in for the scenario's steering",
                                                       {{"reserve", Steering::kReserve},
                                                        {"nominate", Steering::kNominate},
                                                        {"bind", Steering::kBind},
                                                        {"none", Steering::kNone},
                                                        {"exact", std::nullopt}},
                                                       steering_),
                   SwitchFlag("--events", "Print all that the provisioner does to standard error", all_events_),
                   SwitchFlag("--bindings", "Print where and when each pod is bound to standard error", bindings_),
                   OutputFlag(format_, {Format::kCsv, Format::kHtml})}})};
  }

  absl::StatusOr<ExitCode> Run(const Console& console) override {
    const absl::StatusOr<Scenario> scenario = Load(console);
    if (!scenario.ok()) return scenario.status();
    // These are the events that say why pods wait for good, or that the run means nothing.
    std::map<std::string, int> warned = {
        {reason::kUnschedulable, 0}, {"LAUNCHES_STOPPED", 0}, {"SOLVE_FAILED", 0}, {"CONSOLIDATION_FAILED", 0}};
    SimulationPage page(*scenario);
    const auto observe = [&](const Snapshot& snapshot, const Actions& actions, FakeProvider& cloud) {
      if (format_ == Format::kHtml) page.Observe(snapshot, actions, cloud);
      for (const Event& event : actions.events) {
        const std::string at = WholeSeconds(snapshot.problem.now - scenario->problem.now);
        const std::string text =
            (event.reason == reason::kUnschedulable ? text::SomeOf(event.pods, 1) + ": " : "") + event.message;
        const auto count = warned.find(event.reason);
        const bool among_first = count != warned.end() && ++count->second <= 3;
        if (all_events_) {
          console.err << fmt::format("{:>10}  {}  {}\n", at, event.reason, text::Printable(text));
        } else if (among_first) {
          console.Warn(fmt::format("at {}: {}", at, text));
        }
      }
    };
    SimulationOptions options{.observe = observe};
    if (bindings_) {
      options.observe_binding = [&](const Placement& binding, absl::Time created, absl::Time now) {
        console.err << fmt::format("{:>10}  BOUND  {} to {} after {:.1f}s\n", WholeSeconds(now - scenario->problem.now),
                                   text::Printable(binding.pod), text::Printable(binding.node),
                                   absl::ToDoubleSeconds(now - created));
      };
    }
    const absl::StatusOr<SimulationReport> report = Simulate(*scenario, options);
    if (!report.ok()) return report.status();
    if (IsDocument(format_)) {
      PrintDocument(format_, console.out, [&](DocumentWriter& writer) { WriteSimulationFields(*report, writer); });
    } else if (format_ == Format::kHtml) {
      console.out << page.ToString(*report);
    } else if (format_ == Format::kCsv) {
      PrintSimulationCsv(*report, console.out);
    } else {
      PrintSimulationTable(*report, format_ == Format::kWide, console.out);
    }
    if (warned["SOLVE_FAILED"] + warned["CONSOLIDATION_FAILED"] > 0) return ExitCode::kFailed;
    return report->samples.back().pending_pods > 0 ? ExitCode::kUnschedulable : ExitCode::kDone;
  }

 private:
  absl::StatusOr<Scenario> Load(const Console& console) const {
    if (scenario_path_ == "-" && input_.reads_standard_input()) {
      return absl::InvalidArgumentError("standard input can serve -f or --scenario, but not both");
    }
    absl::StatusOr<std::string> text = ReadFile(scenario_path_, console);
    if (!text.ok()) return text.status();
    absl::StatusOr<Input> input = LoadInput(input_, console);
    if (!input.ok()) return input.status();
    for (const std::string& note : input->problem.catalog->inventory().notes) console.Warn(note);
    if (!input->problem.nodes.empty()) console.Warn("a simulation starts with no nodes, so the input's are left out");
    absl::StatusOr<Scenario> scenario =
        ParseScenario(DisplayName(scenario_path_), *std::move(text), std::move(input->problem));
    if (!scenario.ok()) return scenario;
    scenario->cloud.seed = seed_.value_or(scenario->cloud.seed);
    scenario->steering = steering_.value_or(scenario->steering);
    scenario->provisioner.solve.effort = scenario->provisioner.consolidate.solve.effort = effort_;
    return scenario;
  }

  InputFlags input_;
  std::string scenario_path_;
  Effort effort_ = Effort::kFast;
  std::optional<uint64_t> seed_;
  std::optional<std::optional<Steering>> steering_;  // if the flag is given
  bool all_events_ = false;
  bool bindings_ = false;
  Format format_ = Format::kTable;
};

}  // namespace

std::unique_ptr<Command> MakeSimulateCommand() { return std::make_unique<SimulateCommand>(); }

}  // namespace stowage::cli
