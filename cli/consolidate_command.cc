#include <fmt/format.h>

#include <ostream>

#include "absl/time/clock.h"
#include "cli/base/saving_flags.h"
#include "cli/consolidation_output.h"
#include "cli/input.h"
#include "cli/plan_io.h"
#include "cli/report/report.h"
#include "cli/solving.h"

namespace stowage::cli {
namespace {

// What a dump leaves out cannot hold a node back, so the savings come out too high.
void WarnOfMissingKinds(const Input& input, const Console& console) {
  if (!input.kinds) return;
  const auto lacks = [&](const char* kind) { return !input.kinds->contains(kind); };
  if (lacks("Node")) return console.Warn("the input has no Node, so there is nothing to consolidate");
  const auto has_none = [&](const char* kind) { return lacks(kind) || input.kinds->at(kind) == 0; };
  if (has_none("NodePool") && has_none("Provisioner"))
    console.Warn("the input has no NodePool, and only a pool's nodes are removed");
  if (lacks("PodDisruptionBudget")) console.Warn("the input has no PodDisruptionBudget, so none guards its pods");
  if (lacks("DaemonSet")) console.Warn("the input has no DaemonSet, so new nodes keep no room for daemon pods");
  for (const char* kind : {"PersistentVolumeClaim", "PersistentVolume"}) {
    if (lacks(kind))
      return console.Warn(
          fmt::format("the input has no {}, so the zones of volumes are not known, nor which nodes hold data", kind));
  }
}

class ConsolidateCommand final : public Command {
 public:
  Usage Describe() override {
    const Flag budgets =
        SwitchFlag("--ignore-budgets", "Lift the pools' disruption budgets, to see all that could be saved",
                   options_.ignore_budgets);
    return {"consolidate", "Choose the nodes to give back or replace, and say why the others stay",
            Join({input_.Describe(),
                  solve_.Describe(),
                  {budgets},
                  SavingFlags(options_),
                  {OutputFlag(format_, {Format::kHtml})}})};
  }

  absl::StatusOr<ExitCode> Run(const Console& console) override {
    absl::StatusOr<Input> input = LoadInput(input_, console, absl::Now());
    if (!input.ok()) return input.status();
    Stats& stats = input->stats;
    WarnOfMissingKinds(*input, console);
    absl::StatusOr<Consolidation> result;
    RunSolve(solve_, console, stats, [&](const SolveOptions& options) {
      ConsolidateOptions all = options_;
      all.solve = options;
      result = Consolidate(input->problem, all);
    });
    if (!result.ok()) return result.status();
    AddCatalogNotes(input->problem, result->plan);

    const Stopwatch writing;
    if (format_ == Format::kHtml) {
      console.out << ConsolidationPage(input->problem, *result);
    } else if (IsDocument(format_)) {
      PrintDocument(format_, console.out, [&](DocumentWriter& writer) { WriteConsolidationFields(*result, writer); });
    } else {
      console.out << ConsolidationTable(*result, format_ == Format::kWide);
    }
    stats.AddTime("write", writing.elapsed());
    stats.AddCount("new_nodes", std::ssize(result->plan.nodes));
    stats.AddCount("removed_nodes", std::ssize(result->plan.remove_nodes));
    stats.AddCount("steps", std::ssize(result->steps));
    if (solve_.stats) console.err << stats.ToString();
    return ExitCodeOf(result->plan);
  }

 private:
  InputFlags input_;
  SolveFlags solve_;
  ConsolidateOptions options_;
  Format format_ = Format::kTable;
};

}  // namespace

std::unique_ptr<Command> MakeConsolidateCommand() { return std::make_unique<ConsolidateCommand>(); }

}  // namespace stowage::cli
