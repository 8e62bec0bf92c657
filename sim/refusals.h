// The list of a policy's refused actions.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "core/problem/reasons.h"
#include "stowage/simulator.h"
#include "stowage/verify.h"

namespace stowage::sim {

class Refusals {
 public:
  static constexpr char kLaunch[] = "launch";
  static constexpr char kPlace[] = "place";
  static constexpr char kEvict[] = "evict";
  static constexpr char kRemove[] = "remove";

  // `clock` outlives this.
  Refusals(absl::Time start, const absl::Time& clock) : start_(start), clock_(&clock) {}

  void Add(const char* action, const std::string& subject, const Violation& why) {
    const auto [known, is_new] = index_.try_emplace({action, subject, why.rule}, list_.size());
    if (is_new) list_.push_back({action, subject, why.rule, why.message, *clock_ - start_});
    ++list_[known->second].count;
  }

  void Summarise(SimulationReport& report) const {
    report.refusals = list_;
    for (const RefusedAction& each : list_) {
      if (each.action == kPlace) report.refused_placements += each.count;
      if (each.action == kEvict && each.reason == reason::kPodDisruptionBudget) report.refused_evictions += each.count;
    }
  }

 private:
  absl::Time start_;
  const absl::Time* clock_;
  std::vector<RefusedAction> list_;
  std::map<std::tuple<std::string, std::string, std::string>, size_t> index_;
};

}  // namespace stowage::sim
