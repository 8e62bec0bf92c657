#include <utility>

#include "stowage/catalog_provider.h"

namespace stowage {
namespace {

class CatalogProvider final : public CloudProvider {
 public:
  explicit CatalogProvider(Inventory inventory) : inventory_(std::move(inventory)) {}

  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& /*request*/) override { return inventory_; }
  LaunchResult Launch(const LaunchRequest& /*request*/) override {
    return {.machine = absl::UnimplementedError("a catalog lists offerings, but cannot launch them")};
  }
  absl::Status Terminate(const MachineRequest& request) override { return GetMachine(request).status(); }
  absl::StatusOr<Machine> GetMachine(const MachineRequest& /*request*/) override {
    return absl::NotFoundError("a catalog has no machines");
  }
  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& /*request*/) override { return MachineList(); }

 private:
  const Inventory inventory_;
};

}  // namespace

std::unique_ptr<CloudProvider> MakeCatalogProvider(Inventory inventory) {
  return std::make_unique<CatalogProvider>(std::move(inventory));
}

}  // namespace stowage
