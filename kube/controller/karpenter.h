// Finds the pending pods that Karpenter will buy for, so that two autoscalers do not buy for one pod.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "kube/controller/background.h"
#include "kube/controller/snapshot.h"

namespace stowage::controller {

// Lists again when the pools' classes change, or the last listing is old. If that fails, the old listing stands.
class CatalogCache {
 public:
  explicit CatalogCache(Lister lister) : lister_(std::move(lister)) {}

  // Sets the problem's catalog. `generation` is Snapshot::provider_generation.
  absl::Status Fill(Problem& problem, int64_t generation, const Cancellation& cancellation);
  // Of the last listing, even where an older one stands in.
  const absl::Status& status() const { return status_; }

 private:
  Lister lister_;
  std::pair<std::vector<NodePool>, std::vector<NodeClass>> asked_;
  std::pair<std::vector<NodePool>, std::vector<NodeClass>> named_;
  absl::StatusOr<std::shared_ptr<const Catalog>> catalog_;
  absl::Status status_;
  int64_t generation_ = 0;
  absl::Time expires_ = absl::InfinitePast();
};

// The pools that Karpenter can launch from, with their overlays and classes.
Problem KarpenterRules(const Mirror& mirror);

class KarpenterShare {
 public:
  // Pods are judged in the background, and `wake` is called when that is done.
  KarpenterShare(Lister lister, std::function<void()> wake) : catalogs_(std::move(lister)), judge_(std::move(wake)) {}

  // Takes out of the problem Karpenter's pods, and those that are still being judged. Returns a notice for each pod
  // that is newly Karpenter's. Pods that cannot be judged stay in: a machine too many costs less than one too few.
  std::vector<Notice> Hide(const Mirror& mirror, Reading& reading, absl::Time now);
  // When pods that are still pending are judged again: Karpenter's pool may have reached its limits since.
  absl::Time wake_at() const { return judge_.busy() ? absl::InfiniteFuture() : next_review_; }

 private:
  struct Verdicts {
    std::map<std::string, bool> is_theirs;  // by pod
    std::vector<NodePool> pools;            // that they hold for
    absl::Status status;
  };

  void StartJudging(const Mirror& mirror, const Reading& reading, absl::Time now);
  void TakeVerdicts(const Mirror& mirror, absl::Duration patience, std::vector<Notice>& notices);

  CatalogCache catalogs_;  // the judge's own
  Problem rules_;
  std::map<std::string, bool> is_theirs_;  // by pending pod
  absl::Time next_review_ = absl::InfiniteFuture();
  Background<Verdicts> judge_;
};

}  // namespace stowage::controller
