#include "stowage/controller.h"

#include <filesystem>
#include <iostream>

#include "cli/controller/controller_command.h"
#include "cli/controller/serve.h"

namespace stowage {
namespace {

class OwnProviderCommand final : public cli::ControllerCommand {
 public:
  OwnProviderCommand(CloudProvider& provider, const ControllerOptions& options)
      : ControllerCommand(options), provider_(&provider) {}

  cli::Usage Describe() override { return {.flags = DescribeWith({})}; }

 private:
  absl::Status Start() override {
    const absl::StatusOr<std::unique_ptr<kube::Api>> api = kube::Api::Connect(api_options());
    return api.ok() ? ServeUntilSignal(**api, *provider_, Cancellation()) : api.status();
  }

  CloudProvider* provider_;
};

}  // namespace

absl::Status RunController(CloudProvider& provider, const ControllerOptions& options, const Cancellation& stop) {
  const absl::StatusOr<std::unique_ptr<kube::Api>> api = kube::Api::Connect({options.kubeconfig, options.context});
  if (!api.ok()) return api.status();
  controller::Options all{options};
  if (!all.log) all.log = cli::LogTo(std::cerr, {});
  // With a flag of its own, as the caller's may be shared, and Serve cancels it after an error too.
  return cli::Serve(**api, provider, all, Cancellation(), [&] { return stop.cancelled(); });
}

int ControllerMain(int argc, const char* const* argv, CloudProvider& provider, const ControllerOptions& options) {
  OwnProviderCommand command(provider, options);
  const cli::Program program{.name = argc > 0 ? std::filesystem::path(argv[0]).filename().string() : "",
                             .summary = "Keeps a live cluster's machines matched to its pods.",
                             .commands = {&command}};
  const cli::Console console{std::cin, std::cout, std::cerr};
  return static_cast<int>(cli::RunProgram(program, {argv + (argc > 0 ? 1 : 0), argv + argc}, console));
}

}  // namespace stowage
