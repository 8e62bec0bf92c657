// The steps that join the objects into a Problem.
#pragma once

#include <set>

#include "kube/manifests/composite.h"
#include "kube/manifests/objects.h"
#include "kube/manifests/warnings.h"

namespace stowage::manifests {

struct Joining {
  absl::Time now;
  bool live = false;  // a running cluster is followed, which makes its own pods
  bool autoscalers_at_maximum = false;
};

// The free volumes that a pod's claims will bind to, by the claim's place among them. Null leaves it as it is.
using VolumeChoices = std::vector<const PersistentVolume*>;

// Does what the API server does to a new pod, and looks up what the pod names.
class Admission {
 public:
  Admission(const Objects& objects, bool live, Warnings& warnings);

  // `more_claims` are a StatefulSet's.
  PodSpec Admit(const PodTemplate& pod, const std::vector<ClaimUse>& more_claims = {},
                const VolumeChoices& chosen = {}) const;
  Resources RequestsOf(const PodTemplate& pod) const;

 private:
  int32_t PriorityOf(const PodTemplate& pod) const;
  void ApplyRuntimeClass(const PodTemplate& pod, PodSpec& spec) const;
  void ApplyPodGroup(const PodTemplate& pod, PodSpec& spec) const;

  const Objects& objects_;
  bool live_;
  Warnings& warnings_;
  std::map<std::string, Resources> default_requests_;  // by namespace
  int32_t default_priority_ = 0;
};

// Null if it is not in the input.
const StorageClass* ClassOf(const Objects& objects, const Claim& claim);
// Adds the volume to `spec`, or says there why it cannot be had.
void AddVolume(const Objects& objects, const std::string& namespace_name, const ClaimUse& use,
               const PersistentVolume* chosen, PodSpec& spec, Warnings& warnings);

std::vector<NodePool> JoinPools(const Objects& objects, Joining how, Warnings& warnings);
std::vector<Node> JoinNodes(const Objects& objects, Joining how, Warnings& warnings);
// For each volume, the nodes that its affinity pins it to. Missing if it is tied to no host, listed or not.
std::vector<std::optional<std::set<size_t>>> HostsOf(const std::vector<const PersistentVolume*>& volumes,
                                                     const std::vector<Node>& nodes);
// Each of `nodes` is a listed Node.
void AddLocalVolumes(const Objects& objects, std::vector<Node>& nodes);

// Fills `pods`. The nodes are in the problem already. What clashes is left out.
void JoinPods(const Objects& objects, const std::vector<Composite>& composites, Joining how, Problem& problem,
              Warnings& warnings, std::vector<Fault>& clashes);
// Fills `requests`, or without a live cluster adds their pods to the problem.
void JoinRequests(const Objects& objects, Joining how, Manifests& manifests, Warnings& warnings,
                  std::vector<Fault>& clashes);
std::vector<DaemonSet> JoinDaemonSets(const Objects& objects, Joining how, Warnings& warnings);
// Names what a plan of these objects leaves out or takes too lightly.
void WarnOfOmissions(const Objects& objects, const std::vector<Composite>& composites, const Problem& problem,
                     Warnings& warnings);
void ApplySettings(const Objects& objects, Problem& problem, std::vector<Fault>& clashes);
// Reports the fault, and closes the pools or pauses the disruption that it concerns.
void ApplyFault(const Fault& fault, const ClassUses& uses, Manifests& manifests);

}  // namespace stowage::manifests
