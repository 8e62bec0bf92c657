// Pods, as templates with counts.
//
//   PodSet web{.name = "web", .replicas = 30};
//   web.spec.requests = {{kCpu, Quantity::Millis(500)}, {kMemory, Quantity::Mebibytes(512)}};
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "stowage/devices.h"
#include "stowage/requirements.h"
#include "stowage/resources.h"
#include "stowage/taints.h"
#include "stowage/topology.h"

namespace stowage {

// Alternatives, of which one must match. With none, every node matches; an alternative with no requirement matches
// no node, as in Kubernetes.
using NodeAffinity = std::vector<Requirements>;

struct NodePreference {
  int weight = 1;
  Requirements requirements;

  bool operator==(const NodePreference&) const = default;
};

struct HostPort {
  int port = 0;
  std::string protocol = "TCP";
  std::string ip;  // empty: every address

  bool ConflictsWith(const HostPort& other) const {
    return port == other.port && protocol == other.protocol && (ip.empty() || other.ip.empty() || ip == other.ip);
  }
  bool operator==(const HostPort&) const = default;
};

// A persistent volume that a pod mounts.
struct Volume {
  // The claim's name in the pod's namespace. Pods that name one claim share one attachment on a node. Empty: each
  // pod gets a volume of its own.
  std::string claim;
  std::string driver;  // counts against the node's kAttachLimitPrefix + driver
  NodeAffinity node_affinity;
  // If set, all pods that name the claim stay within one value of this label: a zonal volume yet to be made.
  std::string topology_key;
  bool single_pod = false;  // ReadWriteOncePod

  bool operator==(const Volume&) const = default;
};

// Pods of one namespace with the same group name are placed together or not at all. Where members disagree, the
// largest counts and every key hold.
struct Group {
  std::string name;          // empty: no group
  std::string topology_key;  // if set, all members, running ones too, stay within one value of this label
  int size = 0;              // nothing is placed until this many members exist
  // Zero: every pending member is placed, or none. Otherwise at least this many, running ones included, or none.
  int min_count = 0;

  bool operator==(const Group&) const = default;
};

// What a pod is, as far as placement goes.
struct PodSpec {
  Labels labels;
  // The effective requests, with init containers, sidecars and overhead worked in. One of `pods` is implied.
  Resources requests;
  Labels node_selector;
  NodeAffinity node_affinity;
  std::vector<NodePreference> node_preferences;
  std::vector<Toleration> tolerations;
  std::vector<PodAffinityTerm> affinity;
  std::vector<PodAffinityTerm> anti_affinity;
  std::vector<PodSpread> spreads;
  std::vector<HostPort> host_ports;
  std::vector<Volume> volumes;
  int32_t priority = 0;
  Group group;
  // Constraints that cannot be honoured, each a phrase such as "spec.volumes[0].iscsi is not modelled". A pod
  // with any is refused with these words, and is never moved.
  std::vector<std::string> unsupported;
  std::vector<DeviceClaim> device_claims;

  bool operator==(const PodSpec&) const = default;
};

// One pod with a name of its own.
struct Pod {
  std::string name;
  std::string node;          // where it runs, or the booting node planned for it; empty if it is pending
  bool terminating = false;  // still takes room, but counts for no spread and is never placed
  bool do_not_disrupt = false;
  bool ready = true;  // as disruption budgets see a running pod
  // False while a bound pod's phase is still Pending, when no disruption budget protects it.
  bool started = true;
  absl::Duration termination_grace = absl::Seconds(30);  // how long it may take to shut down
  // Whether it loses its work if it is evicted, so that no saving moves it. If missing, whether it has a Job's label.
  std::optional<bool> runs_to_completion;
  bool returns = false;  // terminating, and made again only once it is gone, as a StatefulSet's pod is
  bool mirror = false;   // a kubelet's static pod, which cannot be evicted

  bool operator==(const Pod&) const = default;
};

enum class PodRole {
  kManaged,   // a controller makes it again if it is evicted
  kBare,      // no controller, so it is never evicted
  kDaemon,    // lives and dies with its node: a static pod, or a pod of the DaemonSet that the set is named for
  kHeadroom,  // spare room of this shape, placed after all real pods and listed apart from them
};

// Pods that share a spec: those in `pods`, and `replicas` more pending ones named "name-0", "name-1", ...
// A plan calls a pod "namespace/name", which must be unique.
struct PodSet {
  std::string name;
  std::string namespace_name = "default";
  int replicas = 0;
  std::vector<Pod> pods;
  PodSpec spec;
  PodRole role = PodRole::kManaged;

  // Calls visit(std::string) with the plan's name for each pending pod.
  template <typename Visitor>
  void ForEachPending(Visitor visit) const {
    for (const Pod& pod : pods) {
      if (pod.node.empty() && !pod.terminating) visit(namespace_name + '/' + pod.name);
    }
    if (replicas <= 0) return;
    const std::string stem = namespace_name + '/' + name + '-';
    for (int i = 0; i < replicas; ++i) visit(stem + std::to_string(i));
  }
  int PendingCount() const {
    int count = replicas;
    for (const Pod& pod : pods) count += pod.node.empty() && !pod.terminating ? 1 : 0;
    return count;
  }
  bool operator==(const PodSet&) const = default;
};

// Runs a pod on every new node that it selects and tolerates.
struct DaemonSet {
  std::string name;
  std::string namespace_name = "default";
  PodSpec spec;

  bool operator==(const DaemonSet&) const = default;
};

}  // namespace stowage
