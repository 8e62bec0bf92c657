// The provisioner's way to a real cluster, for one term as its leader.
#pragma once

#include <atomic>
#include <limits>

#include "kube/controller/claim_store.h"
#include "kube/controller/deletion_costs.h"
#include "kube/controller/evictor.h"
#include "kube/controller/feed.h"
#include "kube/controller/karpenter.h"
#include "kube/controller/pool_status.h"
#include "kube/controller/price_gap.h"
#include "kube/controller/reserver.h"
#include "kube/controller/steerer.h"
#include "kube/controller/unclaimed.h"

namespace stowage::controller {

class LiveCluster final : public ClusterAccess {
 public:
  // All of these outlive it.
  LiveCluster(const Options& options, Feed& feed, CloudProvider& cloud, const Writer& writer, Reporter& reporter,
              Metrics& metrics);

  absl::StatusOr<Snapshot> Read() override;
  // The snapshot is good until the next read.
  absl::StatusOr<std::shared_ptr<Snapshot>> ReadShared() override;
  void Apply(const Actions& actions) override;

  // From any thread: whether work of its own is due, which the provisioner does not know of.
  bool IsDue() const {
    return answered_ || due_ <= absl::ToUnixMillis(internal::SteadyNow()) ||
           generation_ != ProvidersGeneration(*options_);
  }
  // Once the driver has stopped: opens the ready nodes and shuns none, as no successor may come.
  void StopSteering();

 private:
  void Steer(const Actions& actions);
  bool Redirect(const Actions& actions);
  std::set<std::string> KeepNodes(bool steering);
  std::set<std::string> Unprepared(std::set<std::string> unkept) const;
  void Evict(const std::vector<std::string>& pods);
  void TellRemoved(const Evictor::Outcome& outcome, bool evicted);
  std::optional<RemovalCause> CauseOfDrain(const std::string& node) const;
  void ShowState();
  void ShowStatuses(const Actions& actions);

  const Options* options_;
  Feed* feed_;
  Reporter* reporter_;
  Metrics* metrics_;

  std::atomic<bool> answered_ = false;   // work in the background has ended since the last Read
  std::atomic<int64_t> generation_ = 0;  // of the providers, at the last Read
  Mirror mirror_;
  KarpenterShare karpenter_;
  ClaimConditions conditions_;
  ClaimStore claims_;
  NodeKeeper nodes_;
  Reserver reserver_;
  Steerer steerer_;
  DeletionCosts costs_;
  Inspector inspector_;
  PoolStatus pools_;
  StatusWriter pool_writer_;
  StatusWriter class_writer_;
  StatusWriter request_writer_;
  Evictor evictor_;
  UnclaimedNodes unclaimed_;
  PriceGap price_gap_;

  std::set<std::string> shunned_;
  absl::Time scheduler_knows_ = absl::InfinitePast();  // of the gates that steer successors, by the steady clock

  Reading last_;                                                    // of the last Read that worked
  absl::Time read_at_;                                              // this and the next are by the steady clock
  std::atomic<int64_t> due_ = std::numeric_limits<int64_t>::max();  // in milliseconds
};

}  // namespace stowage::controller
