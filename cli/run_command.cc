#include <thread>

#include "absl/cleanup/cleanup.h"
#include "cli/command.h"
#include "cli/controller/controller_command.h"
#include "cli/input.h"
#include "kube/controller/tickets.h"
#include "kube/fake_cloud/cloud.h"
#include "providers/config/config.h"
#include "providers/config/reloading.h"
#include "stowage/catalog_provider.h"

namespace stowage::cli {
namespace {

class RunCommand final : public ControllerCommand {
 public:
  RunCommand() : ControllerCommand({}) {}

  Usage Describe() override {
    return {
        "run", "Keep a live cluster's machines matched to its pods",
        DescribeWith(Join(
            {inventory_.Describe(),
             {TextFlag("--fake-cloud", "FILE", "Launch make-believe machines, recorded in this file", journal_),
              TextFlag("--fake-kubeconfig", "FILE", "Credentials for those machines' kubelets", fake_kubeconfig_)}}))};
  }

 private:
  absl::Status Start() override {
    if (absl::Status status = CheckFlags(); !status.ok()) return status;
    const absl::StatusOr<std::unique_ptr<kube::Api>> api = kube::Api::Connect(api_options());
    if (!api.ok()) return api.status();
    controller::Tickets tickets(**api);
    const absl::Cleanup close_providers = [this] { reloading_.reset(); };  // they use the tickets
    const absl::StatusOr<CloudProvider*> cloud = OpenCloud(tickets);
    if (!cloud.ok()) return cloud.status();

    const Cancellation stop;
    kube::ApiOptions for_kubelets = fake_kubeconfig_.empty() ? api_options() : kube::ApiOptions{fake_kubeconfig_};
    for_kubelets.cancellation = stop;
    absl::StatusOr<std::unique_ptr<kube::Api>> kubelet_api = nullptr;
    if (fake_cloud_ != nullptr && !options().dry_run) kubelet_api = kube::Api::Connect(for_kubelets);
    if (!kubelet_api.ok()) return kubelet_api.status();

    std::thread kubelets([&] {
      if (*kubelet_api == nullptr) return;
      fake_cloud_->RunKubelets(**kubelet_api, stop, std::bind_front(options().log, LogLevel::kWarning));
    });
    absl::Status status = ServeUntilSignal(**api, **cloud, stop);
    stop.Cancel();
    kubelets.join();
    return status;
  }

  absl::Status CheckFlags() {
    const auto refuse = [](const char* why) { return absl::InvalidArgumentError(why); };
    const bool listed = !inventory_.folders.empty() || !inventory_.built_in.empty();
    if (!inventory_.config.empty() && (listed || !journal_.empty())) {
      return refuse("--config names every provider, so it goes with none of --catalog, --provider and --fake-cloud");
    }
    if (inventory_.config.empty() && journal_.empty() && !options().dry_run) {
      return refuse("say where machines come from with --config or --fake-cloud, or only watch with --dry-run");
    }
    if (!fake_kubeconfig_.empty() && journal_.empty()) return refuse("--fake-kubeconfig goes with --fake-cloud");
    return absl::OkStatus();
  }

  absl::StatusOr<CloudProvider*> OpenProvidersFile(controller::Tickets& tickets) {
    // The controller tells of a refusal.
    const auto report = [this](const absl::Status& outcome) {
      if (outcome.ok()) options().log(LogLevel::kInfo, "reloaded " + inventory_.config);
    };
    auto opened = config::ReloadingProvider::Open(
        inventory_.config, {.tickets = std::bind_front(&controller::Tickets::Issue, &tickets), .report = report});
    if (!opened.ok()) return opened.status();
    options().providers_file_status = std::bind_front(&config::ReloadingProvider::status, opened->get());
    options().providers_generation = std::bind_front(&config::ReloadingProvider::generation, opened->get());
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
    ProvisionerOptions& provisioner = options().driver.provisioner;
    provisioner.listing_lag = provisioner.machines_interval = absl::Seconds(5);
    return &fake_cloud_->provider();
  }

  InventoryFlags inventory_;
  std::string journal_;
  std::string fake_kubeconfig_;
  std::unique_ptr<config::ReloadingProvider> reloading_;
  std::unique_ptr<CloudProvider> provider_;
  std::unique_ptr<fake_cloud::Cloud> fake_cloud_;
};

}  // namespace

std::unique_ptr<Command> MakeRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace stowage::cli
