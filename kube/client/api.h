// Requests to a Kubernetes API server, as JSON. Private to the project; link stowage::kube_client.
//
//   absl::StatusOr<std::unique_ptr<kube::Api>> api = kube::Api::Connect({.kubeconfig = path});
//   absl::StatusOr<std::string> node = (*api)->Patch(kube::kNodes.Path(name), R"({"spec":{"unschedulable":true}})");
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "kube/kinds/resource.h"
#include "stowage/cancellation.h"

namespace stowage::http {
class Transport;
}

namespace stowage::kube {

// With the six decimals that a Lease's times must have.
inline std::string Timestamp(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", time, absl::UTCTimeZone());
}

struct ApiOptions {
  // If empty: $KUBECONFIG, else the pod's service account, else ~/.kube/config.
  std::string kubeconfig;
  std::string context;        // if empty, the current one
  Cancellation cancellation;  // ends every request under way, and fails later ones
  std::string service_account = "/var/run/secrets/kubernetes.io/serviceaccount";  // where a pod finds its own
};

class Credentials;

// What a watch or a lease needs to open a connection of its own.
struct Link {
  std::shared_ptr<Credentials> credentials;
  Cancellation cancellation;
};

// Safe to use from many threads. Each request returns the reply's body, or the server's message with a code: NotFound,
// AlreadyExists, Aborted (a conflict), ResourceExhausted (429), PermissionDenied, InvalidArgument or Unavailable.
// A request is tried up to five times, and for half a minute in all.
class Api {
 public:
  // Reads the credentials, and sends nothing.
  static absl::StatusOr<std::unique_ptr<Api>> Connect(const ApiOptions& options);
  // Over a transport that adds the credentials itself.
  static absl::StatusOr<std::unique_ptr<Api>> Connect(std::string server,
                                                      std::shared_ptr<const http::Transport> transport);
  virtual ~Api() = default;

  // That of the context or the service account, else "default".
  virtual std::string default_namespace() const = 0;
  virtual Link link() const = 0;

  virtual absl::StatusOr<std::string> Get(const std::string& path) = 0;
  // A 429 that a disruption budget caused is returned at once. It is never repeated once it may have reached the
  // server, so after Unavailable the object may exist.
  virtual absl::StatusOr<std::string> Create(const std::string& path, std::string json) = 0;
  virtual absl::StatusOr<std::string> Replace(const std::string& path, std::string json) = 0;
  virtual absl::StatusOr<std::string> Patch(const std::string& path, std::string merge_patch) = 0;
  virtual absl::StatusOr<std::string> Delete(const std::string& path, std::string delete_options = {}) = 0;
};

}  // namespace stowage::kube
