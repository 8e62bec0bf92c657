// What the stowage program and ControllerMain share: commands, their flags' parser and their exit codes.
#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/base/flags.h"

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

struct Program {
  std::string name;
  std::string summary;
  std::string version;             // if empty, there is no --version
  std::vector<Command*> commands;  // one alone takes its flags with no name before them
};

// `arguments` leaves out the program's name.
ExitCode RunProgram(const Program& program, std::vector<std::string> arguments, const Console& console);

}  // namespace stowage::cli
