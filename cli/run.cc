#include "cli/run.h"

namespace stowage::cli {

std::vector<std::unique_ptr<Command>> MakeCommands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(MakePlanCommand());
  commands.push_back(MakeVerifyCommand());
  commands.push_back(MakeExplainCommand());
  commands.push_back(MakeSimulateCommand());
  commands.push_back(MakeConsolidateCommand());
  commands.push_back(MakeCompareCommand());
  commands.push_back(MakeConstraintsCommand());
  commands.push_back(MakeCostCommand());
  commands.push_back(MakeZoneLossCommand());
  commands.push_back(MakeRunCommand());
  commands.push_back(MakeDoctorCommand());
  commands.push_back(MakeMigrateCommand());
  commands.push_back(MakeUninstallCommand());
  commands.push_back(MakeCatalogCommand());
  commands.push_back(MakeCompletionCommand());
  return commands;
}

ExitCode Run(std::vector<std::string> arguments, const Console& console) {
  const std::vector<std::unique_ptr<Command>> commands = MakeCommands();
  Program program{"stowage", "Decides which machines a Kubernetes cluster should buy, and where its pods go.",
                  STOWAGE_VERSION};
  for (const std::unique_ptr<Command>& command : commands) program.commands.push_back(command.get());
  return RunProgram(program, std::move(arguments), console);
}

}  // namespace stowage::cli
