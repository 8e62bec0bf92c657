// Drives a Provisioner against a real cluster, for stowage/controller.h and the C library. Private to the project; link
// stowage::control_loop. docs/controller.md describes it.
#pragma once

#include "kube/client/api.h"
#include "kube/controller/metrics.h"
#include "kube/controller/options.h"

namespace stowage::controller {

// As RunController, but `kubeconfig`, `context` and `listen` are the caller's to act on, and `log` must be set.
absl::Status Run(kube::Api& api, CloudProvider& cloud, Options options, Metrics& metrics, const Cancellation& stop);

}  // namespace stowage::controller
