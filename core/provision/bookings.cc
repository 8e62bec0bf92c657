#include "core/provision/bookings.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "core/problem/pending.h"
#include "core/problem/placeholders.h"
#include "core/provision/demand.h"

namespace stowage::provision {
namespace {

int64_t PlaceholdersOf(const Booking& booking) {
  int64_t count = 0;
  for (const Booking::Placeholders& each : booking.placeholders) count += std::ssize(each.left);
  return count;
}

void MakePlaceholders(const std::string& key, const RoomRequest& request, int64_t& in_all, Booking& booking) {
  int64_t count = 0;
  for (const RequestedPods& each : request.pods) count += std::max(each.count, 0);
  booking.over_limit = in_all + count > kMostReplicas;
  if (booking.over_limit) return;
  in_all += count;
  for (size_t index = 0; index < request.pods.size(); ++index) {
    Booking::Placeholders& made = booking.placeholders.emplace_back();
    made.set = core::PlaceholderSet(key, request, index);
    made.set.replicas = request.pods[index].count;
    made.set.ForEachPending([&](std::string pod) { made.left.insert(std::move(pod)); });
    made.set.replicas = 0;
  }
}

// Webhooks and operators add to a pod, so it may match no template exactly.
int Likeness(const PodSpec& asked, const PodSpec& pod) {
  return (asked.requests == pod.requests ? 2 : 0) + (std::ranges::includes(pod.labels, asked.labels) ? 1 : 0);
}

// Gives each pod that has come the place of one placeholder.
class Usher {
 public:
  Usher(const RoomRequest& request, Booking& booking, State& state)
      : request_(request), booking_(booking), state_(state), seats_(booking.placeholders.size()) {
    for (size_t index = 0; index < seats_.size(); ++index) {
      for (const std::string& pod : booking.placeholders[index].left) seats_[index].emplace(NodeKeptFor(pod), pod);
    }
  }

  void Seat(const PodSpec& spec, const std::string& pod, const std::string& node) {
    booking_.arrived.insert(pod);
    std::optional<size_t> best;
    for (size_t index = 0; index < seats_.size(); ++index) {
      if (seats_[index].empty()) continue;
      if (!best || Likeness(request_.pods[index].spec, spec) > Likeness(request_.pods[*best].spec, spec)) best = index;
    }
    if (!best) return;
    Seats& seats = seats_[*best];
    // A pending pod wants room. A bound one frees the seat on its own node, or else one that keeps none.
    auto seat = node.empty() ? std::prev(seats.end()) : seats.lower_bound(node);
    if (!node.empty() && (seat == seats.end() || seat->first != node)) seat = seats.begin();
    const auto nomination = state_.nominations.extract(seat->second);
    if (nomination && node.empty())
      state_.nominations.try_emplace(pod, Nomination{nomination.mapped().worker, state_.next_order++});
    booking_.placeholders[*best].left.erase(seat->second);
    seats.erase(seat);
  }

 private:
  using Seats = std::multimap<std::string, std::string>;  // placeholders by node; those with none come first

  std::string NodeKeptFor(const std::string& pod) {
    const auto nomination = state_.nominations.find(pod);
    if (nomination == state_.nominations.end()) return "";
    const TrackedClaim* claim = state_.claims.Find(nomination->second.worker);
    return claim != nullptr && !(*claim)->node.empty() ? (*claim)->node : nomination->second.worker;
  }

  const RoomRequest& request_;
  Booking& booking_;
  State& state_;
  std::vector<Seats> seats_;
};

void SeatConsumers(const Problem& problem, const RoomRequest& request, Booking& booking, State& state) {
  absl::flat_hash_set<std::string_view> awaited;  // without their namespace, which is the request's
  for (const std::string& pod : request.consumers) {
    if (!booking.arrived.contains(pod)) awaited.insert(std::string_view(pod).substr(pod.find('/') + 1));
  }
  if (awaited.empty() || booking.placeholders.empty()) return;
  Usher usher(request, booking, state);
  // The bound ones first, as their seats are settled.
  for (const bool bound : {true, false}) {
    if (!bound && booking.status.phase == RequestPhase::kPending) return;
    for (const PodSet& set : problem.pods) {
      if (set.namespace_name != booking.placeholders.front().set.namespace_name) continue;
      for (const Pod& pod : set.pods) {
        if (pod.node.empty() != bound && !pod.terminating && awaited.contains(pod.name))
          usher.Seat(set.spec, set.namespace_name + '/' + pod.name, pod.node);
      }
    }
  }
}

}  // namespace

void FollowRequests(const Snapshot& snapshot, State& state) {
  std::erase_if(state.bookings, [&](const auto& entry) {
    const auto request = snapshot.requests.find(entry.first);
    return request == snapshot.requests.end() || request->second.uid != entry.second.uid;
  });
  int64_t in_all = 0;
  for (const auto& [key, booking] : state.bookings) in_all += PlaceholdersOf(booking);
  for (const auto& [key, request] : snapshot.requests) {
    const auto [entry, added] =
        state.bookings.try_emplace(key, Booking{.uid = request.uid, .may_buy = request.may_buy});
    Booking& booking = entry->second;
    if (added || request.status.phase > booking.status.phase) {
      booking.status = request.status;
      booking.status.since = std::min(state.clock.Own(request.status.since), state.clock.now());
    }
    if (!booking.open() || !request.fault.empty()) {
      booking.placeholders.clear();
      booking.arrived.clear();
      continue;
    }
    if (booking.placeholders.empty()) MakePlaceholders(key, request, in_all, booking);
    SeatConsumers(snapshot.problem, request, booking, state);
  }
}

void StandInForRequests(const State& state, Snapshot& snapshot) {
  absl::flat_hash_set<std::string_view> waiting;
  for (const auto& [key, booking] : state.bookings) {
    const bool provisioned = booking.status.phase == RequestPhase::kProvisioned;
    if (!provisioned && booking.status.phase != RequestPhase::kExpired) {
      const std::vector<std::string>& consumers = snapshot.requests.at(key).consumers;
      waiting.insert(consumers.begin(), consumers.end());
    }
    for (const auto& [like, left] : booking.placeholders) {
      if (left.empty()) continue;
      PodSet& set = snapshot.problem.pods.emplace_back(like);
      for (const std::string& pod : left) set.pods.push_back({.name = pod.substr(set.namespace_name.size() + 1)});
      if (!provisioned) continue;
      // One that loses its room must not cost the others theirs, nor stray from where its pods are being sent.
      set.spec.group = {};
      set.spec.node_selector.insert(booking.status.place.begin(), booking.status.place.end());
    }
  }
  if (!waiting.empty())
    core::HidePending(snapshot.problem, [&](const std::string& pod) { return waiting.contains(pod); });
}

bool TakesOnlySpareRoom(const State& state, const PodSet& set) {
  if (!set.name.starts_with(core::kPlaceholderStem)) return false;
  return std::ranges::any_of(state.bookings, [&](const auto& entry) {
    return !entry.second.buys() && std::ranges::any_of(entry.second.placeholders, [&](const auto& each) {
      return each.set.name == set.name && each.set.namespace_name == set.namespace_name;
    });
  });
}

}  // namespace stowage::provision
