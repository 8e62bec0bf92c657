#include "cli/command.h"

namespace stowage::cli {
namespace {

class UninstallCommand final : public Command {
 public:
  Usage Describe() override { return {"uninstall", "Not written yet", {}}; }
  absl::StatusOr<ExitCode> Run(const Console& /*console*/) override { return absl::UnimplementedError("not written"); }
};

}  // namespace

std::unique_ptr<Command> MakeUninstallCommand() { return std::make_unique<UninstallCommand>(); }

}  // namespace stowage::cli
