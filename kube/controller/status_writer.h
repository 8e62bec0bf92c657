// Writes the statuses of a few objects in the background: only those that have changed, and once a second at most.
#pragma once

#include <map>
#include <string>

#include "kube/controller/background.h"
#include "kube/controller/writer.h"

namespace stowage::controller {

class StatusWriter {
 public:
  struct Status {
    std::string path;             // of its object
    std::string json;             // as a merge patch
    std::string only_at_version;  // if set, the resource version that the object must still have

    bool operator==(const Status&) const = default;
  };
  using Statuses = std::map<std::string, Status>;  // by uid

  // `action` is as the Writer names it. `wake` is called from another thread when a batch has been sent.
  StatusWriter(std::string action, const Writer& writer, std::function<void()> wake)
      : action_(std::move(action)), writer_(&writer), sending_(std::move(wake)) {}

  // Those that cannot be sent now must be given again, at wake_at.
  void Write(const Statuses& wanted);
  absl::Time wake_at() const { return behind_ && !sending_.busy() ? pacer_.next() : absl::InfiniteFuture(); }
  // Takes note of how the last batch fared, if it has been sent within `patience`.
  void Collect(absl::Duration patience = absl::ZeroDuration());

 private:
  std::string action_;
  const Writer* writer_;
  Statuses written_;
  Pacer pacer_;
  absl::Time began_;
  bool behind_ = false;
  Background<Statuses> sending_;  // gives those that were written
};

}  // namespace stowage::controller
