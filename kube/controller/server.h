// Serves /metrics, /healthz and /readyz on a thread of its own, for as long as it lives.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "kube/controller/metrics.h"

namespace stowage::controller {

class Server {
 public:
  // `address` is "host:port", or ":port" for every interface. Port 0 takes a free one. `metrics` outlives the server.
  static absl::StatusOr<std::unique_ptr<Server>> Listen(const std::string& address, const Metrics& metrics);
  virtual ~Server() = default;

  virtual int port() const = 0;
};

}  // namespace stowage::controller
