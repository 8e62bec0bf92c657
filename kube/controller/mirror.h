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
#include "kube/kinds/kinds.h"
#include "stowage/manifests.h"

namespace stowage::controller {

using kube::Role;

// A watch that keeps failing. The mirror has what it last showed.
struct Outage {
  const kube::Kind* kind = nullptr;
  bool listed = false;  // it has shown all the objects at some time
  std::string why;

  bool PausesDisruption() const {
    return kind->Has(kube::Kind::kGuards) ||
           (!listed && !kind->Has(kube::Kind::kForeign) && !kind->Has(kube::Kind::kAdvisory));
  }
  bool ClosesEveryPool() const { return !listed && (kind->role == Role::kPool || kind->role == Role::kRule); }
};

// Those that have a role, in the order of their roles.
std::span<const kube::Kind> FollowedKinds();

// Something to tell the owner of an object.
struct Notice {
  kube::Resource resource;
  std::string key;
  std::string uid;
  std::string reason;
  std::string message;
  bool warning = true;
};

// A message of the reader's, less the place in the text, which says nothing of an object from the API server.
std::string WithoutPlace(std::string message);

class Mirror {
 public:
  void Apply(const kube::Kind& kind, const kube::Change& change, absl::Time now);
  // What was wrong with the objects since the last call. An object's fault is told once.
  std::vector<Notice> TakeNotices() { return std::exchange(notices_, {}); }
  // How long the pods had been pending that were bound since the last call.
  std::vector<absl::Duration> TakeWaits() { return std::exchange(waits_, {}); }

  int64_t version = 0;  // rises with each change
  ManifestReader reader;
  ManifestReader karpenter_reader;  // its pools and overlays, and the node classes
  std::map<std::string, PodFacts> pods;
  std::map<std::string, NodeFacts> nodes;
  std::map<std::string, ClaimObject> claims;
  std::map<std::string, ClaimObject> unreadable_claims;  // as far as they can be read
  std::map<std::string, PoolFacts> pools;
  std::map<std::string, PoolFacts> karpenter_pools;
  std::map<std::pair<const kube::Kind*, std::string>, ClassFacts> classes;  // by kind and name
  std::map<std::string, RequestFacts> requests;
  std::set<std::string> bound_volume_claims;
  std::map<std::string, absl::Time> last_pod_change;              // by node
  std::map<const kube::Kind*, std::set<std::string>> unreadable;  // keys
  std::vector<Outage> outages;

 private:
  void KeepFacts(const kube::Kind& kind, const std::string& key, document::Value object, absl::Time now);
  void DropFacts(const kube::Kind& kind, const std::string& key, absl::Time now);
  void KeepPod(const std::string& key, PodFacts pod, absl::Time now);
  absl::StatusOr<std::vector<std::string>> Feed(const kube::Kind& kind, const kube::Change& change);

  std::vector<Notice> notices_;
  std::vector<absl::Duration> waits_;
  std::map<std::string, std::vector<std::string>> told_;  // by "Kind key"
};

}  // namespace stowage::controller
