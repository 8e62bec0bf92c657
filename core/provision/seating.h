// Which worker each pod is on. Pods are most of a snapshot, so a pass reads them once, here, and then goes by numbers.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/provision/name_index.h"
#include "stowage/pod.h"

namespace stowage::provision {

struct BoundPod {
  const PodSet* set;
  const Pod* pod;
  // Terminating for longer than it may, so it is as good as gone.
  bool stuck = false;

  std::string Name() const { return set->namespace_name + '/' + pod->name; }
};

// Sets and workers go by their index. It is good for one pass, and outlasts that only so that its memory is reused.
class Seating {
 public:
  // Seats that are no worker. Headroom is nowhere, and so is a pod on a node that is not known.
  static constexpr int kNowhere = NameIndex::kMissing;
  static constexpr int kUnbound = -2;

  struct Tally {
    int unbound = 0;
    int terminating = 0;
  };

  void Read(const std::vector<PodSet>& sets, const NameIndex& names, size_t workers);

  // One for each of the set's `pods`.
  std::span<const int> SeatsOf(size_t set) const {
    return std::span(seats_).subspan(first_seat_[set], first_seat_[set + 1] - first_seat_[set]);
  }
  const Tally& TallyOf(size_t set) const { return tallies_[set]; }
  // In the order of the snapshot. None is marked as stuck yet.
  std::span<BoundPod> PodsOn(size_t worker) {
    return std::span(pods_).subspan(first_pod_[worker], first_pod_[worker + 1] - first_pod_[worker]);
  }
  // The workers that have a terminating pod, each once.
  const std::vector<int>& with_terminating_pods() const { return with_terminating_pods_; }

 private:
  Tally ReadSet(const PodSet& set, const NameIndex& names, int* seats);
  void GroupByWorker(const std::vector<PodSet>& sets, size_t workers);

  std::vector<int> seats_;
  std::vector<size_t> first_seat_;  // by set, and then the end
  std::vector<Tally> tallies_;
  std::vector<BoundPod> pods_;
  std::vector<size_t> first_pod_;  // by worker, and then the end
  std::vector<int> with_terminating_pods_;
};

}  // namespace stowage::provision
