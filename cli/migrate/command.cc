#include "cli/command.h"

namespace stowage::cli {
namespace {

class MigrateCommand final : public Command {
 public:
  Usage Describe() override { return {"migrate", "Not written yet", {}}; }
  absl::StatusOr<ExitCode> Run(const Console& /*console*/) override { return absl::UnimplementedError("not written"); }
};

}  // namespace

std::unique_ptr<Command> MakeMigrateCommand() { return std::make_unique<MigrateCommand>(); }

}  // namespace stowage::cli
