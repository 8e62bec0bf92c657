// The cloud as the provisioner may use it: changed only while this replica leads. Counts and logs calls.
#pragma once

#include <functional>

#include "kube/controller/reporter.h"
#include "stowage/cloud_provider.h"

namespace stowage::controller {

class GuardedCloud final : public CloudProvider {
 public:
  GuardedCloud(CloudProvider& cloud, std::function<bool()> leading, Reporter& reporter, Metrics& metrics);

  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& request) override;
  LaunchResult Launch(const LaunchRequest& request) override;
  absl::Status Terminate(const MachineRequest& request) override;
  absl::StatusOr<Machine> GetMachine(const MachineRequest& request) override;
  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& request) override;
  absl::StatusOr<std::vector<Interruption>> PollInterruptions(const PollInterruptionsRequest& request) override;
  absl::StatusOr<Inspection> Inspect(const InspectRequest& request) override;
  absl::Status Sweep(const SweepRequest& request) override;

 private:
  void Count(const char* call, const absl::Status& status, std::string_view subject = {}) const;
  template <typename T>
  absl::StatusOr<T> Counted(const char* call, absl::StatusOr<T> result, std::string_view subject = {}) const {
    Count(call, result.status(), subject);
    return result;
  }

  CloudProvider* cloud_;
  std::function<bool()> leading_;
  Reporter* reporter_;
  Metrics* metrics_;
};

}  // namespace stowage::controller
