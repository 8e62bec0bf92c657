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
  // In the order of the snapshot. They are listed on first use, as a pass looks at few workers' pods.
  std::span<BoundPod> PodsOn(size_t worker) {
    if (last_on_[worker] >= 0) ListPods(worker);
    return pods_on_[worker];
  }
  // The workers that have a terminating pod, each once.
  const std::vector<int>& with_terminating_pods() const { return with_terminating_pods_; }

 private:
  // Chains the pods of one worker.
  struct Link {
    int set = 0;
    int earlier = -1;
  };

  void Seat(int number, const Pod& pod, const NameIndex& names);
  void ListPods(size_t worker);

  const std::vector<PodSet>* sets_ = nullptr;
  std::vector<int> seats_;  // these two are by the pod's number, counted through all sets
  std::vector<Link> links_;
  std::vector<int> first_seat_;  // by set, and then the end
  std::vector<Tally> tallies_;
  std::vector<int> last_on_;  // by worker, the end of its chain until its pods are listed
  std::vector<std::vector<BoundPod>> pods_on_;
  std::vector<int> with_terminating_pods_;
};

// A worker's pods, as a range.
class SeatedPods {
 public:
  SeatedPods() = default;
  SeatedPods(Seating& seating, size_t worker) : seating_(&seating), worker_(worker) {}

  const BoundPod* begin() const { return pods().data(); }
  const BoundPod* end() const { return begin() + pods().size(); }

 private:
  std::span<BoundPod> pods() const { return seating_ == nullptr ? std::span<BoundPod>() : seating_->PodsOn(worker_); }

  Seating* seating_ = nullptr;
  size_t worker_ = 0;
};

}  // namespace stowage::provision
