// Watches every followed kind, and keeps a mirror up to date.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "kube/controller/mirror.h"

namespace stowage::controller {

class Feed {
 public:
  // A dry run does without the stowage.dev kinds, so that it needs no CRDs.
  Feed(kube::Api& api, bool dry_run);

  // From any thread: whether there is news since the last call.
  bool TakeNews() { return news_.exchange(false); }
  // From any thread: OK if every watch is whole and in touch with the server.
  absl::Status status() const;
  absl::Status Update(Mirror& mirror, absl::Time now);

 private:
  std::atomic<bool> news_ = false;
  std::vector<std::unique_ptr<kube::Watch>> watches_;  // one for each of FollowedKinds()
};

}  // namespace stowage::controller
