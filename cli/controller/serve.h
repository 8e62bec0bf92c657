#pragma once

#include <functional>

#include "kube/client/api.h"
#include "kube/controller/options.h"

namespace stowage::cli {

// controller::Run beside its server, until `stop` is cancelled, as it is once `should_stop` holds.
absl::Status Serve(kube::Api& api, CloudProvider& cloud, const controller::Options& options, const Cancellation& stop,
                   const std::function<bool()>& should_stop);

}  // namespace stowage::cli
