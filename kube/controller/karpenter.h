// Finds the pending pods that Karpenter will buy for, so that two autoscalers never buy for one pod.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "kube/controller/mirror.h"
#include "kube/controller/options.h"

namespace stowage::controller {

// Lists again when the pools' classes change, or the last listing is old.
class CatalogCache {
 public:
  explicit CatalogCache(Lister lister) : lister_(std::move(lister)) {}

  // Sets the problem's catalog.
  absl::Status Fill(Problem& problem, absl::Time now);

 private:
  Lister lister_;
  std::pair<std::vector<NodePool>, std::vector<NodeClass>> asked_;
  std::pair<std::vector<NodePool>, std::vector<NodeClass>> named_;
  absl::StatusOr<std::shared_ptr<const Catalog>> catalog_;
  absl::Time expires_ = absl::InfinitePast();
};

// The pools that Karpenter can launch from, with their overlays and classes.
Problem KarpenterRules(const Mirror& mirror);

class KarpenterShare {
 public:
  explicit KarpenterShare(Lister lister) : catalogs_(std::move(lister)) {}

  // Takes Karpenter's pods out of the problem, and returns a notice for each that is new. After an error, it has
  // taken all those that it could not judge.
  absl::StatusOr<std::vector<Notice>> Hide(const Mirror& mirror, Problem& problem, absl::Time now);
  // When pods that are still pending are judged again: Karpenter's pool may have reached its limits since.
  absl::Time wake_at() const { return next_review_; }

 private:
  absl::StatusOr<std::vector<Notice>> Judge(const Mirror& mirror, Problem problem, absl::Time now);

  CatalogCache catalogs_;
  Problem rules_;
  std::map<std::string, bool> is_theirs_;  // by pending pod
  absl::Time next_review_ = absl::InfiniteFuture();
};

}  // namespace stowage::controller
