// Which nodes kube-scheduler's default filters let a pod onto.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "sim/scheduler/cache.h"
#include "stowage/verify.h"

namespace stowage::sim {

// In the order in which they are tried. Those after kRoom read other nodes' pods too.
enum class Filter { kNone, kNodeState, kAdmission, kRoom, kVolumes, kAntiAffinity, kAffinity, kSpread };

// Why the filter keeps such a pod off the host, with the verifier's code for the rule.
Violation Describe(Filter filter, const PodKind& kind, const Host& host);

// For one attempt: the cache must not change while this is used.
class Filters {
 public:
  Filters(const Cache& cache, const WaitingPod& pod);

  // The pods that are nominated to the node count as if they ran on it, unless their priority is lower.
  bool Pass(const Host& host) const { return Objection(host) == Filter::kNone; }
  Filter Objection(const Host& host) const;

 private:
  using Rivals = std::span<const PodKind* const>;
  struct Counted {
    const Term* term;
    Tally pods;
  };
  struct Spread : Counted {
    int lowest = std::numeric_limits<int>::max();
    int next_lowest = std::numeric_limits<int>::max();
  };

  void CountSpread(const Cache& cache, const Term& term);
  void CountPartners(const Cache& cache);
  bool FitsBeside(const Host& host, Rivals rivals) const;
  bool KeepsSpread(const Spread& spread, const Host& host, Rivals rivals) const;
  bool HasPartner(const Host& host) const;
  bool IsRepelled(const Host& host, Rivals rivals) const;

  const WaitingPod* pod_;
  const PodKind* kind_;
  std::vector<Spread> spreads_;
  std::vector<Counted> affinities_;
  bool is_first_of_its_kind_ = false;
  std::vector<Counted> repellents_;  // by the pod's anti-affinities, and by those that select it
  std::vector<Counted> volumes_;     // that other pods have tied to a domain
  bool volume_is_taken_ = false;
};

}  // namespace stowage::sim
