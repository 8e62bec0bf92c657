#include "cli/base/program.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <new>
#include <ostream>

#include "support/text/escape.h"

namespace stowage::cli {
namespace {

void AddFlag(const Flag& flag, CLI::App& app) {
  const auto set = [flag](const std::string& value) {
    const absl::Status status = flag.set(value);
    if (status.ok()) return;
    const std::string long_name = flag.names.substr(flag.names.rfind(',') + 1);
    throw CLI::ValidationError(long_name, "expected " + std::string(status.message()) + ", not \"" + value + "\"");
  };
  if (flag.placeholder.empty()) {
    app.add_flag_callback(
        flag.names, [set] { set(""); }, flag.help);
    return;
  }
  const auto set_all = [set](const CLI::results_t& values) {
    for (const std::string& value : values) set(value);
    return true;
  };
  CLI::Option* option = app.add_option(flag.names, CLI::callback_t(set_all), flag.help);
  option->required(flag.required)->option_text(flag.placeholder + (flag.repeats ? "..." : ""));
  if (flag.repeats) option->expected(1, -1)->allow_extra_args()->take_all();
}

ExitCode Fail(const absl::Status& status, const Console& console) {
  console.err << "error: " << text::Printable(std::string(status.message())) << '\n';
  return ExitCodeOf(status);
}

absl::StatusOr<ExitCode> Dispatch(const Program& program, std::vector<std::string> arguments, const Console& console) {
  CLI::App app(program.summary, program.name);
  if (!program.version.empty()) app.set_version_flag("--version", program.name + ' ' + program.version);
  app.get_formatter()->column_width(36);
  const std::vector<Command*>& commands = program.commands;
  if (commands.size() > 1) app.require_subcommand(0, 1);
  std::vector<CLI::App*> parsers;
  for (Command* command : commands) {
    const Usage usage = command->Describe();
    parsers.push_back(commands.size() > 1 ? app.add_subcommand(usage.name, usage.summary) : &app);
    for (const Flag& flag : usage.flags) AddFlag(flag, *parsers.back());
  }
  try {
    std::reverse(arguments.begin(), arguments.end());  // as CLI11 wants them
    app.parse(arguments);
  } catch (const CLI::Success& help) {
    app.exit(help, console.out, console.err);
    return ExitCode::kDone;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    const std::string command = chosen.empty() ? program.name : program.name + ' ' + chosen.front()->get_name();
    return absl::InvalidArgumentError(std::string(error.what()) + " (see `" + command + " --help`)");
  }
  for (size_t i = 0; i < commands.size(); ++i) {
    if (parsers[i]->parsed()) return commands[i]->Run(console);
  }
  console.err << app.help();
  return ExitCode::kBadInput;
}

}  // namespace

void Console::Warn(std::string_view message) const { err << "warning: " + text::Printable(message) + '\n'; }

ExitCode RunProgram(const Program& program, std::vector<std::string> arguments, const Console& console) {
  try {
    const absl::StatusOr<ExitCode> code = Dispatch(program, std::move(arguments), console);
    if (!code.ok()) return Fail(code.status(), console);
    if (!console.out.flush()) return Fail(absl::DataLossError("cannot write to standard output"), console);
    return *code;
  } catch (const std::bad_alloc&) {
    return Fail(absl::ResourceExhaustedError("out of memory"), console);
  }
}

}  // namespace stowage::cli
