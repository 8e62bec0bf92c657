#include "core/provision/seating.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/problem/prefetch.h"

namespace stowage::provision {

void Seating::Read(const std::vector<PodSet>& sets, const NameIndex& names, size_t workers) {
  sets_ = &sets;
  first_seat_.assign(1, 0);
  for (const PodSet& set : sets) first_seat_.push_back(first_seat_.back() + static_cast<int>(set.pods.size()));
  seats_.resize(first_seat_.back());
  links_.resize(first_seat_.back());
  tallies_.assign(sets.size(), {});
  last_on_.assign(workers, -1);
  pods_on_.resize(workers);
  for (std::vector<BoundPod>& pods : pods_on_) pods.clear();
  with_terminating_pods_.clear();

  // Each pod waits in this queue while the name of its node is fetched.
  constexpr int kWaiting = 32;
  constexpr size_t kSetsAhead = 2;
  std::array<const Pod*, kWaiting> queue = {};
  int number = 0;
  for (size_t set = 0; set < sets.size(); ++set) {
    if (set + kSetsAhead < sets.size()) core::Prefetch(sets[set + kSetsAhead].pods);
    for (const Pod& pod : sets[set].pods) {
      core::Prefetch(pod.node);
      links_[number].set = static_cast<int>(set);
      if (const Pod* due = std::exchange(queue[number % kWaiting], &pod)) Seat(number - kWaiting, *due, names);
      ++number;
    }
  }
  for (int left = std::max(number - kWaiting, 0); left < number; ++left) Seat(left, *queue[left % kWaiting], names);

  std::ranges::sort(with_terminating_pods_);
  with_terminating_pods_.erase(std::unique(with_terminating_pods_.begin(), with_terminating_pods_.end()),
                               with_terminating_pods_.end());
}

inline void Seating::Seat(int number, const Pod& pod, const NameIndex& names) {
  Link& link = links_[number];
  int& seat = seats_[number] = kNowhere;
  if ((*sets_)[link.set].role == PodRole::kHeadroom) return;
  seat = pod.node.empty() ? kUnbound : names.Find(pod.node);
  if (seat >= 0) link.earlier = std::exchange(last_on_[seat], number);
  if (seat == kUnbound) ++tallies_[link.set].unbound;
  if (!pod.terminating) return;
  ++tallies_[link.set].terminating;
  if (seat >= 0) with_terminating_pods_.push_back(seat);
}

void Seating::ListPods(size_t worker) {
  std::vector<BoundPod>& pods = pods_on_[worker];
  for (int number = std::exchange(last_on_[worker], -1); number >= 0; number = links_[number].earlier) {
    const int set = links_[number].set;
    pods.push_back({&(*sets_)[set], &(*sets_)[set].pods[number - first_seat_[set]]});
  }
  std::ranges::reverse(pods);
}

}  // namespace stowage::provision
