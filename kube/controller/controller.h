// The reference autoscaler: drives a Provisioner against a real cluster. It uses only the library's public headers.
// Private to the project; link stowage::controller. docs/controller.md describes it.
#pragma once

#include "kube/client/api.h"
#include "kube/controller/options.h"

namespace stowage::controller {

// Blocks until `stop` is cancelled. Returns an error only if it cannot start; later ones are logged and tried again.
absl::Status Run(kube::Api& api, CloudProvider& cloud, Options options, const Cancellation& stop);

}  // namespace stowage::controller
