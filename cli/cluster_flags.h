// The flags that say which cluster to talk to.
#pragma once

#include "cli/flags.h"
#include "kube/client/api.h"

namespace stowage::cli {

// Adds --kubeconfig and --context, which write to `options`.
void AddClusterFlags(kube::ApiOptions& options, Flags& flags);

}  // namespace stowage::cli
