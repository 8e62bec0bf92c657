#include "core/provision/seating.h"

#include <algorithm>
#include <numeric>

namespace stowage::provision {

void Seating::Read(const std::vector<PodSet>& sets, const NameIndex& names, size_t workers) {
  first_seat_.assign(1, 0);
  for (const PodSet& set : sets) first_seat_.push_back(first_seat_.back() + set.pods.size());
  seats_.resize(first_seat_.back());
  tallies_.clear();
  with_terminating_pods_.clear();
  for (size_t at = 0; at < sets.size(); ++at)
    tallies_.push_back(ReadSet(sets[at], names, seats_.data() + first_seat_[at]));
  std::ranges::sort(with_terminating_pods_);
  with_terminating_pods_.erase(std::unique(with_terminating_pods_.begin(), with_terminating_pods_.end()),
                               with_terminating_pods_.end());
  GroupByWorker(sets, workers);
}

Seating::Tally Seating::ReadSet(const PodSet& set, const NameIndex& names, int* seats) {
  Tally tally;
  if (set.role == PodRole::kHeadroom) {
    std::fill_n(seats, set.pods.size(), kNowhere);
    return tally;
  }
  for (const Pod& pod : set.pods) {
    const int seat = *seats++ = pod.node.empty() ? kUnbound : names.Find(pod.node);
    tally.unbound += seat == kUnbound ? 1 : 0;
    if (!pod.terminating) continue;
    ++tally.terminating;
    if (seat >= 0) with_terminating_pods_.push_back(seat);
  }
  return tally;
}

void Seating::GroupByWorker(const std::vector<PodSet>& sets, size_t workers) {
  first_pod_.assign(workers + 1, 0);
  for (const int seat : seats_) {
    if (seat >= 0) ++first_pod_[seat + 1];
  }
  std::partial_sum(first_pod_.begin(), first_pod_.end(), first_pod_.begin());
  pods_.resize(first_pod_.back());
  std::vector<size_t> next = first_pod_;
  const int* seat = seats_.data();
  for (const PodSet& set : sets) {
    for (const Pod& pod : set.pods) {
      if (const int worker = *seat++; worker >= 0) pods_[next[worker]++] = {&set, &pod};
    }
  }
}

}  // namespace stowage::provision
