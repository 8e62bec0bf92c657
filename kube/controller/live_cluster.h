// The provisioner's way to a real cluster, for one term as its leader.
#pragma once

#include <atomic>
#include <limits>

#include "kube/controller/adoption.h"
#include "kube/controller/claim_store.h"
#include "kube/controller/feed.h"
#include "kube/controller/guarded_cloud.h"
#include "kube/controller/karpenter.h"
#include "kube/controller/pool_status.h"
#include "kube/controller/steerer.h"

namespace stowage::controller {

class LiveCluster final : public ClusterAccess {
 public:
  // All of these outlive it.
  LiveCluster(const Options& options, Feed& feed, GuardedCloud& cloud, const Writer& writer, Reporter& reporter,
              Metrics& metrics);

  absl::StatusOr<Snapshot> Read() override;
  void Apply(const Actions& actions) override;

  // From any thread: whether work of its own is due, which the provisioner does not know of.
  bool IsDue(absl::Time now) const { return due_ <= absl::ToUnixMillis(now); }
  // Once the driver has stopped: opens the ready nodes, as no successor may come.
  void StopSteering();

 private:
  std::set<std::string> KeepNodes(bool steering);
  void Evict(const std::vector<std::string>& pods, const std::set<std::string>& uncordoned);
  void DeleteNodes(const std::vector<std::string>& nodes);

  const Options* options_;
  Feed* feed_;
  GuardedCloud* cloud_;
  const Writer* writer_;
  Reporter* reporter_;
  Metrics* metrics_;

  Mirror mirror_;
  KarpenterShare karpenter_;
  ClaimStore claims_;
  NodeKeeper nodes_;
  Steerer steerer_;
  PoolStatus pools_;
  Adopter adopter_;

  // As of the last Read.
  Problem problem_;
  std::map<std::string, std::string> claims_of_nodes_;
  absl::Time read_at_;
  std::atomic<int64_t> due_ = std::numeric_limits<int64_t>::max();  // in Unix milliseconds
};

}  // namespace stowage::controller
