// A provider that passes every call to another. A wrapper overrides only what it changes. Header only.
#pragma once

#include <memory>

#include "stowage/cloud_provider.h"

namespace stowage::providers {

class Forwarding : public CloudProvider {
 public:
  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& request) override {
    return Inner()->ListOfferings(request);
  }
  LaunchResult Launch(const LaunchRequest& request) override { return Inner()->Launch(request); }
  absl::Status Terminate(const MachineRequest& request) override { return Inner()->Terminate(request); }
  absl::StatusOr<Machine> GetMachine(const MachineRequest& request) override { return Inner()->GetMachine(request); }
  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& request) override {
    return Inner()->ListMachines(request);
  }
  absl::StatusOr<std::vector<Interruption>> PollInterruptions(const PollInterruptionsRequest& request) override {
    return Inner()->PollInterruptions(request);
  }
  absl::StatusOr<Inspection> Inspect(const InspectRequest& request) override { return Inner()->Inspect(request); }
  absl::Status Sweep(const SweepRequest& request) override { return Inner()->Sweep(request); }

 protected:
  // Asked at each call, and held until that ends.
  virtual std::shared_ptr<CloudProvider> Inner() const = 0;
};

}  // namespace stowage::providers
