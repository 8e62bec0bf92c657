// Makes at most one machine for an idempotency key, across retries, restarts and fallbacks.
//
// A request's offerings are cut into fleets, which are tried in order. Each try has a client token made of the cluster,
// the key and the try's place in that order, and the next is made only once EC2 has recorded that the last launched
// nothing. So a repeat of the request replays the same answers and reaches the same machine, even one that
// DescribeInstances does not show yet. A repeat that differs, if only in its join token, is refused by EC2, and goes
// past that client token only once a machine made under it would have shown.
#pragma once

#include <optional>
#include <string>

#include "providers/aws/fleet.h"
#include "providers/aws/region_state.h"
#include "providers/common/name_locks.h"

namespace stowage::aws {

// Safe to use from many threads.
class Launcher {
 public:
  explicit Launcher(RegionStates& regions) : regions_(&regions) {}

  // `api` may be for any region.
  absl::StatusOr<Machine> Launch(const Api& api, LaunchRequest request, std::vector<Shortage>& shortages);
  // Whether this process made the machine so lately that EC2 may not show it yet.
  bool JustLaunched(const std::string& machine_id, absl::Time now) const {
    return launched_.Find(machine_id, now).has_value();
  }
  void Forget(const std::string& machine_id) { launched_.Erase(machine_id); }

 private:
  // EC2's guide to its eventual consistency says to allow a few minutes.
  static constexpr absl::Duration kSlowestAppearance = absl::Minutes(5);

  // `searched` is when a search last showed that the key has no machine.
  FleetResult TryFleet(const Api& api, const ClassSpec& spec, const LaunchRequest& request,
                       const std::vector<FleetChoice>& choices, const std::string& token_stem, absl::Time searched);

  RegionStates* regions_;
  providers::NameLocks keys_in_flight_;
  Recent<bool> launched_{kSlowestAppearance};        // by machine id
  Recent<JoinTicket> tickets_{kSlowestAppearance};   // the first of each key, so that its repeats are exact
  Recent<absl::Time> tokens_taken_{absl::Hours(1)};  // by client token: when that was first seen
  Recent<int> tokens_spent_{absl::Hours(1)};         // by their stem: how many are known to have launched nothing
};

}  // namespace stowage::aws
