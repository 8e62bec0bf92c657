// A subcommand of the program. To add one, write it in a file of its own in this folder, declare its maker below and
// list it in run.cc. plan_command.cc is a short model.
#pragma once

#include <memory>
#include <vector>

#include "cli/base/program.h"

namespace stowage::cli {

// All of them, in the order in which --help lists them.
std::vector<std::unique_ptr<Command>> MakeCommands();

std::unique_ptr<Command> MakeCatalogCommand();
std::unique_ptr<Command> MakeCompletionCommand();
std::unique_ptr<Command> MakePlanCommand();
std::unique_ptr<Command> MakeVerifyCommand();
std::unique_ptr<Command> MakeExplainCommand();
std::unique_ptr<Command> MakeSimulateCommand();
std::unique_ptr<Command> MakeConsolidateCommand();
std::unique_ptr<Command> MakeRunCommand();
std::unique_ptr<Command> MakeDoctorCommand();
std::unique_ptr<Command> MakeMigrateCommand();
std::unique_ptr<Command> MakeUninstallCommand();
std::unique_ptr<Command> MakeCompareCommand();
std::unique_ptr<Command> MakeConstraintsCommand();
std::unique_ptr<Command> MakeCostCommand();
std::unique_ptr<Command> MakeZoneLossCommand();

}  // namespace stowage::cli
