// The providers of a file, which follow its edits without a restart. Link stowage::config.
//
//   auto cloud = config::ReloadingProvider::Open("providers.yaml", {.report = [](const absl::Status& outcome) {...}});
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "providers/common/forwarding.h"
#include "providers/config/config.h"
#include "stowage/internal/clock.h"

namespace stowage::config {

struct ReloadOptions {
  TicketOffice tickets;  // goes to each load
  // Told of each swap, and once of each version of the file that is refused.
  std::function<void(const absl::Status& outcome)> report;
  absl::Duration interval = absl::Seconds(3);  // if it is infinite, only Look looks at the file
  // For tests.
  std::function<absl::StatusOr<ProvidersFile>(const std::string& path, const TicketOffice&)> load = LoadProviders;
  std::function<absl::Time()> clock = internal::SteadyNow;
};

// A changed file is loaded whole, and takes over unless it is faulty, renames the cluster, or would lose sight of a
// running machine. The providers that it replaces finish what they began: calls under way, launches with no clear
// answer yet, machines that only they show, and notices that they have fetched.
class ReloadingProvider final : public providers::Forwarding {
 public:
  // Errors are those of LoadProviders. A pipe is read once and never again.
  static absl::StatusOr<std::unique_ptr<ReloadingProvider>> Open(const std::string& path, ReloadOptions options);
  ~ReloadingProvider() override;

  // Why the file as it stands is not the one in use, if it was refused.
  absl::Status status() const;
  // 1 at first, and one more with each swap.
  int64_t generation() const;
  // A change counts once two looks in a row find it, as a file that is half written may well be valid. For one thread
  // at a time.
  void Look();

  LaunchResult Launch(const LaunchRequest& request) override;
  absl::Status Terminate(const MachineRequest& request) override;
  absl::StatusOr<Machine> GetMachine(const MachineRequest& request) override;
  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& request) override;
  absl::StatusOr<std::vector<Interruption>> PollInterruptions(const PollInterruptionsRequest& request) override;

 private:
  using Cloud = std::shared_ptr<CloudProvider>;
  // Something that is left to one version of the providers.
  struct Duty {
    Cloud cloud;
    absl::Time since;
    std::string region;  // of a machine
  };
  using Duties = std::map<std::string, Duty>;

  ReloadingProvider(std::string path, ReloadOptions options, ProvidersFile file, std::string stamp);

  Cloud Inner() const override;
  Cloud CloudOf(const std::string& machine_id) const;
  void Forget(Duties& duties, const std::string& key);
  void DropStaleDuties();
  absl::Status CheckSight(CloudProvider& next) const;
  void Swap(ProvidersFile file);
  void Refuse(const std::string& stamp, const absl::Status& why, absl::Duration rest);

  const std::string path_;
  const ReloadOptions options_;
  const Cancellation closing_;

  // Look's own.
  std::string cluster_;
  std::string stamp_in_use_;
  std::string stamp_seen_;
  std::string stamp_refused_;
  absl::Time next_try_;

  // Guards the rest. No provider is destroyed under it, as that waits for its overdue calls.
  mutable std::mutex mutex_;
  Cloud current_;
  absl::Status status_;
  int64_t generation_ = 1;
  bool comparing_ = false;    // a swap may follow, so no listing of the current providers ends a duty
  bool polled_ = false;       // the current providers have been asked for notices
  Duties open_launches_;      // by idempotency key
  Duties unlisted_machines_;  // by id: launched here, and not yet in a listing of the current providers
  Duties unread_notices_;     // by the generation that may hold some
  std::condition_variable wake_;
  std::thread looker_;
};

}  // namespace stowage::config
