// The WorkloadKinds that ship with Stowage, as a user would write them. Each also has a row in kube/kinds.
#include "kube/manifests/workload_kind.h"

namespace stowage::manifests {
namespace {

constexpr char kBuiltInKindsText[] = R"yaml(
apiVersion: stowage.dev/v1
kind: WorkloadKind
metadata: {name: cronjobs}
spec:
  group: batch
  kind: CronJob
  runsToCompletion: true
  recurs: true
  idleWhen: $.spec.suspend=true
  parts:
    - jobTemplate: $.spec.jobTemplate
---
apiVersion: stowage.dev/v1
kind: WorkloadKind
metadata: {name: rollouts}
spec:
  group: argoproj.io
  kind: Rollout
  gang: false
  scalable: true
  selector: $.spec.selector
  parts:
    - templateFrom: $.spec.workloadRef
      template: $.spec.template
      replicas: [$.spec.replicas, 1]
---
apiVersion: stowage.dev/v1
kind: WorkloadKind
metadata: {name: jobsets}
spec:
  group: jobset.x-k8s.io
  kind: JobSet
  gang: true
  runsToCompletion: true
  idleWhen:
    - $.spec.suspend=true
    - $.spec.managedBy=kueue.x-k8s.io/multikueue
    - $.status.terminalState=Completed|Failed
    - $.status.conditions[type=Completed].status=True
    - $.status.conditions[type=Failed].status=True
  labels:
    jobset.sigs.k8s.io/jobset-name: $.metadata.name
    jobset.sigs.k8s.io/replicatedjob-name: $part
  copyLabel: jobset.sigs.k8s.io/job-index
  exclusive:
    topology:
      - .template.metadata.annotations[alpha.jobset.sigs.k8s.io/exclusive-topology]
      - $.metadata.annotations[alpha.jobset.sigs.k8s.io/exclusive-topology]
    label: jobset.sigs.k8s.io/job-key
    acrossNamespaces: true
  refuse:
    - when: .template.metadata.annotations[alpha.jobset.sigs.k8s.io/node-selector]
    - when: $.metadata.annotations[alpha.jobset.sigs.k8s.io/node-selector]
    - when: $.spec.volumeClaimPolicies[*]
  parts:
    - each: $.spec.replicatedJobs[*]
      name: .name
      jobTemplate: .template
      copies: [.replicas, 1]
      finishedCopies: $.status.replicatedJobsStatus[name=$part].succeeded
---
apiVersion: stowage.dev/v1
kind: WorkloadKind
metadata: {name: leaderworkersets}
spec:
  group: leaderworkerset.x-k8s.io
  kind: LeaderWorkerSet
  gang: true
  scalable: true
  copies: [$.spec.replicas, 1]
  copyLabel: leaderworkerset.sigs.k8s.io/group-index
  labels:
    leaderworkerset.sigs.k8s.io/name: $.metadata.name
  exclusive:
    topology: $.metadata.annotations[leaderworkerset.sigs.k8s.io/exclusive-topology]
    label: leaderworkerset.sigs.k8s.io/group-key
  claimTemplates: $.spec.leaderWorkerTemplate.volumeClaimTemplates[*]
  refuse:
    - when: $.metadata.annotations[leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology]
  parts:
    - name: leader
      template: [$.spec.leaderWorkerTemplate.leaderTemplate, $.spec.leaderWorkerTemplate.workerTemplate]
      labels: {leaderworkerset.sigs.k8s.io/worker-index: 0}
    - name: worker
      template: $.spec.leaderWorkerTemplate.workerTemplate
      replicas: {minus: [[$.spec.leaderWorkerTemplate.size, 1], 1]}
---
apiVersion: stowage.dev/v1
kind: WorkloadKind
metadata: {name: rayclusters}
spec:
  group: ray.io
  kind: RayCluster
  gang: true
  idleWhen: [$.spec.suspend=true, $.spec.managedBy=kueue.x-k8s.io/multikueue]
  labels: {ray.io/cluster: $.metadata.name, ray.io/is-ray-node: "yes"}
  parts:
    - name: head
      template: $.spec.headGroupSpec.template
      labels: {ray.io/node-type: head, ray.io/group: headgroup}
      sidecars:
        - when: $.spec.enableInTreeAutoscaling=true
          resources: $.spec.autoscalerOptions.resources
          defaultRequests: {cpu: 500m, memory: 512Mi}
    - each: $.spec.workerGroupSpecs[*]
      name: .groupName
      template: .template
      labels: {ray.io/node-type: worker, ray.io/group: $part}
      replicas:
        - {when: .suspend=true, then: 0}
        - product: [{max: [{min: [[.replicas, 0], .maxReplicas]}, .minReplicas]}, .numOfHosts]
      minReplicas: {when: $.spec.enableInTreeAutoscaling=true, then: {product: [[.minReplicas, 0], .numOfHosts]}}
---
apiVersion: stowage.dev/v1
kind: WorkloadKind
metadata: {name: rayjobs}
spec:
  group: ray.io
  kind: RayJob
  gang: true
  runsToCompletion: true
  idleWhen:
    - $.spec.suspend=true
    - $.spec.managedBy=kueue.x-k8s.io/multikueue
    - $.status.jobDeploymentStatus=Complete|Failed|ValidationFailed|Suspending|Suspended
  parts:
    - name: head
      template: $.spec.rayClusterSpec.headGroupSpec.template
      replicas: [{when: "$.spec.clusterSelector[*]", then: 0}, 1]
      labels:
        ray.io/cluster: [$.status.rayClusterName, $.metadata.name]
        ray.io/is-ray-node: "yes"
        ray.io/node-type: head
        ray.io/group: headgroup
      sidecars:
        - when: $.spec.rayClusterSpec.enableInTreeAutoscaling=true
          resources: $.spec.rayClusterSpec.autoscalerOptions.resources
          defaultRequests: {cpu: 500m, memory: 512Mi}
        - when: $.spec.submissionMode=SidecarMode
          defaultRequests: {cpu: 500m, memory: 200Mi}
    - each: $.spec.rayClusterSpec.workerGroupSpecs[*]
      name: .groupName
      template: .template
      labels:
        ray.io/cluster: [$.status.rayClusterName, $.metadata.name]
        ray.io/is-ray-node: "yes"
        ray.io/node-type: worker
        ray.io/group: $part
      replicas:
        - {when: [.suspend=true, "$.spec.clusterSelector[*]"], then: 0}
        - product: [{max: [{min: [[.replicas, 0], .maxReplicas]}, .minReplicas]}, .numOfHosts]
      minReplicas:
        when: $.spec.rayClusterSpec.enableInTreeAutoscaling=true
        then: {product: [[.minReplicas, 0], .numOfHosts]}
    # It is made only once the cluster is ready.
    - name: submitter
      inGang: false
      template: $.spec.submitterPodTemplate
      defaultRequests: {cpu: 500m, memory: 200Mi}
      replicas: [{when: $.spec.submissionMode=HTTPMode|InteractiveMode|SidecarMode, then: 0}, 1]
      labels: {batch.kubernetes.io/job-name: $.metadata.name}
---
apiVersion: stowage.dev/v1
kind: WorkloadKind
metadata: {name: pytorchjobs}
spec:
  group: kubeflow.org
  kind: PyTorchJob
  gang: true
  minCount: $.spec.runPolicy.schedulingPolicy.minAvailable
  runsToCompletion: true
  idleWhen:
    - $.spec.runPolicy.suspend=true
    - $.spec.runPolicy.managedBy=kueue.x-k8s.io/multikueue
    - $.status.conditions[type=Succeeded].status=True
    - $.status.conditions[type=Failed].status=True
  labels:
    training.kubeflow.org/job-name: $.metadata.name
    training.kubeflow.org/replica-type: $part
  parts:
    - each: $.spec.pytorchReplicaSpecs[*]
      template: .template
      replicas: {minus: [[.replicas, 1], "$.status.replicaStatuses[$part].succeeded"]}
      minReplicas: {when: $part=worker, then: $.spec.elasticPolicy.minReplicas}
---
apiVersion: stowage.dev/v1
kind: WorkloadKind
metadata: {name: mpijobs}
spec:
  group: kubeflow.org
  kind: MPIJob
  gang: true
  minCount: $.spec.runPolicy.schedulingPolicy.minAvailable
  runsToCompletion: true
  idleWhen:
    - $.spec.runPolicy.suspend=true
    - $.spec.runPolicy.managedBy=kueue.x-k8s.io/multikueue
    - $.status.conditions[type=Succeeded].status=True
    - $.status.conditions[type=Failed].status=True
  # The two versions have different operators.
  labels:
    training.kubeflow.org/job-name: $.metadata.name
    training.kubeflow.org/job-role: {when: $.apiVersion=kubeflow.org/v2beta1, then: $part}
    training.kubeflow.org/replica-type: {when: $.apiVersion=kubeflow.org/v1, then: $part}
  parts:
    - each: $.spec.mpiReplicaSpecs[*]
      template: .template
      replicas: [.replicas, {when: $part=launcher, then: 1}, 0]
---
apiVersion: stowage.dev/v1
kind: WorkloadKind
metadata: {name: volcano-jobs}
spec:
  group: batch.volcano.sh
  kind: Job
  gang: true
  minCount: [$.spec.minAvailable, 0]
  runsToCompletion: true
  idleWhen: $.status.state.phase=Aborting|Aborted|Completing|Completed|Terminating|Terminated|Failed
  labels:
    volcano.sh/job-name: $.metadata.name
    volcano.sh/task-spec: $part
  schedulerName: [$.spec.schedulerName, volcano]
  priorityClassName: $.spec.priorityClassName
  claimNames: $.spec.volumes[*].volumeClaimName
  refuse:
    - {when: $.spec.networkTopology, unless: $.spec.networkTopology.mode=soft}
    - {when: .partitionPolicy.networkTopology, unless: .partitionPolicy.networkTopology.mode=soft}
    - when: .topologyPolicy=restricted|single-numa-node
    - when: $.spec.volumes[*].volumeClaim
  parts:
    - each: $.spec.tasks[*]
      name: .name
      template: .template
      replicas: {minus: [[.replicas, 0], "$.status.taskStatusCount[$part].phase.Succeeded"]}
      minReplicas: .minAvailable
)yaml";

std::vector<WorkloadKind> ParseBuiltInKinds() {
  std::vector<WorkloadKind> kinds;
  // One with a fault is left out, so that its objects are errors, which the tests of each kind meet.
  document::Parse("built-in kinds", kBuiltInKindsText, [&](Value object) {
    WorkloadKind kind = ReadWorkloadKindSpec(object["spec"]);
    if (!object.failed()) kinds.push_back(std::move(kind));
  }).IgnoreError();
  return kinds;
}

}  // namespace

const WorkloadKind* FindBuiltInKind(std::string_view group, std::string_view kind) {
  // Never destroyed, as other threads may still read manifests while the program exits.
  static const auto* const kinds = new std::vector(ParseBuiltInKinds());
  const auto found =
      std::ranges::find_if(*kinds, [&](const WorkloadKind& each) { return each.group == group && each.kind == kind; });
  return found == kinds->end() ? nullptr : &*found;
}

}  // namespace stowage::manifests
