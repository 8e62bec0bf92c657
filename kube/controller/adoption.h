// Takes over the nodes that users hand to the controller, and keeps its hands off all others.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "kube/controller/metrics.h"
#include "kube/controller/mirror.h"
#include "stowage/cloud_provider.h"

namespace stowage::controller {

// The cloud as the provisioner may see it. The provisioner terminates machines that no claim names, so those of nodes
// that the controller neither launched nor adopted are left out of listings. Counts every call.
class GuardedCloud final : public CloudProvider {
 public:
  GuardedCloud(CloudProvider& cloud, Metrics& metrics) : cloud_(&cloud), metrics_(&metrics) {}

  void NoteStrangers(const Mirror& mirror, const std::map<std::string, std::string>& claims_of_nodes);

  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& request) override;
  LaunchResult Launch(const LaunchRequest& request) override;
  absl::Status Terminate(const MachineRequest& request) override;
  absl::StatusOr<Machine> GetMachine(const MachineRequest& request) override;
  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& request) override;
  absl::StatusOr<std::vector<Interruption>> PollInterruptions(const PollInterruptionsRequest& request) override;

 private:
  void Count(const char* call, const absl::Status& status) const;
  template <typename T>
  absl::StatusOr<T> Counted(const char* call, absl::StatusOr<T> result) const {
    Count(call, result.status());
    return result;
  }

  CloudProvider* cloud_;
  Metrics* metrics_;
  std::mutex mutex_;
  std::set<std::string> strangers_;  // folded provider ids
};

class Adopter {
 public:
  struct Outcome {
    std::vector<Claim> claims;  // to be stored
    std::vector<Notice> notices;
  };

  // Looks at the unclaimed nodes that have kAdoptAnnotation, each once a minute at most.
  Outcome Review(const Mirror& mirror, const std::map<std::string, std::string>& claims_of_nodes, CloudProvider& cloud,
                 absl::Time now);

 private:
  std::map<std::string, absl::Time> tried_;  // by node and pool
};

}  // namespace stowage::controller
