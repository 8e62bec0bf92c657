#include "cli/cluster_flags.h"

namespace stowage::cli {

void AddClusterFlags(kube::ApiOptions& options, Flags& flags) {
  flags.push_back(TextFlag("--kubeconfig", "FILE",
                           "The cluster's kubeconfig (default: $KUBECONFIG, the pod's account, ~/.kube/config)",
                           options.kubeconfig));
  flags.push_back(
      TextFlag("--context", "NAME", "The kubeconfig's context (default: the current one)", options.context));
}

}  // namespace stowage::cli
