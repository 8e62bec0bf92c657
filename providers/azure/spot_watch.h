// Which spot machines may have been evicted, and when a region is worth listing to find out.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "providers/azure/fleet.h"

namespace stowage::azure {

// Azure warns only the VM itself of an eviction. From outside, it shows as a deletion that nobody here asked for. Times
// are TimerNow's. Safe to use from many threads.
class SpotWatch {
 public:
  void NoteLaunch(const Machine& machine);
  // Before the call, as it may take effect and fail.
  void NoteTermination(const std::string& id);
  // Every listing counts, whoever asked for it. It must hold only this cluster's machines.
  void NoteListing(const std::string& region, const absl::StatusOr<Listing>& listing, absl::Time now);

  bool IsListingDue(const std::string& region, absl::Time now);
  // The regions, by id, of the machines that listings have lacked or shown as going since the last call.
  std::map<std::string, std::string> TakeSuspects();
  // Returns whether its going is news.
  bool Forget(const std::string& id);

 private:
  struct Watched {
    std::string region;
    bool suspect = false;
    bool given_up = false;
  };
  struct Pace {
    bool listed = false;
    absl::Time next = absl::InfinitePast();
  };

  std::mutex mutex_;                         // guards the rest
  std::map<std::string, Watched> machines_;  // by id
  std::map<std::string, Pace> regions_;
};

}  // namespace stowage::azure
