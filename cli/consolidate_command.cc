#include <ostream>

#include "absl/time/clock.h"
#include "cli/base/saving_flags.h"
#include "cli/caveats.h"
#include "cli/consolidation_output.h"
#include "cli/input.h"
#include "cli/plan_io.h"
#include "cli/report/report.h"
#include "cli/solving.h"

namespace stowage::cli {
namespace {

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
    if (input->kinds) {
      for (const std::string& warning : WarningsOfMissingKinds(*input->kinds)) console.Warn(warning);
    }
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
