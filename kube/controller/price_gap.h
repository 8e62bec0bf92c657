// Shows how far the cluster's price is from the least that its pods could cost.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "kube/controller/karpenter.h"
#include "kube/controller/reporter.h"

namespace stowage::controller {

class PriceGap {
 public:
  // `wake` is called from another thread when a solve has ended.
  PriceGap(const Options& options, Reporter& reporter, Metrics& metrics, std::function<void()> wake);

  // Publishes the last solve, and starts another in the background if one is due by this steady time and the cluster
  // has changed.
  void Review(const Reading& reading, absl::Time now);
  absl::Time wake_at() const { return solver_.busy() ? absl::InfiniteFuture() : next_review_; }
  bool busy() const { return solver_.busy(); }

 private:
  // The cluster less its pending pods, and which of its nodes are priced.
  struct Question {
    Problem problem;
    std::set<std::string> nodes;
    std::set<std::string> closed_pools;
    int64_t provider_generation = 0;

    bool SameAs(const Question& other) const;
  };
  struct Answer {
    Money price;
    Money lower_bound;
  };

  static Question QuestionOf(const Reading& reading);
  absl::StatusOr<Answer> Work(Question question, const Cancellation& cancellation);

  absl::Duration look_interval_;
  Reporter* reporter_;
  Metrics* metrics_;
  Question last_;
  absl::Time next_review_ = absl::InfiniteFuture();
  CatalogCache catalogs_;  // the solver's own
  Background<absl::StatusOr<Answer>> solver_;
};

}  // namespace stowage::controller
