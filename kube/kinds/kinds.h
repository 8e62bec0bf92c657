// The Kubernetes kinds that Stowage reads. A new one is a row in kinds.cc and a reader in kube/manifests.
#pragma once

#include <span>

#include "kube/kinds/resource.h"

namespace stowage::manifests {
struct Reader;
}

namespace stowage::kube {

// What a kind is to the controller, which takes their changes in this order.
enum class Role {
  kPod,
  kNode,
  kPool,
  kClaim,
  kVolumeClaim,
  kRule,     // bears on every purchase, so nothing is bought until it has been listed
  kContext,  // is only read
  kRequest,
  kRequestTemplate,
  kNodeClass,
  kKarpenterPool,
  kKarpenterOverlay,
  kUnsupported,  // is watched only to tell its owner so
  kUnwatched,
};

struct Kind {
  enum Trait : unsigned {
    kClusterWide = 0,
    kNamespaced = 1,
    kForeign = 2,      // another project's, or behind a feature gate, so a cluster may lack it
    kGuards = 4,       // a change to one may be all that protects a pod or its data
    kDispensable = 8,  // a user who may not list it still gets a plan
    kAdvisory = 16,    // a controller that cannot list it goes on as though there were none
    kFilesOnly = 32,   // it has no CRD
  };

  Resource resource;  // at the version that the controller watches; any version is read
  unsigned traits = kClusterWide;
  const manifests::Reader* reader = nullptr;
  Role role = Role::kUnwatched;

  bool Has(Trait trait) const { return (traits & trait) != 0; }
  bool own() const { return resource.group() == kOwnGroup; }
};

// The table, and then the providers' node classes. It lies in stowage::manifests, beside the readers that it names.
std::span<const Kind> Kinds();

}  // namespace stowage::kube
