// The built-in kinds of operators, each on its own.
#include "test/manifests/jobs.h"

namespace stowage::manifests_test {
namespace {

constexpr char kInQueue[] = ", labels: {kueue.x-k8s.io/queue-name: q}";

std::string RayClusterText(const std::string& workers, const std::string& spec = "", const std::string& metadata = "") {
  return OperatorsObject("ray.io/v1", "RayCluster", RayClusterSpec(workers) + ", " + spec, metadata);
}

std::string RayJobText(const std::string& spec = "", const std::string& rest = "") {
  return OperatorsObject("ray.io/v1", "RayJob", "rayClusterSpec: {" + RayClusterSpec("replicas: 2") + "}, " + spec, "",
                         rest);
}

std::string MpiJobText(const std::string& worker) {
  return OperatorsObject("kubeflow.org/v2beta1", "MPIJob",
                         "mpiReplicaSpecs: {Launcher: {template: " + Template() +
                             "}, Worker: {template: " + Template() + ", " + worker + "}}");
}

TEST_CASE("each operator's kind adds the pods that its operator would make") {
  const std::string hpa = "spec: {minReplicas: 2, maxReplicas: 5, scaleTargetRef: {name: x, kind: ";
  const std::vector<std::pair<std::string, PodCounts>> cases = {
      {JobSetText(ReplicatedJob("a", 2, "parallelism: 4, completions: 3") + ", " + ReplicatedJob("b", 1, "")),
       {{"x-a-0", 3}, {"x-a-1", 3}, {"x-b-0", 1}}},
      {JobSetText(ReplicatedJob("a", 2, ""), "", "status: {replicatedJobsStatus: [{name: a, succeeded: 1}]}"),
       {{"x-a-1", 1}}},
      {LeaderWorkerSetText(2, 3), {{"x-leader-0", 1}, {"x-worker-0", 2}, {"x-leader-1", 1}, {"x-worker-1", 2}}},
      {LeaderWorkerSetText(1, 1) + Object("autoscaling/v2", "HorizontalPodAutoscaler", "h", hpa + "LeaderWorkerSet}}"),
       {{"x-leader-0", 1}, {"x-leader-1", 1}}},
      {RayClusterText("replicas: 2, numOfHosts: 4"), {{"x-head", 1}, {"x-gpu", 8}}},
      {RayClusterText("minReplicas: 3, maxReplicas: 2147483647"), {{"x-head", 1}, {"x-gpu", 3}}},
      {RayClusterText("replicas: 9, maxReplicas: 5"), {{"x-head", 1}, {"x-gpu", 5}}},
      {RayClusterText("replicas: 2, suspend: true"), {{"x-head", 1}}},
      {RayJobText(), {{"x-head", 1}, {"x-gpu", 2}, {"x-submitter", 1}}},
      {RayJobText("submissionMode: HTTPMode"), {{"x-head", 1}, {"x-gpu", 2}}},
      {OperatorsObject("ray.io/v1", "RayJob", "clusterSelector: {ray.io/cluster: c}"), {{"x-submitter", 1}}},
      {PyTorchJobText(), {{"x-master", 1}, {"x-worker", 3}}},
      {PyTorchJobText("", "", "status: {replicaStatuses: {Worker: {succeeded: 2}}}"),
       {{"x-master", 1}, {"x-worker", 1}}},
      {MpiJobText("replicas: 2"), {{"x-launcher", 1}, {"x-worker", 2}}},
      {MpiJobText(""), {{"x-launcher", 1}}},
      {VolcanoJobText(), {{"x-ps", 1}, {"x-w", 3}}},
      {VolcanoJobText("", "", "status: {taskStatusCount: {w: {phase: {Succeeded: 1}}}}"), {{"x-ps", 1}, {"x-w", 2}}},
      {CronJobText(), {{"x", 2}}},
      {RolloutText("replicas: 3, template: " + Template()), {{"x", 3}}},
      {RolloutText("template: " + Template()) +
           Object("autoscaling/v2", "HorizontalPodAutoscaler", "h", hpa + "Rollout}}"),
       {{"x", 2}}},
      {RolloutText("replicas: 3, workloadRef: {kind: Deployment, name: d}") +
           WorkloadText("Deployment", "d", "replicas: 0"),
       {{"x", 3}}}};
  for (const auto& [text, wanted] : cases) {
    INFO(text);
    const Manifests read = ReadAll(text);
    CHECK(PendingBySet(read.problem) == wanted);
    CHECK_FALSE(Contains(Joined(read.warnings), "is skipped"));
    CHECK(ReadLive(text).problem.pods.empty());
  }
  CHECK(Contains(Joined(ReadAll(RolloutText("workloadRef: {kind: Deployment, name: d}")).warnings),
                 "Rollout default/x for Deployment d: its template is not in the input"));
}

TEST_CASE("an operator's object adds nothing while suspended, once finished, or as it is deleted") {
  const std::string job = ReplicatedJob("a", 1, "");
  for (const std::string& text :
       {OperatorsObject("jobset.x-k8s.io/v1alpha2", "JobSet", "suspend: true, replicatedJobs: [" + job + "]"),
        JobSetText(job, "", "status: {conditions: [{type: Completed, status: 'True'}]}"),
        LeaderWorkerSetText(1, 2, ", deletionTimestamp: '2026-01-01T00:00:00Z'"),
        RayClusterText("replicas: 1", "suspend: true"), RayJobText("suspend: true"),
        RayJobText("", "status: {jobDeploymentStatus: Complete}"), PyTorchJobText("runPolicy: {suspend: true}"),
        PyTorchJobText("", "", "status: {conditions: [{type: Failed, status: 'True'}]}"),
        VolcanoJobText("", "", "status: {state: {phase: Aborted}}"), CronJobText("suspend: true")}) {
    INFO(text);
    CHECK(Read(text).pods.empty());
  }
}

TEST_CASE("pods that start together are one group") {
  CHECK(PodsByGroup(Read(JobSetText(ReplicatedJob("a", 2, "parallelism: 2")))) == PodCounts{{"JobSet/x", 4}});
  CHECK(PodsByGroup(Read(LeaderWorkerSetText(2, 3))) ==
        PodCounts{{"LeaderWorkerSet/x/0", 3}, {"LeaderWorkerSet/x/1", 3}});
  CHECK(PodsByGroup(Read(RayJobText())) == PodCounts{{"RayJob/x", 3}, {"", 1}});
  CHECK(PodsByGroup(Read(CronJobText())) == PodCounts{{"", 2}});
  CHECK(PodsByGroup(Read(CronJobText("", "labels: {kueue.x-k8s.io/queue-name: q}"))) == PodCounts{{"CronJob/x", 2}});
  CHECK(PodsByGroup(Read(PyTorchJobText("", "", "", "labels: {stowage.dev/group: own}"))) == PodCounts{{"own", 4}});

  const std::string autoscaled = "enableInTreeAutoscaling: true";
  const std::vector<std::pair<std::string, int>> minimums = {
      {PyTorchJobText(), 0},
      {PyTorchJobText("runPolicy: {schedulingPolicy: {minAvailable: 2}}"), 2},
      {PyTorchJobText("elasticPolicy: {minReplicas: 2}"), 3},
      {VolcanoJobText("minAvailable: 3"), 3},
      {VolcanoJobText("minAvailable: 3", "minAvailable: 2"), 0},
      {RayClusterText("replicas: 5, minReplicas: 2"), 0},
      {RayClusterText("replicas: 5, minReplicas: 2", autoscaled), 3},
      {RayClusterText("replicas: 5, minReplicas: 2", autoscaled, kInQueue), 0}};
  for (const auto& [text, wanted] : minimums) {
    INFO(text);
    CHECK(Read(text).pods.at(1).spec.group.min_count == wanted);
  }
}

TEST_CASE("new pods have the labels, containers and claims that their operator adds") {
  const PodSet job = Read(JobSetText(ReplicatedJob("a", 2, ""))).pods.at(1);
  CHECK(job.spec.labels.at("jobset.sigs.k8s.io/replicatedjob-name") == "a");
  CHECK(job.spec.labels.at("jobset.sigs.k8s.io/job-index") == "1");
  CHECK(job.spec.labels.at("batch.kubernetes.io/job-name") == "x-a-1");
  const PodSet worker = Read(PyTorchJobText()).pods.at(1);
  CHECK(worker.spec.labels ==
        Labels{{"training.kubeflow.org/job-name", "x"}, {"training.kubeflow.org/replica-type", "worker"}});
  CHECK(worker.pods.at(0).runs_to_completion == true);
  CHECK(Read(RayClusterText("", "enableInTreeAutoscaling: true")).pods.at(0).spec.requests ==
        Amounts({{"cpu", "1500m"}, {"memory", "512Mi"}}));
  CHECK(Read(RayJobText()).pods.at(2).spec.requests == Amounts({{"cpu", "500m"}, {"memory", "200Mi"}}));
  CHECK(Read(VolcanoJobText("priorityClassName: p") + Object("scheduling.k8s.io/v1", "PriorityClass", "p", "value: 7"))
            .pods.at(0)
            .spec.priority == 7);
  const std::string claims = "volumeClaimTemplates: [{metadata: {name: d}, spec: {storageClassName: s}}]";
  CHECK(OnlySpec(LeaderWorkerSetText(1, 1, "", claims)).volumes.size() == 1);
  const std::string old_claim = Object("v1", "PersistentVolumeClaim", "d-x-0", "spec: {}");
  CHECK(Contains(Joined(OnlySpec(LeaderWorkerSetText(1, 1, "", claims) + old_claim).unsupported),
                 "claims of d are listed"));

  const std::string near_own_group =
      "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack, labelSelector: "
      "{}, "
      "matchLabelKeys: [leaderworkerset.sigs.k8s.io/group-index]}]}}";
  const Problem leaders = Read(LeaderWorkerSetText(2, 1, "", "leaderTemplate: " + Template("", near_own_group)));
  CHECK(leaders.pods.at(1).spec.affinity.at(0).selector ==
        Requirements{{"leaderworkerset.sigs.k8s.io/group-index", Operator::kIn, {"1"}}});
}

// The names of the sets whose pods the term selects.
Names SetsSelectedBy(const PodAffinityTerm& term, const Problem& problem) {
  Names names;
  for (const PodSet& set : problem.pods) {
    if (Selects(term.selector, set.spec.labels)) names.push_back(set.name);
  }
  return names;
}

TEST_CASE("an exclusive topology draws a copy's pods together, and keeps other copies out") {
  const Problem jobs =
      Read(JobSetText(ReplicatedJob("a", 2, ""), ", annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}"));
  CHECK(SetsSelectedBy(jobs.pods.at(0).spec.affinity.at(0), jobs) == Names{"x-a-0"});
  CHECK(SetsSelectedBy(jobs.pods.at(0).spec.anti_affinity.at(0), jobs) == Names{"x-a-1"});
  const Problem groups =
      Read(LeaderWorkerSetText(2, 2, ", annotations: {leaderworkerset.sigs.k8s.io/exclusive-topology: rack}"));
  const PodSpec& leader = groups.pods.at(0).spec;
  CHECK(leader.affinity.at(0).topology_key == "rack");
  CHECK(leader.node_affinity == NodeAffinity{{{"rack", Operator::kExists}}});
  CHECK(SetsSelectedBy(leader.affinity.at(0), groups) == Names{"x-leader-0", "x-worker-0"});
  CHECK(SetsSelectedBy(leader.anti_affinity.at(0), groups) == Names{"x-leader-1", "x-worker-1"});
}

TEST_CASE("Kueue's topology holds for each pod set, or for those that it names together") {
  const std::string rack = "annotations: {kueue.x-k8s.io/podset-required-topology: rack";
  CHECK(Read(JobSetText(ReplicatedJob("a", 2, "", rack + "}"))).pods.at(1).spec.group == Group{"JobSet/x", "rack"});
  CHECK(Read(PyTorchJobText("", "", "", rack + ", kueue.x-k8s.io/podset-group-name: g}")).pods.at(0).spec.group ==
        Group{"PyTorchJob/x", "rack"});
  const Problem apart = Read(JobSetText(ReplicatedJob("a", 2, "", rack + "}") + ", " + ReplicatedJob("b", 1, "")));
  CHECK(apart.pods.at(0).spec.group == Group{"JobSet/x"});
  CHECK(SetsSelectedBy(apart.pods.at(0).spec.affinity.at(0), apart) == Names{"x-a-0", "x-a-1"});
  CHECK(apart.pods.at(2).spec.affinity.empty());
  CHECK(Read(PyTorchJobText("", ", annotations: {stowage.dev/group-topology: rack}")).pods.at(0).spec.group ==
        Group{"PyTorchJob/x", "rack"});
}

TEST_CASE("an operator's constraint that cannot be honoured is refused by name") {
  const std::string exclusive = ", annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack";
  const std::string in_block = "annotations: {kueue.x-k8s.io/podset-required-topology: block}";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {VolcanoJobText("networkTopology: {highestTierAllowed: 1}"), "spec.networkTopology is not modelled"},
      {VolcanoJobText("", "topologyPolicy: restricted"), "spec.tasks[1].topologyPolicy is not modelled"},
      {VolcanoJobText("volumes: [{volumeClaimName: data}]"), "PersistentVolumeClaim data is not in the input"},
      {LeaderWorkerSetText(1, 2, ", annotations: {leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology: rack}"),
       "subgroup-exclusive-topology is not modelled"},
      {JobSetText(ReplicatedJob("a", 1, ""), exclusive + ", alpha.jobset.sigs.k8s.io/node-selector: 'true'}"),
       "node-selector is not modelled"},
      {JobSetText(ReplicatedJob("a", 1, "") + ", " + ReplicatedJob("b", 2, "", in_block), exclusive + "}"),
       "a required topology for one part of a job"}};
  for (const auto& [text, wanted] : cases) {
    INFO(text);
    CHECK(Contains(Joined(Read(text).pods.back().spec.unsupported), wanted));
  }
  CHECK(Read(VolcanoJobText("networkTopology: {mode: soft}")).pods.at(0).spec.unsupported.empty());
}

TEST_CASE("a fault in an operator's object names the file, object and field") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {RayClusterText("replicas: many"),
       "in.yaml:2: RayCluster default/x: spec.workerGroupSpecs[0].replicas: expected"},
      {RayClusterText("replicas: 2147483647, numOfHosts: 2147483647"), "replicas: takes its pods over the limit of"},
      {JobSetText(ReplicatedJob("a", 2000, "parallelism: 1001")), "replicatedJobs[0].replicas: takes its pods over"},
      {LeaderWorkerSetText(200'000, 1), "spec.replicas: 200000 is over the limit of 100000 copies"},
      {RayClusterText("replicas: 1500000") + WorkloadText("Job", "j", "parallelism: 1500000"), "past the limit"},
      {JobSetText(ReplicatedJob("a/b", 1, "")), "cannot be part of a pod's name"},
      {OperatorsObject("jobset.x-k8s.io/v1alpha2", "JobSet", "replicatedJob: []"), "spec.replicatedJobs: is required"},
      {OperatorsObject("ray.io/v1", "RayCluster", "rayVersion: 2"), "spec.headGroupSpec: is required"},
      {RolloutText("replicas: 1"), "spec.template: is required"},
      {CronJobText("suspend: maybe"), "CronJob default/x: spec.suspend: expected"}};
  for (const auto& [text, wanted] : cases) {
    const std::string error = TryRead(text).status().ToString();
    INFO(error);
    CHECK(Contains(error, wanted));
  }
}

}  // namespace
}  // namespace stowage::manifests_test
