#include <ostream>

#include "cli/input.h"
#include "cli/plan_io.h"
#include "cli/text.h"
#include "core/problem/reasons.h"
#include "stowage/verify.h"
#include "support/text/escape.h"
#include "support/text/words.h"

namespace stowage::cli {
namespace {

class VerifyCommand final : public Command {
 public:
  Usage Describe() override {
    return {"verify", "Check a plan, from any tool, against every rule",
            Join({input_.Describe(),
                  {Required(TextFlag("--plan", "FILE", "The plan, as JSON or YAML: a file or -", plan_path_))}})};
  }

  absl::StatusOr<ExitCode> Run(const Console& console) override {
    if (plan_path_ == "-" && input_.reads_standard_input()) {
      return absl::InvalidArgumentError("-f and --plan cannot both read standard input");
    }
    const absl::StatusOr<Plan> plan = ReadPlanFile(plan_path_, console);
    if (!plan.ok()) return plan.status();
    const absl::StatusOr<Input> input = LoadInput(input_, console);
    if (!input.ok()) return input.status();

    const std::vector<Violation> violations = Verify(input->problem, *plan);
    for (const Violation& violation : violations) {
      if (violation.rule == reason::kInvalidProblem) return absl::InvalidArgumentError(violation.message);
      console.out << text::Printable(violation.rule + ": " + violation.message) << '\n';
    }
    if (!violations.empty()) {
      console.out << "The plan is not valid: " << text::Counted(std::ssize(violations), "violation") << ".\n";
      return ExitCode::kFailed;
    }
    console.out << "The plan is valid: " << text::Counted(std::ssize(plan->nodes), "new node") << " at "
                << Dollars(plan->price_per_hour) << " an hour, "
                << text::Counted(std::ssize(plan->unschedulable), "unschedulable pod") << ".\n";
    if (plan->status == PlanStatus::kStopped && !plan->unschedulable.empty()) {
      console.out << "It was stopped early, so it does not claim that those pods have no place.\n";
    }
    return ExitCode::kDone;
  }

 private:
  InputFlags input_;
  std::string plan_path_;
};

}  // namespace

std::unique_ptr<Command> MakeVerifyCommand() { return std::make_unique<VerifyCommand>(); }

}  // namespace stowage::cli
