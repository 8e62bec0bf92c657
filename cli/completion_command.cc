#include <ostream>

#include "cli/command.h"
#include "cli/completion.h"

namespace stowage::cli {
namespace {

class CompletionCommand final : public Command {
 public:
  Usage Describe() override {
    return {"completion",
            "Print a script that completes commands and flags in your shell",
            {Required(ChoiceFlag<Writer>("shell", "The shell",
                                         {{"bash", BashCompletion}, {"zsh", ZshCompletion}, {"fish", FishCompletion}},
                                         write_))}};
  }

  absl::StatusOr<ExitCode> Run(const Console& console) override {
    const std::vector<std::unique_ptr<Command>> commands = MakeCommands();
    std::vector<Usage> usages;
    usages.reserve(commands.size());
    for (const std::unique_ptr<Command>& command : commands) usages.push_back(command->Describe());
    console.out << write_(usages);
    return ExitCode::kDone;
  }

 private:
  using Writer = std::string (*)(const std::vector<Usage>&);
  Writer write_ = nullptr;
};

}  // namespace

std::unique_ptr<Command> MakeCompletionCommand() { return std::make_unique<CompletionCommand>(); }

}  // namespace stowage::cli
