#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/log.h"
#include "cli/saving_flags.h"
#include "cli/signal_catcher.h"
#include "kube/controller/controller.h"
#include "kube/controller/tickets.h"
#include "kube/fake_cloud/cloud.h"
#include "providers/config/config.h"
#include "providers/config/reloading.h"
#include "stowage/catalog_provider.h"

namespace stowage::cli {
namespace {

// On a signal, cancels `stop`; and `requests` too if the last ones, which hand the lease back, take long.
void StopOnSignal(const std::stop_token& done, const Cancellation& stop, const Cancellation& requests) {
  constexpr absl::Duration kPoll = absl::Milliseconds(50);
  while (!SignalCatcher::caught() && !done.stop_requested()) absl::SleepFor(kPoll);
  stop.Cancel();
  for (absl::Duration left = absl::Seconds(5); !done.stop_requested() && left > absl::ZeroDuration(); left -= kPoll)
    absl::SleepFor(kPoll);
  requests.Cancel();
}

class RunCommand final : public Command {
 public:
  RunCommand() {
    options_.driver.provisioner.consolidation_interval = absl::Seconds(30);
    options_.driver.provisioner.placement_timeout = absl::Minutes(2);  // steering many pods takes part of it
  }

  Usage Describe() override {
    ProvisionerOptions& provisioner = options_.driver.provisioner;
    return {"run", "Keep a live cluster's machines matched to its pods",
            Join({ClusterFlags(api_),
                  inventory_.Describe(),
                  {TextFlag("--fake-cloud", "FILE", "Launch make-believe machines, recorded in this file", journal_),
                   TextFlag("--fake-kubeconfig", "FILE", "Credentials for those machines' kubelets", fake_kubeconfig_),
                   SwitchFlag("--dry-run", "Watch and report, but change nothing", options_.dry_run),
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
                   TextFlag("--lease", "NAMESPACE/NAME",
                            "The Lease that elects the leader (default: kube-system/stowage)", options_.lease),
                   DurationFlag("--lease-duration", "How soon a standby takes over (default: 15s)",
                                options_.lease_duration),
                   DurationFlag("--batch-idle", "Solve once no pod has come for this long (default: 1s)",
                                provisioner.batch_idle),
                   DurationFlag("--batch-max", "Solve once a pod has waited this long (default: 10s)",
                                provisioner.batch_max),
                   DurationFlag("--consolidation-interval", "How often to look for savings (default: 30s)",
                                provisioner.consolidation_interval),
                   DurationFlag("--payback-horizon",
                                "Ask more of a saving that may not last this long; 0 does not (default: 6h)",
                                provisioner.payback_horizon)},
                  SavingFlags(provisioner.consolidate),
                  log_flags_.Describe()})};
  }

  absl::StatusOr<ExitCode> Run(const Console& console) override {
    Logger& logger = logger_.emplace(log_flags_, console.err);
    options_.log = [&logger](controller::Level level, std::string_view message) { logger.Write(level, message); };
    absl::Status status = Serve();
    if (status.ok()) return ExitCode::kDone;
    if (log_flags_.format == LogFlags::Format::kText) return status;
    logger.Write(controller::Level::kError, std::string(status.message()));
    return ExitCodeOf(status);
  }

 private:
  absl::Status Serve() {
    if (absl::Status status = CheckFlags(); !status.ok()) return status;
    const absl::StatusOr<std::unique_ptr<kube::Api>> api = kube::Api::Connect(api_);
    if (!api.ok()) return api.status();
    controller::Tickets tickets(**api);
    const absl::Cleanup close_providers = [this] { reloading_.reset(); };  // they use the tickets and the log
    const absl::StatusOr<CloudProvider*> cloud = OpenCloud(tickets);
    if (!cloud.ok()) return cloud.status();

    const Cancellation stop;
    kube::ApiOptions for_kubelets = fake_kubeconfig_.empty() ? api_ : kube::ApiOptions{fake_kubeconfig_};
    for_kubelets.cancellation = stop;
    absl::StatusOr<std::unique_ptr<kube::Api>> kubelet_api = nullptr;
    if (fake_cloud_ != nullptr && !options_.dry_run) kubelet_api = kube::Api::Connect(for_kubelets);
    if (!kubelet_api.ok()) return kubelet_api.status();

    options_.policy = policy_.value_or(Policy::Resilient());
    options_.driver.provisioner.order_deletions = !no_deletion_costs_;
    options_.lister = [&](std::vector<NodePool>& pools, std::vector<NodeClass>& classes,
                          const Cancellation& cancellation) {
      return config::ListForPools(**cloud, pools, classes, {absl::Now() + absl::Minutes(3), cancellation});
    };
    const SignalCatcher catcher({SIGINT, SIGTERM}, SignalCatcher::IfIgnored::kCatch);
    const std::jthread watcher(StopOnSignal, stop, api_.cancellation);
    std::thread kubelets([&] {
      if (*kubelet_api == nullptr) return;
      fake_cloud_->RunKubelets(**kubelet_api, stop,
                               [&](std::string_view message) { options_.log(controller::Level::kWarning, message); });
    });
    absl::Status status = controller::Run(**api, **cloud, options_, stop);
    stop.Cancel();
    kubelets.join();
    return status;
  }

  absl::Status CheckFlags() const {
    const auto refuse = [](const char* why) { return absl::InvalidArgumentError(why); };
    const bool listed = !inventory_.folders.empty() || !inventory_.built_in.empty();
    if (!inventory_.config.empty() && (listed || !journal_.empty())) {
      return refuse("--config names every provider, so it goes with none of --catalog, --provider and --fake-cloud");
    }
    if (inventory_.config.empty() && journal_.empty() && !options_.dry_run) {
      return refuse("say where machines come from with --config or --fake-cloud, or only watch with --dry-run");
    }
    if (!fake_kubeconfig_.empty() && journal_.empty()) return refuse("--fake-kubeconfig goes with --fake-cloud");
    const std::string& lease = options_.lease;
    if (std::count(lease.begin(), lease.end(), '/') != 1 || lease.starts_with('/') || lease.ends_with('/')) {
      return refuse("--lease: expected NAMESPACE/NAME");
    }
    if (options_.lease_duration < absl::Seconds(1)) return refuse("--lease-duration: expected 1s or more");
    return absl::OkStatus();
  }

  absl::StatusOr<CloudProvider*> OpenProvidersFile(controller::Tickets& tickets) {
    // The controller tells of a refusal.
    const auto report = [this](const absl::Status& outcome) {
      if (outcome.ok()) logger_->Write(controller::Level::kInfo, "reloaded " + inventory_.config);
    };
    auto opened = config::ReloadingProvider::Open(
        inventory_.config, {.tickets = std::bind_front(&controller::Tickets::Issue, &tickets), .report = report});
    if (!opened.ok()) return opened.status();
    options_.providers_file_status = std::bind_front(&config::ReloadingProvider::status, opened->get());
    options_.providers_generation = std::bind_front(&config::ReloadingProvider::generation, opened->get());
    return (reloading_ = *std::move(opened)).get();
  }

  absl::StatusOr<CloudProvider*> OpenCloud(controller::Tickets& tickets) {
    if (!inventory_.config.empty()) return OpenProvidersFile(tickets);
    Problem no_pools;
    absl::StatusOr<Inventory> inventory = LoadInventory(inventory_, no_pools);
    if (!inventory.ok()) return inventory.status();
    if (journal_.empty()) return (provider_ = MakeCatalogProvider(*std::move(inventory))).get();
    absl::StatusOr<std::unique_ptr<fake_cloud::Cloud>> fake = fake_cloud::Cloud::Open(journal_, *std::move(inventory));
    if (!fake.ok()) return fake.status();
    fake_cloud_ = *std::move(fake);
    // It lists a machine from its launch on, and for nothing.
    ProvisionerOptions& provisioner = options_.driver.provisioner;
    provisioner.listing_lag = provisioner.machines_interval = absl::Seconds(5);
    return &fake_cloud_->provider();
  }

  kube::ApiOptions api_;
  InventoryFlags inventory_;
  std::optional<Policy> policy_;
  std::string journal_;
  std::string fake_kubeconfig_;
  bool no_deletion_costs_ = false;
  LogFlags log_flags_;
  std::optional<Logger> logger_;
  controller::Options options_;
  std::unique_ptr<config::ReloadingProvider> reloading_;
  std::unique_ptr<CloudProvider> provider_;
  std::unique_ptr<fake_cloud::Cloud> fake_cloud_;
};

}  // namespace

std::unique_ptr<Command> MakeRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace stowage::cli
