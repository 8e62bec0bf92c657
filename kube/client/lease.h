// Elects one leader among replicas, with a coordination.k8s.io Lease.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/time/time.h"
#include "kube/client/api.h"

namespace stowage::kube {

struct LeaseOptions {
  std::string key;       // "namespace/name"
  std::string identity;  // unique to this process
  // Another replica takes over once it has seen no renewal for this long. The holder gives up after two thirds of it.
  absl::Duration duration = absl::Seconds(15);
  // Called on the lease's thread with OK when held() changes, and with each failure to reach the Lease.
  std::function<void(const absl::Status&)> on_change;
};

struct LeaseSighting {
  std::string holder;                         // empty if there is none, or no Lease
  absl::Time renewed = absl::InfinitePast();  // by the holder's clock
  absl::Duration duration;

  bool operator==(const LeaseSighting&) const = default;
};

absl::StatusOr<LeaseSighting> SightLease(Api& api, const std::string& key);

// Campaigns on a thread of its own, again after a loss. Destroying it hands the Lease back, if the server answers soon,
// even after the Api has been cancelled.
class Lease {
 public:
  // `api` outlives it.
  static std::unique_ptr<Lease> Campaign(Api& api, LeaseOptions options);
  virtual ~Lease() = default;

  // From any thread. Judged by the clock at the time of the call, so it is false in a process that has been paused.
  virtual bool held() const = 0;
};

}  // namespace stowage::kube
