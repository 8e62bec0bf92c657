// Deletes what this cluster's launches left when they failed or were never finished.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "providers/azure/fleet.h"
#include "providers/common/name_locks.h"

namespace stowage::azure {

// Another cluster may have the same name, so tags do not tell whose a leftover is. The keys of the machines that this
// provider is asked to launch or terminate do. Safe to use from many threads.
class Sweeper {
 public:
  // The arguments must outlive it. A launch holds its machine's name in `names`.
  Sweeper(const AzureOptions& options, providers::NameLocks& names) : options_(options), names_(names) {}

  // While the launch still holds the name.
  void NoteLaunch(const std::string& idempotency_key, const absl::Status& outcome);
  void NoteTermination(const std::string& idempotency_key);

  struct Result {
    absl::Status failure;  // what fails is tried again next time
    absl::Status spared;   // says what may be another cluster's
  };
  Result Sweep(Fleet& fleet, bool everything, const CallContext& context);

 private:
  bool IsOwn(const std::string& idempotency_key);
  bool HasFailed(const std::string& idempotency_key);

  const AzureOptions& options_;
  providers::NameLocks& names_;
  std::mutex mutex_;                          // guards the rest
  std::set<std::string> own_;                 // marks, and the keys of failed launches that had none
  std::map<std::string, absl::Time> failed_;  // keys that lately failed for good, and when
};

}  // namespace stowage::azure
