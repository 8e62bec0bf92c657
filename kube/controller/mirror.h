// The cluster as the watches last showed it.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "kube/client/watch.h"
#include "kube/controller/claim_object.h"
#include "kube/controller/facts.h"
#include "stowage/manifests.h"

namespace stowage::controller {

// What a kind is to the controller, and so what follows when one of its objects cannot be read.
enum class Role {
  kPod,
  kNode,
  kVolumeClaim,
  kPool,
  kClaim,
  kNodeClass,
  kRule,     // bears on every purchase or eviction, so nothing is bought or moved without it
  kContext,  // the pods that need it are refused without it
  kKarpenterPool,
  kKarpenterOverlay,
  kUnsupported,
};

struct Followed {
  kube::Resource resource;
  Role role;
  bool optional = false;
};

// deploy/rbac.yaml grants `list` and `watch` on each.
std::span<const Followed> FollowedKinds();

// Something to tell the owner of an object.
struct Notice {
  kube::Resource resource;
  std::string key;
  std::string uid;
  std::string reason;
  std::string message;
  bool warning = true;
};

class Mirror {
 public:
  void Apply(const Followed& kind, const kube::Change& change, absl::Time now);
  // What was wrong with the objects since the last call. An object's fault is told once.
  std::vector<Notice> TakeNotices() { return std::exchange(notices_, {}); }

  // Changes when a pool's machines would boot differently. Empty for an unknown pool.
  std::string TemplateHash(const std::string& pool) const;

  ManifestReader reader;
  ManifestReader karpenter_reader;  // its pools and overlays, and the node classes
  std::map<std::string, PodFacts> pods;
  std::map<std::string, NodeFacts> nodes;
  std::map<std::string, ClaimObject> claims;
  std::map<std::string, PoolFacts> pools;
  std::map<std::string, PoolFacts> karpenter_pools;
  std::map<std::string, Labels> class_specs;  // by name, then kind
  std::set<std::string> bound_volume_claims;
  std::map<std::string, absl::Time> last_pod_change;  // by node
  // Why objects could not be read, by "Kind key".
  std::map<Role, std::map<std::string, std::string>> faults;

 private:
  void KeepFacts(const Followed& kind, const std::string& key, document::Value object, absl::Time now);
  void DropFacts(const Followed& kind, const std::string& key, absl::Time now);
  void KeepPod(const std::string& key, PodFacts pod, absl::Time now);
  absl::StatusOr<std::vector<std::string>> Feed(const Followed& kind, const kube::Change& change);

  std::vector<Notice> notices_;
  std::map<std::string, std::vector<std::string>> told_;  // by "Kind key"
};

}  // namespace stowage::controller
