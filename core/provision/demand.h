// Takes out of a snapshot the pending pods that nothing may be bought for, and puts in those that requests stand for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/provision/pass.h"

namespace stowage::provision {

// The most pods that Kubernetes supports in a cluster. Each replica is given a name, and may be given a machine.
inline constexpr int64_t kMostReplicas = 150'000;

class RealDemand {
 public:
  // `seen` outlives this. It is copied only if something must change.
  RealDemand(const Snapshot& seen, const State& state);

  const Snapshot& snapshot() const { return narrowed_ ? *narrowed_ : *seen_; }
  // Raises an alarm for what was taken out.
  void Report(ProvisionPass& pass) const;

 private:
  Snapshot& Copy() { return narrowed_ ? *narrowed_ : narrowed_.emplace(*seen_); }
  Problem& Edit() { return Copy().problem; }
  void DropPlanningOnly();
  void DropExcessReplicas();

  const Snapshot* seen_;
  std::optional<Snapshot> narrowed_;
  std::vector<std::string> excesses_;
};

}  // namespace stowage::provision
