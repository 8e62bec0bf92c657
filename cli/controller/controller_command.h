// What `stowage run` and ControllerMain share: the controller's flags, its log, and stopping on a signal.
#pragma once

#include <optional>

#include "cli/base/program.h"
#include "cli/controller/log.h"
#include "kube/client/api.h"
#include "kube/controller/options.h"

namespace stowage::cli {

class ControllerCommand : public Command {
 public:
  explicit ControllerCommand(const ControllerOptions& defaults);

  absl::StatusOr<ExitCode> Run(const Console& console) final;

 protected:
  // `providers` are the flags that say where machines come from.
  Flags DescribeWith(const Flags& providers);
  // Finds the provider, and calls ServeUntilSignal. By then the flags are in options().
  virtual absl::Status Start() = 0;
  // `api` was made from api_options(). A signal cancels `stop`.
  absl::Status ServeUntilSignal(kube::Api& api, CloudProvider& cloud, const Cancellation& stop);

  const kube::ApiOptions& api_options() const { return api_; }
  controller::Options& options() { return options_; }

 private:
  controller::Options options_;
  kube::ApiOptions api_;
  std::optional<Policy> policy_;
  bool no_deletion_costs_ = false;
  LogFlags log_flags_;
};

}  // namespace stowage::cli
