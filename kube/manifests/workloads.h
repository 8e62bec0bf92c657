// What operators' kinds share with Kubernetes' own workloads.
#pragma once

#include "kube/manifests/objects.h"

namespace stowage::manifests {

inline constexpr char kQueueLabel[] = "kueue.x-k8s.io/queue-name";
inline constexpr char kPodSetTopologyAnnotation[] = "kueue.x-k8s.io/podset-required-topology";

// The pods that a workload makes from this template, with no count. See ReadPodTemplate for the labels.
Workload ReadReplicaTemplate(Value body, const Meta& meta, const Labels& implied, const Labels& stand_ins);
// Of a Job, or of a template of one.
int JobPodsAtOnce(Value job);
// The group in which Kueue admits a Job's pods, of which there are `replicas`.
std::optional<Group> ReadQueuedGroup(Value job, const std::string& name, int replicas);
// Those that Kubernetes gives the pods of a new Job.
Labels LabelsOfJob(const std::string& name);
// Whether a listed pod's containers look made from this template, though webhooks may have added to them.
bool HasContainersOf(const PodTemplate& model, const PodTemplate& listed);
bool IsSafeToEvict(Value pod);

}  // namespace stowage::manifests
