// Lists one region's machines, even while a zone is down, and gathers the notices that no queue brings.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "providers/aws/machines.h"
#include "providers/aws/recent.h"
#include "providers/aws/region.h"

namespace stowage::aws {

struct Roll {
  std::vector<Instance> instances;
  absl::Status gap;  // unless it is OK, these are only some of the machines that were known before
};

// Safe to use from many threads.
class Roster {
 public:
  absl::StatusOr<Roll> List(const Api& api);
  void Add(const MachineId& launched);
  // Looks for those that are failing or whose capacity block is ending. The status says what could not be seen.
  absl::Status Watch(const Api& api, Region& region, const std::vector<Instance>& instances);
  // What Watch has found since the last call.
  std::vector<Interruption> TakeNotices();

 private:
  void Notify(const Interruption& notice, absl::Time now);

  Recent<Interruption::Kind> notified_{absl::Minutes(10)};  // by machine id
  std::mutex mutex_;                                        // guards the rest
  std::map<std::string, std::set<std::string>> known_;      // instances' ids by zone
  std::map<std::string, Interruption> notices_;             // by machine id
};

}  // namespace stowage::aws
