#include <algorithm>
#include <mutex>
#include <ostream>
#include <random>

#include "absl/time/clock.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/release.h"
#include "cli/table.h"
#include "cli/text.h"
#include "fmt/format.h"
#include "kube/client/lease.h"
#include "kube/controller/options.h"
#include "providers/config/config.h"
#include "stowage/internal/clock.h"
#include "support/text/escape.h"

namespace stowage::cli {
namespace {

using kube::LeaseSighting;

std::string HowToStopController(const std::string& lease) {
  return fmt::format(
      "stop every replica with `helm uninstall stowage -n {0}` or `kubectl -n {0} scale deployment "
      "stowage --replicas=0`",
      lease.substr(0, lease.find('/')));
}

// Holding the Lease keeps out a controller that starts meanwhile. A holder that renews it is alive; one that has
// crashed is waited out.
absl::StatusOr<std::unique_ptr<kube::Lease>> TakeLeaseFromNobody(kube::Api& api, const std::string& key,
                                                                 const Console& console) {
  const absl::StatusOr<LeaseSighting> first = SightLease(api, key);
  if (!first.ok()) return first.status();
  if (!first->holder.empty()) {
    console.err << text::Printable(fmt::format("Waiting up to {} to see whether {} still holds the Lease {}.",
                                               WholeSeconds(first->duration), first->holder, key))
                << '\n';
  }
  struct Trouble {
    std::mutex mutex;
    absl::Status status = absl::UnavailableError("no answer");
  };
  const auto trouble = std::make_shared<Trouble>();
  const std::string identity = fmt::format("stowage-uninstall-{:08x}", std::random_device()());
  std::unique_ptr<kube::Lease> lease =
      kube::Lease::Campaign(api, {.key = key, .identity = identity, .on_change = [trouble](const absl::Status& status) {
                                    const std::lock_guard lock(trouble->mutex);
                                    if (!status.ok()) trouble->status = status;
                                  }});
  const absl::Time deadline = internal::SteadyNow() + first->duration + absl::Minutes(1);
  for (; !lease->held(); absl::SleepFor(absl::Milliseconds(200))) {
    const absl::StatusOr<LeaseSighting> now = SightLease(api, key);
    if (!now.ok()) return now.status();
    if (!now->holder.empty() && now->holder != identity && *now != *first) {
      return absl::FailedPreconditionError(
          fmt::format("nothing was changed, as {} holds the Lease {}; {}", now->holder, key, HowToStopController(key)));
    }
    const std::lock_guard lock(trouble->mutex);
    if (absl::IsPermissionDenied(trouble->status) || absl::IsNotFound(trouble->status) ||
        deadline < internal::SteadyNow()) {
      return absl::UnavailableError(
          fmt::format("cannot take the Lease {}: {}", key, std::string(trouble->status.message())));
    }
  }
  return lease;
}

const char* RemarkOnHeldMachine(const release::HeldMachine& machine) {
  if (machine.doomed) return "was ending; check that it has";
  if (machine.id.empty()) return "may exist; look for the claim's name";
  return machine.node.empty() ? "has no node" : "";
}

void PrintHoldings(const release::Holdings& holdings, std::ostream& out) {
  out << fmt::format("To release: {}, the deletion costs of {}, and {}. No pod is evicted, and no machine is ended.\n",
                     text::Counted(std::ssize(holdings.nodes), "node"),
                     text::Counted(std::ssize(holdings.costed_pods), "pod"),
                     text::Counted(std::ssize(holdings.claims), "claim"));
  if (holdings.machines.empty()) return;
  Table table(
      {{"MACHINE"}, {"NODE"}, {"CLAIM"}, {"TYPE"}, {"CAPACITY"}, {"ZONE"}, {"HOURLY", Align::kRight}, {"NOTE"}});
  Money total;
  int unpriced = 0;
  for (const release::HeldMachine& machine : holdings.machines) {
    const Offering& offering = machine.offering;
    const bool priced = offering.price_per_hour > Money();
    total += offering.price_per_hour;
    unpriced += priced ? 0 : 1;
    table.AddRow({machine.id, machine.node, machine.claim, offering.instance_type, offering.capacity_type,
                  offering.zone.empty() ? offering.region : offering.zone,
                  priced ? Dollars(offering.price_per_hour) : "unknown", RemarkOnHeldMachine(machine)});
  }
  out << "\nOnce released, these machines are yours to end. Keep this list.\n\n" << table.ToString() << '\n';
  if (unpriced == std::ssize(holdings.machines)) return;
  out << "They cost " << HourlyAndMonthly(total)
      << (unpriced > 0 ? fmt::format(", without the {} of unknown price", unpriced) : "") << ".\n";
}

class UninstallCommand final : public Command {
 public:
  Usage Describe() override {
    return {"uninstall", "Let go of a cluster's machines, without draining or ending them",
            Join({ClusterFlags(api_),
                  {SwitchFlag("--yes", "Do it; without this, only show what would be done", yes_),
                   TextFlag("--config", "FILE", "Also delete what this file's providers keep for launches", config_),
                   LeaseFlag("The controller's Lease (default: kube-system/stowage)", lease_)}})};
  }

  absl::StatusOr<ExitCode> Run(const Console& console) override {
    absl::StatusOr<config::ProvidersFile> providers = config::ProvidersFile();
    if (!config_.empty()) providers = config::LoadProviders(config_);
    if (!providers.ok()) return providers.status();
    const absl::StatusOr<std::unique_ptr<kube::Api>> api = kube::Api::Connect(api_);
    if (!api.ok()) return api.status();
    absl::Status status = yes_ ? Uninstall(**api, providers->cloud.get(), console) : Preview(**api, console);
    if (!status.ok()) return status;
    return ExitCode::kDone;
  }

 private:
  absl::StatusOr<release::Holdings> Show(kube::Api& api, const Console& console) const {
    absl::StatusOr<release::Holdings> holdings = release::FindHoldings(api);
    if (!holdings.ok()) return holdings;
    PrintHoldings(*holdings, console.out);
    // The claims are the only record of some machines.
    if (!console.out.flush()) return absl::DataLossError("nothing was changed, as the list could not be written");
    if (!holdings->controller_pods.empty()) {
      console.Warn(fmt::format("the controller still has pods ({}), and would take the nodes back; {}",
                               text::SomeOf(holdings->controller_pods, 2), HowToStopController(lease_)));
    }
    for (const std::string& obstacle : holdings->obstacles) console.Warn(obstacle);
    return holdings;
  }

  // It ends in an error, so that a script does not go on to delete the CRDs.
  absl::Status Preview(kube::Api& api, const Console& console) const {
    const absl::StatusOr<LeaseSighting> lease = SightLease(api, lease_);
    if (!lease.ok()) return lease.status();
    if (absl::Status shown = Show(api, console).status(); !shown.ok()) return shown;
    if (!lease->holder.empty()) {
      console.Warn(fmt::format("{} holds the Lease {}; unless it has crashed, {}", lease->holder, lease_,
                               HowToStopController(lease_)));
    }
    return absl::InvalidArgumentError("nothing was changed; add --yes to go ahead");
  }

  absl::Status Uninstall(kube::Api& api, CloudProvider* cloud, const Console& console) const {
    const absl::StatusOr<std::unique_ptr<kube::Lease>> lease = TakeLeaseFromNobody(api, lease_, console);
    if (!lease.ok()) return lease.status();
    const absl::StatusOr<release::Holdings> holdings = Show(api, console);
    if (!holdings.ok()) return holdings.status();
    if (!holdings->obstacles.empty())
      return absl::FailedPreconditionError("nothing was changed, as " + holdings->obstacles.front());
    const absl::Status released = release::Release(api, *holdings, [&] { return (*lease)->held(); });
    if (!released.ok()) return absl::AbortedError(std::string(released.message()) + "; run this again to finish");
    console.out << "\nReleased. Stowage's CRDs can now be deleted.\n";
    if (!holdings->machines.empty()) {
      console.out << "A controller that you install later adopts the nodes, but replaces none of them until you run:\n"
                  << "  kubectl annotate nodes -l " << release::kReleasedLabel << " karpenter.sh/do-not-disrupt-\n";
    }
    if (cloud == nullptr) {
      console.out << "What the clouds keep for launches is still there; --config deletes it.\n";
      return absl::OkStatus();
    }
    const absl::Status swept = cloud->Sweep({.everything = true, .context = {absl::Now() + absl::Minutes(10)}});
    if (!swept.ok()) {
      return absl::AbortedError("could not delete what the clouds keep for launches: " + std::string(swept.message()) +
                                "; run this again to finish");
    }
    console.out << "What the clouds kept for launches is deleted.\n";
    return absl::OkStatus();
  }

  kube::ApiOptions api_;
  bool yes_ = false;
  std::string config_;
  std::string lease_ = controller::Options().lease;
};

}  // namespace

std::unique_ptr<Command> MakeUninstallCommand() { return std::make_unique<UninstallCommand>(); }

}  // namespace stowage::cli
