#include "cli/controller/controller_command.h"

#include "cli/base/cluster_flags.h"
#include "cli/base/saving_flags.h"
#include "cli/base/signal_catcher.h"
#include "cli/controller/serve.h"

namespace stowage::cli {

ControllerCommand::ControllerCommand(const ControllerOptions& defaults)
    : options_{defaults}, api_{defaults.kubeconfig, defaults.context} {}

Flags ControllerCommand::DescribeWith(const Flags& providers) {
  ProvisionerOptions& provisioner = options_.driver.provisioner;
  return Join(
      {ClusterFlags(api_),
       providers,
       {SwitchFlag("--dry-run", "Watch and report, but change nothing", options_.dry_run),
        ChoiceFlag<Steering>("--steering", "How pods get to their planned nodes (default: reserve)",
                             {{"reserve", Steering::kReserve},
                              {"nominate", Steering::kNominate},
                              {"bind", Steering::kBind},
                              {"none", Steering::kNone}},
                             options_.steering),
        SwitchFlag("--no-deletion-costs", "Set no pod deletion costs, and take back those that were set",
                   no_deletion_costs_),
        RegionFlag(options_.home_region), PolicyFlag(policy_),
        TextFlag("--listen", "HOST:PORT", "Serve /metrics, /healthz and /readyz here", options_.listen),
        LeaseFlag("The Lease that elects the leader (default: kube-system/stowage)", options_.lease),
        DurationFlag("--lease-duration", "How soon a standby takes over (default: 15s)", options_.lease_duration),
        DurationFlag("--batch-idle", "Solve once no pod has come for this long (default: 1s)", provisioner.batch_idle),
        DurationFlag("--batch-max", "Solve once a pod has waited this long (default: 10s)", provisioner.batch_max),
        DurationFlag("--consolidation-interval", "How often to look for savings (default: 30s)",
                     provisioner.consolidation_interval),
        DurationFlag("--payback-horizon", "Ask more of a saving that may not last this long; 0 does not (default: 6h)",
                     provisioner.payback_horizon)},
       SavingFlags(provisioner.consolidate),
       {log_flags_.DescribeLevel()},
       options_.log ? Flags{} : Flags{log_flags_.DescribeFormat()}});
}

absl::StatusOr<ExitCode> ControllerCommand::Run(const Console& console) {
  options_.policy = policy_.value_or(options_.policy);
  options_.driver.provisioner.order_deletions &= !no_deletion_costs_;
  options_.log = options_.log ? AtLeast(log_flags_.least, options_.log) : LogTo(console.err, log_flags_);
  absl::Status status = Start();
  if (status.ok()) return ExitCode::kDone;
  if (log_flags_.format == LogFlags::Format::kText) return status;
  options_.log(LogLevel::kError, std::string(status.message()));
  return ExitCodeOf(status);
}

absl::Status ControllerCommand::ServeUntilSignal(kube::Api& api, CloudProvider& cloud, const Cancellation& stop) {
  const SignalCatcher catcher({SIGINT, SIGTERM}, SignalCatcher::IfIgnored::kCatch);
  return Serve(api, cloud, options_, stop, SignalCatcher::caught);
}

}  // namespace stowage::cli
