#include "cli/command.h"

#include <algorithm>
#include <filesystem>

#include "cli/doctor/canary.h"
#include "cli/doctor/checks.h"
#include "cli/input.h"
#include "kube/fake_cloud/cloud.h"
#include "providers/common/minting.h"
#include "providers/config/config.h"

namespace stowage::cli {
namespace doctor {
namespace {

class DoctorCommand final : public Command {
 public:
  Usage Describe() override {
    return {
        "doctor", "Check that a cluster and its clouds are set up to launch, and say how to mend them",
        Join({ClusterFlags(api_),
              inventory_.Describe(),
              {TextFlag("--fake-cloud", "FILE", "Check the make-believe cloud that is recorded in this file", journal_),
               NamespacedNameFlag("--service-account", "The controller's (default: its pod's, or kube-system/stowage)",
                                  [this](const NamespacedName& name) { account_ = name; }),
               NamespacedNameFlag("--lease", "The controller's (default: its pods', or kube-system/stowage)",
                                  [this](const NamespacedName& name) { lease_ = name; }),
               SwitchFlag("--canary", "Also have the controller launch one machine, and give it back", with_canary_),
               TextFlag("--pool", "NAME", "The canary's pool (default: the first that suits)", canary_.pool),
               DurationFlag("--canary-timeout", "How long its node has to be ready (default: 10m)", canary_.timeout),
               OutputFlag(format_)}})};
  }

  absl::StatusOr<ExitCode> Run(const Console& console) override {
    if (absl::Status status = CheckFlags(); !status.ok()) return status;
    Report report;
    const absl::StatusOr<CloudProvider*> opened = OpenCloud();
    if (!opened.ok()) {
      Check(report, "CONFIG")
          .Fault("no cloud is checked: " + Why(opened.status()),
                 "Mend the file; docs/providers/config.md describes it.");
    }
    CloudProvider* cloud = opened.value_or(nullptr);
    const absl::StatusOr<std::unique_ptr<kube::Api>> api = kube::Api::Connect(api_);
    if (!api.ok()) {
      Check(report, "CLUSTER")
          .Fault("nothing in the cluster is checked: " + Why(api.status()), "Name it with --kubeconfig and --context.");
    }
    const std::unique_ptr<Cluster> cluster = api.ok() ? ReadCluster(**api, account_, lease_, report) : nullptr;

    const Supply supply = cloud != nullptr ? CheckCloud(cluster.get(), *cloud, report) : Supply();
    for (const auto& [provider, join] : file_.joins) CheckJoin(cluster.get(), provider, join, report);
    bool controller_works = false;
    if (cluster != nullptr) {
      const auto mints = [](const auto& each) { return providers::NeedsMintedToken(each.second); };
      CheckRights(*cluster, std::ranges::any_of(file_.joins, mints), report);
      CheckPolicies(*cluster, report);
      CheckDefinitions(*cluster, report);
      CheckPools(*cluster, supply, report);
      if (cloud != nullptr) CheckIdentity(*cluster, *cloud, supply, report);
      CheckPlacement(*cluster, report);
      controller_works = CheckLease(*cluster, report);
    }
    if (with_canary_ && controller_works) RunCanary(*cluster, supply, canary_, console, report);
    if (with_canary_ && !controller_works)
      Check(report, "CANARY").Fault("no canary is launched, as no controller is seen at work", "Start the controller.");

    report.Print(format_, console.out);
    return report.Count(Finding::Verdict::kFault) > 0 ? ExitCode::kFailed : ExitCode::kDone;
  }

 private:
  absl::Status CheckFlags() const {
    const auto refuse = [](const char* why) { return absl::InvalidArgumentError(why); };
    if (inventory_.config.empty() == journal_.empty()) return refuse("give either --config or --fake-cloud");
    if (journal_.empty() && !(inventory_.folders.empty() && inventory_.built_in.empty()))
      return refuse("--catalog and --provider go with --fake-cloud");
    if (!with_canary_ && (!canary_.pool.empty() || canary_.timeout != CanaryOptions().timeout))
      return refuse("--pool and --canary-timeout go with --canary");
    if (canary_.timeout < absl::Seconds(1) || canary_.timeout > absl::Hours(1))
      return refuse("--canary-timeout: expected 1s to 1h");
    return absl::OkStatus();
  }

  absl::StatusOr<CloudProvider*> OpenCloud() {
    if (journal_.empty()) {
      absl::StatusOr<config::ProvidersFile> file = config::LoadProviders(inventory_.config);
      if (!file.ok()) return file.status();
      file_ = *std::move(file);
      return file_.cloud.get();
    }
    // Opening a journal would make it.
    if (std::error_code unknown; !std::filesystem::exists(journal_, unknown))
      return absl::NotFoundError(journal_ + ": there is no such journal");
    Problem no_pools;
    absl::StatusOr<Inventory> inventory = LoadInventory(inventory_, no_pools);
    if (!inventory.ok()) return inventory.status();
    absl::StatusOr<std::unique_ptr<fake_cloud::Cloud>> fake = fake_cloud::Cloud::Open(journal_, *std::move(inventory));
    if (!fake.ok()) return fake.status();
    fake_cloud_ = *std::move(fake);
    return &fake_cloud_->provider();
  }

  kube::ApiOptions api_;
  InventoryFlags inventory_;
  std::string journal_;
  std::optional<NamespacedName> account_;
  std::optional<NamespacedName> lease_;
  bool with_canary_ = false;
  CanaryOptions canary_;
  Format format_ = Format::kTable;
  config::ProvidersFile file_;
  std::unique_ptr<fake_cloud::Cloud> fake_cloud_;
};

}  // namespace
}  // namespace doctor

std::unique_ptr<Command> MakeDoctorCommand() { return std::make_unique<doctor::DoctorCommand>(); }

}  // namespace stowage::cli
