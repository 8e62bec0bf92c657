// A subcommand of the program. To add one, write it in a file of its own in this folder, declare its maker below and
// list it in run.cc. plan_command.cc is a short model.
#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/flags.h"

namespace stowage::cli {

enum class ExitCode { kDone = 0, kFailed = 1, kBadInput = 2, kUnschedulable = 3 };

// Of a command that has failed.
inline ExitCode ExitCodeOf(const absl::Status& status) {
  const bool bad_input = absl::IsInvalidArgument(status) || absl::IsNotFound(status) || absl::IsOutOfRange(status) ||
                         absl::IsUnimplemented(status);
  return bad_input ? ExitCode::kBadInput : ExitCode::kFailed;
}

// The process's streams. Results go to `out` and all else to `err`.
struct Console {
  std::istream& in;
  std::ostream& out;
  std::ostream& err;
  bool err_is_terminal = false;

  // Writes "warning: ..." as one line on `err`, made safe for a terminal.
  void Warn(std::string_view message) const;
};

struct Usage {
  std::string name;
  std::string summary;
  Flags flags;
};

class Command {
 public:
  virtual ~Command() = default;

  // The flags write to this object, and have done so by the time that Run is called.
  virtual Usage Describe() = 0;
  // The caller prints an error, and exits with ExitCodeOf it.
  virtual absl::StatusOr<ExitCode> Run(const Console& console) = 0;
};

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
