#include "cli/base/cluster_flags.h"

namespace stowage::cli {

Flags ClusterFlags(kube::ApiOptions& options) {
  return {TextFlag("--kubeconfig", "FILE",
                   "The cluster's kubeconfig (default: $KUBECONFIG, the pod's account, ~/.kube/config)",
                   options.kubeconfig),
          TextFlag("--context", "NAME", "The kubeconfig's context (default: the current one)", options.context)};
}

Flag RegionFlag(std::string& region) {
  return TextFlag("--region", "REGION", "The home region (default: the first node's, else the catalog's)", region);
}

Flag PolicyFlag(std::optional<Policy>& policy) {
  return ChoiceFlag<Policy>("--policy", "Guard against brittle plans, or seek price alone (default: resilient)",
                            {{"resilient", Policy::Resilient()}, {"cheapest", Policy::Cheapest()}}, policy);
}

Flag NamespacedNameFlag(std::string names, std::string help, std::function<void(const kube::NamespacedName&)> set) {
  return {std::move(names), "NAMESPACE/NAME", std::move(help), [set = std::move(set)](const std::string& value) {
            const std::optional<kube::NamespacedName> name = kube::NamespacedName::Parse(value);
            if (!name) return absl::InvalidArgumentError("NAMESPACE/NAME");
            set(*name);
            return absl::OkStatus();
          }};
}

Flag LeaseFlag(std::string help, std::string& lease) {
  return NamespacedNameFlag("--lease", std::move(help), [&lease](const auto& name) { lease = name.Key(); });
}

}  // namespace stowage::cli
