#include <ostream>

#include "cli/caveats.h"
#include "cli/input.h"
#include "cli/plan_io.h"
#include "cli/report/report.h"
#include "cli/solving.h"

namespace stowage::cli {
namespace {

class PlanCommand final : public Command {
 public:
  Usage Describe() override {
    const Flag unpriced = SwitchFlag("--no-policy-costs", "Skip the solves that say what each rule of the policy costs",
                                     no_policy_costs_);
    return {"plan", "Choose the nodes to launch, and a node for each pending pod",
            Join({input_.Describe(), solve_.Describe(), {unpriced, OutputFlag(format_, {Format::kHtml})}})};
  }

  absl::StatusOr<ExitCode> Run(const Console& console) override {
    absl::StatusOr<Input> input = LoadInput(input_, console);
    if (!input.ok()) return input.status();
    Stats& stats = input->stats;
    absl::StatusOr<Plan> plan;
    solve_.options.price_policy = !no_policy_costs_;
    RunSolve(solve_, console, stats, [&](const SolveOptions& options) { plan = Solve(input->problem, options); });
    if (!plan.ok()) return plan.status();
    AddCatalogNotes(input->problem, *plan);

    const Stopwatch writing;
    if (format_ == Format::kHtml) {
      console.out << PlanPage(input->problem, *plan);
    } else if (IsDocument(format_)) {
      PrintDocument(format_, console.out, [&](DocumentWriter& writer) { WritePlanFields(*plan, writer); });
    } else {
      console.out << PlanTable(*plan, format_ == Format::kWide);
    }
    stats.AddTime("write", writing.elapsed());
    stats.AddCount("new_nodes", std::ssize(plan->nodes));
    stats.AddCount("unschedulable_pods", std::ssize(plan->unschedulable));
    if (solve_.stats) console.err << stats.ToString();
    return ExitCodeOf(*plan);
  }

 private:
  InputFlags input_;
  SolveFlags solve_;
  bool no_policy_costs_ = false;
  Format format_ = Format::kTable;
};

}  // namespace

std::unique_ptr<Command> MakePlanCommand() { return std::make_unique<PlanCommand>(); }

}  // namespace stowage::cli
