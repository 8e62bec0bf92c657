// What the provisioner remembers of each RoomRequest. Its room is kept by placeholders: pending pods that are bought
// for and nominated like any others, but never placed. Each gives way to one of the request's own pods.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "stowage/provisioner.h"

namespace stowage::provision {

struct State;

struct Booking {
  struct Placeholders {
    PodSet set;                  // without pods
    std::set<std::string> left;  // "namespace/name"
  };

  std::string uid;
  RequestStatus status;  // `since` is the provisioner's own time
  bool may_buy = false;
  std::vector<Placeholders> placeholders;  // one for each of the request's `pods`, while it is open and sound
  std::set<std::string> arrived;           // the consumers that have had their turn at a placeholder's room
  bool over_limit = false;                 // of all requests' pods together
  bool lacks_spare_room = false;           // at the last search
  absl::Time next_search = absl::InfinitePast();
  std::string weighed_refusal;  // the last that waiting was found able to mend

  bool open() const { return status.phase <= RequestPhase::kProvisioned; }
  // Once a request is provisioned, a node that is lost is replaced only for its real pods.
  bool buys() const { return may_buy && status.phase == RequestPhase::kPending; }
};

// Brings `state.bookings` up to date, and hands the placeholders' room to the pods that have come.
void FollowRequests(const Snapshot& snapshot, State& state);
// Adds the placeholders that are left, and takes out the pending pods that must wait for their request.
void StandInForRequests(const State& state, Snapshot& snapshot);
// Whether these are placeholders that no node is bought for.
bool TakesOnlySpareRoom(const State& state, const PodSet& set);

}  // namespace stowage::provision
