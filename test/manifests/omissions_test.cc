// What other operators and schedulers ask for is honoured, or named.
#include "test/manifests/read.h"

namespace stowage::manifests_test {
namespace {

std::string WarningsOf(const std::string& text) { return Joined(ReadAll(text).warnings); }

TEST_CASE("an object whose operator may make pods is named, and others are not") {
  const auto is_named = [](const std::string& api, const std::string& kind, const std::string& spec) {
    return Contains(WarningsOf(Object(api, kind, "x", "spec: {" + spec + "}")), kind + " x: is skipped, though");
  };
  CHECK(is_named("postgresql.cnpg.io/v1", "Cluster", "instances: 3"));
  CHECK(is_named("kafka.strimzi.io/v1beta2", "KafkaNodePool", "replicas: 3"));
  CHECK(is_named("monitoring.coreos.com/v1", "Prometheus", ""));
  CHECK(is_named("example.com/v1", "Widget", "shards: [{resources: {requests: {memory: 1Gi}}}]"));
  CHECK(is_named("example.com/v1", "Widget", "executor: {cores: 4}"));
  CHECK(is_named("example.com/v1", "Job", "tasks: [{template: {spec: {containers: []}}}]"));
  CHECK_FALSE(is_named("kafka.strimzi.io/v1beta2", "KafkaTopic", "replicas: 3"));
  CHECK_FALSE(is_named("cluster.x-k8s.io/v1beta1", "MachineDeployment", "replicas: 3"));
  CHECK_FALSE(is_named("cert-manager.io/v1", "Certificate", "secretName: s"));
  CHECK_FALSE(is_named("v1", "ResourceQuota", "hard: {cpu: 9}"));
}

TEST_CASE("many objects of one operator do not hide another's") {
  std::string text;
  for (int i = 0; i < 30; ++i) text += Object("example.com/v1", "Widget", std::to_string(i), "spec: {replicas: 1}");
  CHECK(Contains(WarningsOf(text + Object("example.com/v1", "Gadget", "g", "spec: {replicas: 1}")), "Gadget g"));
}

TEST_CASE("other schedulers' gangs are groups") {
  const auto pod = [](const std::string& metadata) {
    return PodText("a, " + metadata, "schedulerName: other",
                   "status: {conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}");
  };
  const auto kai = [&](const std::string& spec) {
    return pod("annotations: {pod-group-name: g}") +
           Object("scheduling.run.ai/v2alpha2", "PodGroup", "g", "spec: {" + spec + "}");
  };
  const auto workload = [](const std::string& kind, const std::string& annotations) {
    return Object(kind == "Job" ? "batch/v1" : "apps/v1", kind, "w, annotations: {" + annotations + "}",
                  std::string("spec: {template: {spec: {schedulerName: other, ") + kContainers + "}}}");
  };
  const std::string yunikorn = pod("labels: {applicationId: g}, annotations: {yunikorn.apache.org/task-group-name: t}");
  const std::string koordinator =
      pod("annotations: {gang.scheduling.koordinator.sh/name: g, gang.scheduling.koordinator.sh/min-available: '2'}");
  const std::vector<std::pair<std::string, Group>> cases = {
      {kai("minMember: 3, topologyConstraint: {requiredTopologyLevel: rack}"), {"g", "rack", 3, 3}},
      {kai("minMember: 3, subGroups: [{name: s, minMember: 2}]"), {"g", "", 3, 0}},
      {kai("minMember: 1"), {}},
      {pod("annotations: {pod-group-name: g}"), {"g"}},
      {PodText("a, annotations: {pod-group-name: g}"), {}},
      {yunikorn, {"g"}},
      {koordinator, {"g", "", 2, 2}},
      {pod("labels: {pod-group.scheduling.sigs.k8s.io/name: g, pod-group.scheduling.sigs.k8s.io/min-available: '4'}"),
       {"g", "", 4, 4}},
      {workload("Deployment", "scheduling.volcano.sh/group-min-member: '2'"), {"w", "", 2, 2}},
      {workload("Job", "kai.scheduler/batch-min-member: '3', kai.scheduler/topology-required-placement: rack"),
       {"w", "rack", 3, 3}}};
  for (const auto& [text, group] : cases) {
    INFO(text);
    CHECK(OnlySpec(text).group == group);
  }
  CHECK(Contains(Joined(OnlySpec(kai("subGroups: [{topologyConstraint: {requiredTopologyLevel: rack}}]")).unsupported),
                 "PodGroup g: spec.subGroups[0].topologyConstraint.requiredTopologyLevel is not modelled"));
  // These may let a member run alone, which the controller must then buy for.
  for (const std::string& text : {yunikorn, koordinator})
    CHECK(ReadLive(text).problem.pods.at(0).spec.group == Group());
}

TEST_CASE("a share of a GPU is refused by name") {
  const auto refusal = [](const std::string& metadata, const std::string& limits = "", const std::string& spec = "") {
    return Joined(OnlySpec(Object("v1", "Pod", "a, " + metadata,
                                  "spec: {containers: [{resources: {limits: {" + limits + "}}}], " + spec + "}"))
                      .unsupported);
  };
  CHECK(Contains(refusal("annotations: {gpu-fraction: '0.5'}"), "gpu-fraction (a share of a GPU) is not modelled"));
  CHECK(Contains(refusal("annotations: {gpu-memory: '2000'}", "", "schedulerName: runai-scheduler"), "gpu-memory"));
  CHECK(Contains(refusal("labels: {sharedgpu/gpu_request: '0.5'}"), "sharedgpu/gpu_request"));
  CHECK(Contains(refusal("", "nvidia.com/gpu: 0.5"), "nvidia.com/gpu (a share of a GPU)"));
  CHECK(refusal("annotations: {gpu-memory: 16Gi}", "nvidia.com/gpu: 1").empty());
}

TEST_CASE("what a plan leaves out or takes too lightly draws a warning, but not in a live cluster") {
  const std::string unsized = Object("v1", "Pod", "a", "spec: {containers: [{name: c}]}");
  const std::string daemon_pod = NodeText("n") + PodText("a" + OwnedBy("DaemonSet", "d"), "nodeName: n");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {unsized, "request no CPU or memory, so none is kept for them and their nodes may be too small: default/a"},
      {WorkloadText("Job", "j", "", "schedulingGates: [{name: g}]"), "nothing is bought for them: default/j"},
      {PodText("a", "schedulerName: mine"), "the scheduler mine places these"},
      {daemon_pod, "new nodes keep no room for them: default/d"}};
  for (const auto& [text, wanted] : cases) {
    INFO(wanted);
    CHECK(Contains(WarningsOf(text), wanted));
    CHECK_FALSE(Contains(Joined(ReadLive(text).warnings), wanted));
  }
  const std::string defaults =
      Object("v1", "LimitRange", "r", "spec: {limits: [{type: Container, default: {cpu: 1}}]}");
  CHECK(WarningsOf(unsized + defaults).empty());
  CHECK(Contains(WarningsOf(daemon_pod), "the input has no pods to place"));
  CHECK(Contains(WarningsOf(Object("scheduling.sigs.k8s.io/v1alpha1", "PodGroup", "g")), "the object is skipped"));
}

TEST_CASE("a pod in another scheduler's queue is only for planning, and a live cluster leaves it out") {
  const std::string text =
      PodText("own", "schedulerName: default-scheduler") + PodText("queued", "schedulerName: other") +
      PodText("stuck", "schedulerName: other",
              "status: {conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}");
  CHECK(Pending(Read(text)) == Names{"default/own", "default/queued", "default/stuck"});
  CHECK(Read(text).planning_only == Names{"default/queued"});
  CHECK(Pending(ReadLive(text).problem) == Names{"default/own", "default/stuck"});
  CHECK(ReadLive(text).problem.planning_only.empty());
}

}  // namespace
}  // namespace stowage::manifests_test
