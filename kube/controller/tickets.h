// What the cluster hands to each new machine: a bootstrap token of its own, and word of a cloud controller.
#pragma once

#include <map>
#include <mutex>

#include "kube/client/api.h"
#include "stowage/bootstrap_options.h"
#include "stowage/cloud_provider.h"

namespace stowage::controller {

// Safe to use from many threads.
class Tickets {
 public:
  explicit Tickets(kube::Api& api) : api_(&api) {}

  // A launch that is repeated soon gets the same ticket, so that the cloud sees the same request.
  absl::StatusOr<JoinTicket> Issue(const BootstrapOptions& join, const LaunchRequest& request);

 private:
  struct Issued {
    BootstrapOptions join;
    JoinTicket ticket;
    absl::Time when;  // by the steady clock
  };

  absl::StatusOr<std::string> Mint(const BootstrapOptions& join, const std::string& machine);
  absl::StatusOr<bool> HasCloudController();

  kube::Api* api_;
  std::mutex mutex_;                      // guards the next
  std::map<std::string, Issued> issued_;  // by idempotency key
};

}  // namespace stowage::controller
