// Short ways to write operators' objects, and what has been made of them.
#pragma once

#include <fmt/format.h>

#include <map>

#include "test/manifests/read.h"

namespace stowage::manifests_test {

using PodCounts = std::map<std::string, int>;

inline std::string Template(const std::string& metadata = "", const std::string& spec = "") {
  return "{metadata: {" + metadata + "}, spec: {" + kContainers + ", " + spec + "}}";
}

// Each object is called x. `metadata` starts with a comma, and `rest` may give a status.
inline std::string OperatorsObject(const std::string& api, const std::string& kind, const std::string& spec,
                                   const std::string& metadata = "", const std::string& rest = "") {
  return Object(api, kind, "x" + metadata, "spec: {" + spec + "}, " + rest);
}

inline std::string ReplicatedJob(const std::string& name, int replicas, const std::string& job_spec,
                                 const std::string& pod_metadata = "") {
  return fmt::format("{{name: {}, replicas: {}, template: {{spec: {{template: {}, {}}}}}}}", name, replicas,
                     Template(pod_metadata), job_spec);
}

inline std::string JobSetText(const std::string& jobs, const std::string& metadata = "", const std::string& rest = "") {
  return OperatorsObject("jobset.x-k8s.io/v1alpha2", "JobSet", "replicatedJobs: [" + jobs + "]", metadata, rest);
}

inline std::string LeaderWorkerSetText(int replicas, int size, const std::string& metadata = "",
                                       const std::string& more = "") {
  return OperatorsObject("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet",
                         fmt::format("replicas: {}, leaderWorkerTemplate: {{size: {}, workerTemplate: {}, {}}}",
                                     replicas, size, Template(), more),
                         metadata);
}

inline std::string RayClusterSpec(const std::string& workers) {
  return "headGroupSpec: {template: " + Template() + "}, workerGroupSpecs: [{groupName: gpu, template: " + Template() +
         ", " + workers + "}]";
}

inline std::string PyTorchJobText(const std::string& spec = "", const std::string& metadata = "",
                                  const std::string& rest = "", const std::string& pod_metadata = "") {
  return OperatorsObject("kubeflow.org/v1", "PyTorchJob",
                         "pytorchReplicaSpecs: {Master: {template: " + Template(pod_metadata) +
                             "}, Worker: {replicas: 3, template: " + Template(pod_metadata) + "}}, " + spec,
                         metadata, rest);
}

inline std::string VolcanoJobText(const std::string& spec = "", const std::string& task = "",
                                  const std::string& rest = "") {
  return OperatorsObject("batch.volcano.sh/v1alpha1", "Job",
                         "tasks: [{name: ps, replicas: 1, template: " + Template() +
                             "}, {name: w, replicas: 3, template: " + Template() + ", " + task + "}], " + spec,
                         "", rest);
}

inline std::string CronJobText(const std::string& spec = "", const std::string& job_metadata = "") {
  return OperatorsObject(
      "batch/v1", "CronJob",
      "jobTemplate: {metadata: {" + job_metadata + "}, spec: {parallelism: 2, template: " + Template() + "}}, " + spec);
}

inline std::string RolloutText(const std::string& spec) {
  return OperatorsObject("argoproj.io/v1alpha1", "Rollout", spec);
}

// By the name of their set.
inline PodCounts PendingBySet(const Problem& problem) {
  PodCounts counts;
  for (const PodSet& set : problem.pods) {
    if (set.PendingCount() > 0) counts[set.name] += set.PendingCount();
  }
  return counts;
}

// Pending and running.
inline PodCounts PodsByGroup(const Problem& problem) {
  PodCounts counts;
  for (const PodSet& set : problem.pods)
    counts[set.spec.group.name] += set.replicas + static_cast<int>(set.pods.size());
  return counts;
}

}  // namespace stowage::manifests_test
