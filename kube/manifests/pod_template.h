// A pod as it is written, before the objects that it names are looked up.
#pragma once

#include "kube/manifests/fields.h"
#include "stowage/pod.h"

namespace stowage::manifests {

struct Container {
  enum class Kind { kInit, kSidecar, kMain };
  Kind kind = Kind::kMain;
  std::string image;
  Resources requests;  // with limits standing in

  bool operator==(const Container&) const = default;
};

// The part of a PersistentVolumeClaim that bears on placement.
struct Claim {
  std::string volume_name;
  std::optional<std::string> storage_class;  // missing: the default class
  std::string selected_node;
  bool single_pod = false;
  bool many_nodes = false;
  bool usable = true;      // neither lost nor being deleted
  bool ephemeral = false;  // it goes with the pod that owns it
  bool unreadable = false;
  // What a volume that exists already must offer.
  Quantity size;
  std::vector<std::string> access_modes;
  bool block = false;
  LabelSelector selector;

  bool operator==(const Claim&) const = default;
};

struct ClaimUse {
  std::string name;                 // empty: each pod gets a claim of its own
  std::optional<Claim> if_missing;  // what Kubernetes makes if there is no claim of that name

  bool operator==(const ClaimUse&) const = default;
};

struct DeviceClaimUse {
  std::string claim;          // with a template, the one that was made of it, if any
  std::string from_template;  // empty: other pods may name the claim too

  bool operator==(const DeviceClaimUse&) const = default;
};

struct Owner {
  std::string kind;  // empty: none
  std::string name;
  std::string group;  // if an owner reference gave it

  PodRole role() const {
    if (kind.empty()) return PodRole::kBare;
    return IsOneOf(kind, {"DaemonSet", "Node"}) ? PodRole::kDaemon : PodRole::kManaged;
  }
  bool operator==(const Owner&) const = default;
};

// The kind as an Owner has it. Another project's Job has its group added, so that it is not taken for Kubernetes' own.
std::string QualifiedKind(std::string_view kind, std::string_view group);

// API groups whose PodGroup objects are read.
inline constexpr char kKubernetesGroups[] = "scheduling.k8s.io";
inline constexpr char kVolcanoGroups[] = "scheduling.volcano.sh";
inline constexpr char kCoschedulingGroups[] = "scheduling.x-k8s.io";
inline constexpr char kKaiGroups[] = "scheduling.run.ai";

struct PodTemplate {
  std::string namespace_name;
  Owner owner;
  PodSpec spec;  // lacks requests, volumes, and whatever comes from another object
  std::vector<Container> containers;
  Resources pod_requests;
  Resources pod_limits;
  Resources overhead;
  std::vector<ClaimUse> claims;
  std::vector<DeviceClaimUse> device_claims;
  std::optional<int32_t> priority;
  std::string priority_class;
  std::string runtime_class;
  std::string request;          // the ProvisioningRequest whose room it takes
  std::string pod_group_api;    // if set, a PodGroup of this API group describes spec.group
  std::string scheduler;        // empty: Kubernetes' own
  bool gang_may_lapse = false;  // in time its scheduler lets members of spec.group run alone
  bool admitted = false;        // the API server has applied its defaults already
  bool gated = false;
  bool host_network = false;

  bool operator==(const PodTemplate&) const = default;
};

// Reads a Pod, or the `template` of a workload. `implied` are the labels that its controller adds; `stand_ins` are
// those whose values are not known yet, and are added only if `matchLabelKeys` asks for them.
PodTemplate ReadPodTemplate(Value pod, const std::string& namespace_name, const Owner& owner,
                            const Labels& implied = {}, const Labels& stand_ins = {});
// Selectors, affinity, tolerations and spreads. The labels are in `spec` already.
void ReadPlacement(Value pod_spec, const Labels& stand_ins, PodSpec& spec);
// The fields of a pod's spec that it reads.
extern const Words kPlacementFields;
// Gives the stand-in labels their real values, so that new replicas count the running ones of their revision.
void AdoptRevision(const Labels& stand_ins, const Labels& real, PodSpec& spec);
void ReadGroup(Value pod, PodTemplate& into);
// The gang that annotations on a workload ask its scheduler for. It has no name if there is none.
Group ReadWorkloadGang(Value workload, Value pod_template, const Meta& meta);
// Refuses a pod that asks for part of a GPU by other means than a resource that nodes offer.
void RefuseGpuShares(Value pod, PodTemplate& into);
Claim ReadClaimSpec(Value claim);
Owner ReadOwner(Value object);
// Of a Pod, or of a workload's `template`.
absl::Duration ReadTerminationGrace(Value pod);
// When the pod may first be evicted: in the infinite past, the infinite future, or a while after it started.
absl::Time ReadProtectedUntil(Value pod);

// Equal specs hash alike. It only shortens the search for an equal one, so it need not cover every field.
size_t Hash(const PodSpec& spec);
size_t Hash(const PodTemplate& pod);

}  // namespace stowage::manifests
