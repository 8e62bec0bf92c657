// What the controller must know of an object beyond its part in a Problem.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/controller/condition.h"
#include "stowage/pool.h"
#include "support/document/document.h"

namespace stowage::controller {

struct PodFacts {
  std::string uid;
  std::string resource_version;
  std::string node;
  std::string nominated_node;
  std::string daemon_node;                 // the node that a DaemonSet made it for
  std::vector<std::string> volume_claims;  // "namespace/name"
  std::string replica_set;                 // the uid of its controller, if that is one
  std::optional<std::string> deletion_cost;
  std::optional<std::string> our_deletion_cost;
  std::vector<std::string> tolerations;  // as JSON; this and the next are kept only while it is pending
  std::vector<std::string> tolerated_claims;
  absl::Time created = absl::InfinitePast();
  absl::Time pending_since = absl::InfiniteFuture();  // the mirror's to set
  bool default_scheduler = true;
  bool gated = false;
  bool claims_devices = false;
  bool unschedulable = false;  // its scheduler has said so
  bool daemon = false;
  bool terminating = false;
  bool finished = false;

  bool pending() const { return node.empty() && !terminating && !finished; }
  // Whether it may go to that claim's node while that is reserved.
  bool Tolerates(const std::string& claim) const;
};

struct NodeFacts {
  struct RawTaint {
    std::string key;
    std::string value;
    std::string effect;
    std::string json;
  };
  std::string uid;
  std::string resource_version;
  std::string provider_id;
  Labels labels;
  Labels annotations;
  std::vector<RawTaint> taints;
  std::vector<std::string> finalizers;
  bool unschedulable = false;
  bool deleting = false;
  bool ready = false;

  bool HasTaint(std::string_view key, std::string_view effect) const;
  bool HasOurFinalizer() const;
  // Whether the controller is keeping pods off it.
  bool closed() const;
};

struct PoolFacts {
  std::string uid;
  int64_t generation = 0;
  bool deleting = false;
  bool failing = false;  // its Ready condition is False
  std::string node_class;
  std::string node_class_kind;
  Labels node_annotations;
  Conditions conditions;
  std::vector<std::string> listed_resources;  // in its status
};

struct ClassFacts {
  std::string uid;
  int64_t generation = 0;
  std::optional<NodeClass> node_class;  // missing if it cannot be read
  std::string fault;                    // why not
  Conditions conditions;
};

struct RequestFacts {
  std::string uid;
  std::string resource_version;
  int64_t generation = 0;
  Conditions conditions;
};

PodFacts ReadPodFacts(document::Value pod);
NodeFacts ReadNodeFacts(document::Value node);
PoolFacts ReadPoolFacts(document::Value pool);
RequestFacts ReadRequestFacts(document::Value request);

}  // namespace stowage::controller
