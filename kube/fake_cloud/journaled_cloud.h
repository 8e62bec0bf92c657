// A cloud whose whole state follows from a journal. A call decides under the journal's lock and appends a line, and
// only reading a line changes the state, so a replica or a restart comes to the same one.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "kube/fake_cloud/events.h"
#include "kube/fake_cloud/journal.h"
#include "providers/fake/ledger.h"

namespace stowage::fake_cloud {

// A machine that has booted. Its Node has the machine's name.
struct Host {
  std::string id;
  std::string name;
  std::shared_ptr<const NodeFacts> node;
  bool registered = false;               // it has had a Node, which may have been deleted since
  bool plugins_up = false;               // its late resources are due
  absl::Duration shutdown;               // how long its pods take to end
  std::span<const DeviceSlice> devices;  // in the cloud's catalog
};

class JournaledCloud final : public CloudProvider {
 public:
  static absl::StatusOr<std::unique_ptr<JournaledCloud>> Open(const std::string& path, Inventory inventory,
                                                              std::function<absl::Time()> clock);

  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& request) override;
  LaunchResult Launch(const LaunchRequest& request) override;
  absl::Status Terminate(const MachineRequest& request) override;
  absl::StatusOr<Machine> GetMachine(const MachineRequest& request) override;
  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& request) override;
  absl::StatusOr<std::vector<Interruption>> PollInterruptions(const PollInterruptionsRequest& request) override;
  // What the last line of that event says, for any class.
  absl::StatusOr<Inspection> Inspect(const InspectRequest& request) override;

  absl::StatusOr<std::vector<Host>> Hosts(const CallContext& context);
  // Whether a machine of this cloud had the id, and is gone, as of the last call that read the journal.
  bool HasEnded(const std::string& id);
  // NotFound if the machine is gone.
  absl::Status NoteRegistered(const MachineRequest& request);
  // About the lines that were read since the last call, and could not be followed.
  std::vector<std::string> TakeWarnings();
  absl::Time Now() const { return clock_(); }

 private:
  struct Live {
    Machine machine;
    std::shared_ptr<const NodeFacts> node;
    std::optional<fake::Lease> lease;  // missing if this catalog had no room for it
    std::span<const DeviceSlice> devices;
    absl::Time booted = absl::InfiniteFuture();
    absl::Time ends = absl::InfiniteFuture();
    std::optional<absl::Duration> notice_to_give;
    bool registered = false;
    bool lost = false;
    bool hidden = false;  // it runs, but no call finds it
  };
  struct StockRule {
    Requirements scope;
    bool sold_out = false;
  };

  JournaledCloud(std::shared_ptr<const Catalog> catalog, std::unique_ptr<Journal> journal,
                 std::function<absl::Time()> clock)
      : clock_(std::move(clock)), catalog_(std::move(catalog)), journal_(std::move(journal)), ledger_(catalog_) {}

  // Runs `work` with both locks held and the state up to date.
  template <typename Result = absl::Status, typename Work>
  Result Locked(const CallContext& context, Work work);
  absl::Status ReadOn();
  absl::Status Write(std::string line);
  absl::Status WriteWhatIsDue();
  absl::Status Apply(Event event);
  absl::Status ApplyLaunch(Event event);

  absl::Status LaunchOnce(const LaunchRequest& request, LaunchResult& result);
  bool SoldOut(const Offering& offering) const;
  std::optional<fake::Lease> TakeStock(const Offering& offering, const Labels& more, std::vector<Shortage>& shortages);

  std::function<absl::Time()> clock_;
  std::shared_ptr<const Catalog> catalog_;

  std::mutex mutex_;  // guards the rest
  std::unique_ptr<Journal> journal_;
  int64_t lines_read_ = 0;
  std::vector<std::string> warnings_;

  fake::Ledger ledger_;
  std::vector<StockRule> stock_rules_;  // the last that matches holds
  std::map<std::string, Live> live_;    // by id
  std::set<std::string> ended_;
  std::map<std::string, Machine> made_by_token_;
  std::vector<Interruption> notices_;
  Inspection inspection_;
  absl::Duration launch_delay_;
  absl::Duration boot_delay_ = absl::Seconds(1);
  absl::Duration resources_delay_ = absl::Seconds(2);
  absl::Duration shutdown_delay_;
};

}  // namespace stowage::fake_cloud
