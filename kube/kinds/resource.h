// Where the API server keeps a kind, and those that the code names.
#pragma once

#include <string>
#include <string_view>

namespace stowage::kube {

// "apps" for "apps/v1", and nothing for "v1".
constexpr std::string_view GroupOf(std::string_view api_version) {
  const size_t slash = api_version.find('/');
  return api_version.substr(0, slash == std::string_view::npos ? 0 : slash);
}

struct Resource {
  std::string_view api_version;  // "v1" or "apps/v1"
  std::string_view plural;
  std::string_view kind;

  constexpr std::string_view group() const { return GroupOf(api_version); }

  // These two are stowage::kube_client's.
  // The escaped path of the object "name" or "namespace/name", or of the whole collection.
  std::string Path(std::string_view key = {}) const;
  // The path of one namespace's collection, which is where its objects are created.
  std::string PathIn(std::string_view name_space) const;
};

inline constexpr char kOwnGroup[] = "stowage.dev";

inline constexpr Resource kPods{"v1", "pods", "Pod"};
inline constexpr Resource kNodes{"v1", "nodes", "Node"};
inline constexpr Resource kLeases{"coordination.k8s.io/v1", "leases", "Lease"};
inline constexpr Resource kProvisioningRequests{"autoscaling.x-k8s.io/v1", "provisioningrequests",
                                                "ProvisioningRequest"};
inline constexpr Resource kNodePools{"stowage.dev/v1", "nodepools", "NodePool"};
inline constexpr Resource kNodeClaims{"stowage.dev/v1", "nodeclaims", "NodeClaim"};

}  // namespace stowage::kube
