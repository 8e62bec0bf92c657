// Shows what each pool holds, in its status and in the metrics.
#pragma once

#include <map>
#include <string>

#include "kube/controller/writer.h"

namespace stowage::controller {

class PoolStatus {
 public:
  PoolStatus(const Mirror& mirror, const Writer& writer, Metrics& metrics)
      : mirror_(&mirror), writer_(&writer), metrics_(&metrics) {}

  void Publish(absl::Time now);
  // When a change that came too soon after the last is due.
  absl::Time wake_at() const { return behind_ ? next_write_ : absl::InfiniteFuture(); }

 private:
  const Mirror* mirror_;
  const Writer* writer_;
  Metrics* metrics_;
  std::map<std::string, std::string> written_;  // by uid
  absl::Time next_write_ = absl::InfinitePast();
  bool behind_ = false;
};

}  // namespace stowage::controller
