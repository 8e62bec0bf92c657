#include "cli/command.h"

namespace stowage::cli {
namespace {

class DoctorCommand final : public Command {
 public:
  Usage Describe() override { return {"doctor", "Not written yet", {}}; }
  absl::StatusOr<ExitCode> Run(const Console& /*console*/) override { return absl::UnimplementedError("not written"); }
};

}  // namespace

std::unique_ptr<Command> MakeDoctorCommand() { return std::make_unique<DoctorCommand>(); }

}  // namespace stowage::cli
