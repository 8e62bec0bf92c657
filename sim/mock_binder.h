// Binds pods where a policy places them, if the scheduler's filters and the rules of groups allow it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/refusals.h"
#include "sim/scheduler/scheduler.h"

namespace stowage::sim {

// A placement that only the bindings of other pods can make valid, by a spread or an affinity, waits for them. Those
// that are returned are to be bound at once, in order.
class MockBinder {
 public:
  // All three outlive this. A trusted policy is held only to the rules that concern one node.
  MockBinder(Scheduler& scheduler, const Problem& cluster, Refusals& refusals, bool trusted)
      : scheduler_(&scheduler), cluster_(&cluster), refusals_(&refusals), trusted_(trusted) {}

  // The writes that are marked as `lost` do not arrive, but are no fault of the policy's.
  std::vector<Placement> Place(const std::vector<Placement>& placements, const std::vector<bool>& lost);
  std::vector<Placement> Retry();
  void RefuseWaiting();
  bool IsWaiting(const std::string& pod) const { return waiting_.contains(pod); }

  // Whether it names a pending pod and a node. If not, it is counted as refused.
  bool Names(const Placement& placement);
  // Counts those that could not be bound now.
  void CountRefusals(const std::vector<Placement>& placements);

 private:
  struct Attempt {
    Placement placement;
    const PodKind* kind = nullptr;
    Host* host = nullptr;
    bool lost = false;
    std::optional<Violation> fault;
    bool may_wait = false;  // with a fault
  };

  bool Exists(const Placement& placement) const {
    return scheduler_->FindPending(placement.pod) != nullptr && scheduler_->cache().FindHost(placement.node) != nullptr;
  }
  Attempt AttemptOf(const Placement& placement, bool lost) const;
  std::vector<Attempt*> Order(std::vector<Attempt*> attempts);
  bool DropBrokenGroups(const std::vector<Attempt>& attempts, std::vector<Attempt*>& passed) const;
  std::vector<Placement> Settle(std::vector<Attempt> attempts);

  Scheduler* scheduler_;
  const Problem* cluster_;
  Refusals* refusals_;
  bool trusted_;
  struct Waiting {
    std::string node;
    Violation fault;
  };
  std::map<std::string, Waiting> waiting_;  // by pod
};

}  // namespace stowage::sim
