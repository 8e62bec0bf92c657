// Operators' objects beside the children and pods that have been made of them.
#include "test/manifests/jobs.h"

namespace stowage::manifests_test {
namespace {

std::string RunningPod(const std::string& name, const std::string& owner, const std::string& labels,
                       const std::string& metadata = "") {
  return PodText(name + owner + ", labels: {" + labels + "}" + metadata, "nodeName: n");
}

std::string ChildText(const std::string& kind, const std::string& name, const std::string& labels,
                      const std::string& spec, const std::string& rest = "") {
  return Object(kind == "Job" ? "batch/v1" : "apps/v1", kind, name,
                "spec: {template: " + Template("labels: {" + labels + "}") + ", " + spec + "}, " + rest);
}

Problem ReadWithNode(const std::string& text) { return Read(NodeText("n") + text); }

constexpr char kJobIsComplete[] = "status: {conditions: [{type: Complete, status: 'True'}]}";

TEST_CASE("a JobSet adds only what its Jobs and pods do not hold") {
  const auto labels = [](int index) {
    return fmt::format(
        "jobset.sigs.k8s.io/jobset-name: x, jobset.sigs.k8s.io/replicatedjob-name: a, "
        "jobset.sigs.k8s.io/job-index: '{0}', jobset.sigs.k8s.io/job-key: key{0}",
        index);
  };
  const std::string set = JobSetText(ReplicatedJob("a", 2, "parallelism: 3"),
                                     ", annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}");
  const std::string pod = RunningPod("p", OwnedBy("Job", "x-a-1"), labels(1));
  const std::string job = ChildText("Job", "x-a-1" + OwnedBy("JobSet", "x"), labels(1), "parallelism: 3");
  const Names dumps = {set + pod, pod + job + set};
  for (const std::string& text : dumps) {
    const Problem problem = ReadWithNode(text);
    CHECK(PendingBySet(problem) == PodCounts{{"x-a-0", 3}, {"x-a-1", 2}});
    CHECK(PodsByGroup(problem) == PodCounts{{"JobSet/x", 6}});
    for (const PodSet& each : problem.pods) {
      CHECK(Selects(each.spec.affinity.at(0).selector, problem.pods.at(0).spec.labels) == (each.name == "x-a-1"));
    }
  }
  const std::string done = ChildText("Job", "x-a-0" + OwnedBy("JobSet", "x"), labels(0), "", kJobIsComplete);
  CHECK(PendingBySet(Read(set + done)) == PodCounts{{"x-a-1", 3}});
}

TEST_CASE("a LeaderWorkerSet speaks for its StatefulSets") {
  const std::string name = "leaderworkerset.sigs.k8s.io/name: x";
  const std::string group = name + ", leaderworkerset.sigs.k8s.io/group-index: '0'";
  const std::string index = ", leaderworkerset.sigs.k8s.io/worker-index: ";
  const std::string pods = RunningPod("x-0", OwnedBy("StatefulSet", "x"), group + index + "'0'") +
                           RunningPod("x-0-1", OwnedBy("StatefulSet", "x-0"), group + index + "'1'");
  const std::string sets =
      ChildText("StatefulSet", "x" + OwnedBy("LeaderWorkerSet", "x"), name + index + "'0'", "replicas: 2") +
      ChildText("StatefulSet", "x-0" + OwnedBy("Pod", "x-0"), group, "replicas: 2");
  for (const std::string& listed : {pods, pods + sets}) {
    const Problem problem = ReadWithNode(LeaderWorkerSetText(2, 3) + listed);
    CHECK(PendingBySet(problem) == PodCounts{{"x-worker-0", 1}, {"x-leader-1", 1}, {"x-worker-1", 2}});
    CHECK(PodsByGroup(problem) == PodCounts{{"LeaderWorkerSet/x/0", 3}, {"LeaderWorkerSet/x/1", 3}});
  }
}

TEST_CASE("a RayJob's cluster and submitter are counted once") {
  const std::string job =
      OperatorsObject("ray.io/v1", "RayJob", "rayClusterSpec: {" + RayClusterSpec("replicas: 2") + "}", "",
                      "status: {rayClusterName: c}");
  const std::string pods =
      RunningPod("h", OwnedBy("RayCluster", "c"),
                 "ray.io/cluster: c, ray.io/is-ray-node: 'yes', ray.io/node-type: head, ray.io/group: headgroup") +
      RunningPod("s", OwnedBy("Job", "x"), "batch.kubernetes.io/job-name: x");
  CHECK(PendingBySet(ReadWithNode(job + pods)) == PodCounts{{"x-gpu", 2}});
  const Problem problem = ReadWithNode(
      job + pods + ChildText("Job", "x" + OwnedBy("RayJob", "x"), "", "") +
      Object("ray.io/v1", "RayCluster", "c" + OwnedBy("RayJob", "x"), "spec: {" + RayClusterSpec("replicas: 4") + "}"));
  CHECK(PendingBySet(problem) == PodCounts{{"c-gpu", 4}});
  CHECK(PodsByGroup(problem) == PodCounts{{"RayCluster/c", 5}, {"", 1}});
  CHECK(problem.pods.at(0).pods.at(0).runs_to_completion == true);
}

TEST_CASE("Volcano's Job is not Kubernetes' Job of the same name") {
  const std::string pod =
      RunningPod("x-w-0", ", ownerReferences: [{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: x}]",
                 "volcano.sh/task-spec: w", ", annotations: {scheduling.k8s.io/group-name: x-uid}");
  const std::string plain = ChildText("Job", "x", "", "parallelism: 2");
  const Problem problem = ReadWithNode(VolcanoJobText() + pod + plain);
  CHECK(PendingBySet(problem) == PodCounts{{"x", 2}, {"x-ps", 1}, {"x-w", 2}});
  CHECK(PodsByGroup(problem) == PodCounts{{"Job.batch.volcano.sh/x", 4}, {"", 2}});
  const Problem unlisted = ReadWithNode(pod + plain);
  CHECK(PendingBySet(unlisted) == PodCounts{{"x", 2}});
  CHECK(unlisted.pods.at(0).pods.at(0).runs_to_completion == true);
}

TEST_CASE("a CronJob adds one run, unless one is under way") {
  const std::string run = "x-2900" + OwnedBy("CronJob", "x");
  CHECK(PendingBySet(Read(CronJobText() + ChildText("Job", run, "", "parallelism: 2"))) == PodCounts{{"x-2900", 2}});
  CHECK(PendingBySet(Read(CronJobText() + ChildText("Job", run, "", "", kJobIsComplete))) == PodCounts{{"x", 2}});
  CHECK(PendingBySet(Read(CronJobText("suspend: true") + ChildText("Job", run, "", ""))) == PodCounts{{"x-2900", 1}});
  CHECK(PendingBySet(ReadWithNode(CronJobText() + RunningPod("p", OwnedBy("Job", "x-2900"), ""))) ==
        PodCounts{{"x", 1}});
}

TEST_CASE("a Rollout speaks for its ReplicaSets, and holds the pods that it selects") {
  const std::string pod = RunningPod("p", OwnedBy("ReplicaSet", "x-abc"), "app: d");
  const std::string set = ChildText("ReplicaSet", "x-abc" + OwnedBy("Rollout", "x"), "app: d", "replicas: 3");
  const std::string own =
      RolloutText("replicas: 3, selector: {matchLabels: {app: d}}, template: " + Template("labels: {app: d}"));
  const std::string lent =
      RolloutText("replicas: 3, workloadRef: {kind: Deployment, name: d}") + WorkloadText("Deployment", "d", "");
  for (const std::string& listed : {pod, pod + set}) {
    CHECK(PendingBySet(ReadWithNode(own + listed)) == PodCounts{{"x", 2}});
    CHECK(PendingBySet(ReadWithNode(lent + listed)) == PodCounts{{"d", 1}, {"x", 2}});
  }
}

TEST_CASE("in a live cluster, a queued Job's group waits for as many pods as the Job still makes") {
  const auto group = [](const std::string& metadata, const std::string& status) {
    const Manifests read = ReadLive(ChildText("Job", "j" + metadata, "", "parallelism: 4, completions: 6", status) +
                                    PodText("p" + OwnedBy("Job", "j")));
    CHECK(Pending(read.problem) == Names{"default/p"});
    return read.problem.pods.at(0).spec.group;
  };
  const std::string queued = ", labels: {kueue.x-k8s.io/queue-name: q}";
  CHECK(group("", "") == Group());
  CHECK(group(queued, "") == Group{"j", "", 4});
  CHECK(group(queued + ", annotations: {kueue.x-k8s.io/job-min-parallelism: '3'}", "status: {succeeded: 5}") ==
        Group{"j", "", 1, 1});
  CHECK(group(queued, "status: {succeeded: 1, failedIndexes: '0,2-4'}") == Group{"j", "", 1});
  CHECK(group(queued + OwnedBy("JobSet", "s"), "") == Group{"j"});
}

}  // namespace
}  // namespace stowage::manifests_test
