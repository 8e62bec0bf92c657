#include "kube/controller/controller.h"

#include <unistd.h>

#include <random>

#include "absl/time/clock.h"
#include "fmt/format.h"
#include "kube/client/lease.h"
#include "kube/client/namespaced_name.h"
#include "kube/controller/dry_run.h"
#include "kube/controller/guarded_cloud.h"
#include "kube/controller/live_cluster.h"
#include "kube/controller/names.h"
#include "kube/controller/providers_file.h"
#include "kube/controller/tickets.h"
#include "kube/controller/traced_api.h"
#include "providers/common/ticketed.h"
#include "providers/multi/for_pools.h"
#include "stowage/internal/clock.h"

namespace stowage::controller {
namespace {

// Changes to the cluster are gathered for this long, so that a burst of them costs one step.
constexpr absl::Duration kTick = absl::Milliseconds(100);

std::string NewIdentity() {
  std::string host(256, '\0');
  gethostname(host.data(), host.size() - 1);
  std::random_device entropy;
  return fmt::format("{}_{:08x}{:08x}", host.c_str(), entropy(), entropy());
}

class Controller {
 public:
  Controller(kube::Api& api, CloudProvider& cloud, const Options& options, Metrics& metrics, const Cancellation& stop)
      : api_(&api),
        options_(&options),
        metrics_(&metrics),
        stop_(stop),
        cloud_(&cloud),
        reporter_(options.dry_run ? nullptr : &api, options.log, metrics) {}

  absl::Status Campaign() {
    const auto note = [&](const absl::Status& status) {
      if (!status.ok())
        reporter_.Warn("cannot reach the lease " + options_->lease + ": " + std::string(status.message()));
    };
    const std::string identity = NewIdentity();
    reporter_.Say(fmt::format("waiting for the lease {} as {}", options_->lease, identity));
    const std::unique_ptr<kube::Lease> lease =
        kube::Lease::Campaign(*api_, {options_->lease, identity, options_->lease_duration, note});
    while (!stop_.cancelled()) {
      metrics_->Set(kLeader, {{{}, 0}});
      if (lease->held()) {
        if (absl::Status status = Lead(*lease); !status.ok()) return status;
        metrics_->pulse().Rest();
        for (const Metric& stale :
             {kPendingPods, kClaims, kPrice, kClusterPrice, kLowerBound, kPaused, kPoolReady, kUnreadable,
              kFailingWatches, kPoolUsage, kPoolLimit, kPoolCondition, kNodesDrifted, kCatalogAge})
          metrics_->Set(stale, {});
      }
      ShowProvidersFile(*options_, reporter_, *metrics_);
      // A standby is ready, or a rolling update would wait for the leader to go first.
      metrics_->SetReadiness(absl::OkStatus());
      absl::SleepFor(kTick);
    }
    return absl::OkStatus();
  }

  void WatchOnly() {
    Feed feed(*api_, true);
    Mirror mirror;
    DryRun dry_run(*options_, reporter_, *metrics_);
    for (absl::Time next = absl::InfinitePast(); !stop_.cancelled(); absl::SleepFor(kTick)) {
      absl::Status status = feed.Update(mirror, absl::Now());
      reporter_.Tell(mirror.TakeNotices());
      for (const absl::Duration wait : mirror.TakeWaits()) metrics_->Observe(kPodPendingSeconds, {}, wait);
      ShowProvidersFile(*options_, reporter_, *metrics_);
      for (const Outage& outage : mirror.outages) reporter_.Warn(outage.why);
      metrics_->pulse().Beat(internal::SteadyNow());
      if (internal::SteadyNow() < next) continue;
      if (status.ok()) status = dry_run.Report(mirror, absl::Now());
      metrics_->SetReadiness(status);
      if (!status.ok() && next != absl::InfinitePast() && !stop_.cancelled())
        reporter_.Warn(std::string(status.message()));
      next = internal::SteadyNow() +
             (status.ok() ? options_->driver.provisioner.consolidation_interval : absl::Seconds(1));
    }
  }

 private:
  // Each term starts from fresh lists, as its first snapshot must show all that the last leader stored.
  absl::Status Lead(const kube::Lease& lease) {
    reporter_.Say("leading");
    metrics_->Set(kLeader, {{{}, 1}});
    metrics_->pulse().Beat(internal::SteadyNow());
    Feed feed(*api_, false);
    // A lease that was lost and won again may have had another holder in between.
    std::atomic<bool> lost = false;
    const auto held = [&] {
      if (!lease.held()) lost = true;
      return !lost;
    };
    TracedApi api(*api_, reporter_);
    const Writer writer(api, held, reporter_, *metrics_);
    GuardedCloud cloud(*cloud_, held, reporter_, *metrics_);
    LiveCluster cluster(*options_, feed, cloud, writer, reporter_, *metrics_);
    const absl::StatusOr<std::unique_ptr<Driver>> driver = Driver::Create(cloud, cluster, options_->driver);
    if (!driver.ok()) return driver.status();
    const auto leads = [&] { return held() && !stop_.cancelled(); };
    // If the lists take longer than this, the driver says what it is waiting for.
    const absl::Time patience = internal::SteadyNow() + absl::Seconds(5);
    while (leads() && !feed.whole() && internal::SteadyNow() < patience) absl::SleepFor(kTick / 5);

    std::thread loop([&] { (*driver)->Run(); });
    for (; leads(); absl::SleepFor(kTick)) {
      if (feed.TakeNews() || cluster.IsDue()) (*driver)->Wake();
      ShowProvidersFile(*options_, reporter_, *metrics_);
    }
    (*driver)->Stop();
    loop.join();
    cluster.StopSteering();
    reporter_.Say("no longer leading");
    return absl::OkStatus();
  }

  kube::Api* api_;
  const Options* options_;
  Metrics* metrics_;
  Cancellation stop_;
  CloudProvider* cloud_;
  Reporter reporter_;
};

}  // namespace

absl::Status Run(kube::Api& api, CloudProvider& cloud, Options options, Metrics& metrics, const Cancellation& stop) {
  if (!kube::NamespacedName::Parse(options.lease))
    return absl::InvalidArgumentError("the lease must be NAMESPACE/NAME");
  if (options.lease_duration < absl::Seconds(1)) return absl::InvalidArgumentError("the lease must last 1s or more");
  ProvisionerOptions& provisioner = options.driver.provisioner;
  if (options.steering != Steering::kNone) provisioner.startup_taints.push_back({kSteeringTaint});
  provisioner.shun_nodes &= options.steering != Steering::kNone;
  provisioner.consolidate.solve.cancellation = stop;
  // A standby would otherwise find a bad option only when it is needed.
  if (absl::Status status = Provisioner::Create(provisioner).status(); !status.ok()) return status;

  options.lister = [&](std::vector<NodePool>& pools, std::vector<NodeClass>& classes,
                       const Cancellation& cancellation) {
    return providers::ListForPools(cloud, pools, classes, {absl::Now() + options.driver.call_timeout, cancellation});
  };
  Tickets tickets(api);
  providers::Ticketed ticketed({std::shared_ptr<void>(), &cloud}, options.join,
                               std::bind_front(&Tickets::Issue, &tickets));
  Controller controller(api, options.join.kind == BootstrapKind::kNone ? cloud : ticketed, options, metrics, stop);
  if (!options.dry_run) return controller.Campaign();
  controller.WatchOnly();
  return absl::OkStatus();
}

}  // namespace stowage::controller
