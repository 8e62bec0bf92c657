// Pods and workloads: how many, under what names, asking for what.
#include "test/manifests/read.h"

namespace stowage::manifests_test {
namespace {

std::string Claim(const std::string& name, const std::string& spec) {
  return Object("v1", "PersistentVolumeClaim", name, "spec: {" + spec + "}");
}

const std::string kDiskClass = Object(
    "storage.k8s.io/v1", "StorageClass", "gp, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}",
    "provisioner: kubernetes.io/aws-ebs, volumeBindingMode: WaitForFirstConsumer, allowedTopologies: "
    "[{matchLabelExpressions: [{key: topology.ebs.csi.aws.com/zone, values: [a, b]}]}]");
const std::string kDiskInB =
    Object("v1", "PersistentVolume", "pv",
           "spec: {csi: {driver: ebs.csi.aws.com}, nodeAffinity: {required: {nodeSelectorTerms: "
           "[{matchExpressions: [{key: topology.ebs.csi.aws.com/zone, operator: In, values: [b]}]}]}}}");
const std::string kMountsData = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]";

NodeAffinity Zones(const Names& zones) { return {{{kZoneLabel, Operator::kIn, zones}}}; }

TEST_CASE("workloads add the replicas that the input lacks") {
  const std::string node = NodeText("n");
  const std::string web = WorkloadText("Deployment", "web", "replicas: 2");
  const std::string replica_set = Object("apps/v1", "ReplicaSet", "web-abc" + OwnedBy("Deployment", "web"),
                                         std::string("spec: {replicas: 2, template: {spec: {") + kContainers + "}}}");
  const std::vector<std::tuple<const char*, std::string, Names>> cases = {
      {"one by default", WorkloadText("Deployment", "web", ""), {"web-0"}},
      {"a selected pod counts", web + node + PodText("x, labels: {app: web}", "nodeName: n"), {"web-0"}},
      {"not from another namespace",
       web + node + PodText("x, namespace: o, labels: {app: web}", "nodeName: n"),
       {"web-0", "web-1"}},
      {"not a finished one",
       web + PodText("web-0, labels: {app: web}", "", "status: {phase: Failed}"),
       {"web-0", "web-1"}},
      {"not another workload's",
       web + node + WorkloadText("StatefulSet", "canary", "") +
           PodText("x, labels: {app: web}" + OwnedBy("StatefulSet", "canary"), "nodeName: n"),
       {"web-0", "web-1"}},
      {"once with its ReplicaSet",
       web + node + replica_set + PodText("x" + OwnedBy("ReplicaSet", "web-abc"), "nodeName: n"),
       {"web-0"}},
      {"a ReplicaSet alone", replica_set, {"web-abc-0", "web-abc-1"}},
      {"a stranger keeps its name", web + PodText("web-0"), {"web-0", "web-1", "web-2"}},
      {"a StatefulSet keeps its names", web + WorkloadText("StatefulSet", "web", ""), {"web-0", "web.2-0", "web.2-1"}},
      {"ordinals",
       WorkloadText("StatefulSet", "db", "replicas: 3, ordinals: {start: 5}") + node +
           PodText("db-6, labels: {app: db}", "nodeName: n"),
       {"db-5", "db-7"}},
      {"remaining completions",
       WorkloadText("Job", "j", "parallelism: 4, completions: 5", "", "status: {succeeded: 3}"),
       {"j-0", "j-1"}},
      {"a suspended Job", WorkloadText("Job", "j", "suspend: true"), {}},
      {"a finished Job",
       WorkloadText("Job", "j", "", "", "status: {conditions: [{type: Failed, status: 'True'}]}"),
       {}},
      {"gates",
       WorkloadText("Deployment", "w", "", "schedulingGates: [{name: g}]") +
           PodText("a", "schedulingGates: [{name: g}]"),
       {}},
      {"terminating", PodText("a, deletionTimestamp: 2026-01-01T00:00:00Z"), {}},
      {"a pending daemon pod", PodText("a" + OwnedBy("DaemonSet", "d")), {}},
      {"another group's Job", Object("batch.volcano.sh/v1alpha1", "Job", "j", "spec: {tasks: []}"), {}}};
  for (auto [name, text, wanted] : cases) {
    INFO(name);
    for (std::string& each : wanted) each.insert(0, "default/");
    CHECK(Pending(Read(text)) == wanted);
  }
}

TEST_CASE("pods with one owner and spec share a set, named for the workload") {
  const auto daemon_pod = [](const std::string& node) {
    return PodText(
        "d-" + node + OwnedBy("DaemonSet", "d"),
        "nodeName: " + node +
            ", affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
            "[{matchFields: [{key: metadata.name, operator: In, values: [" +
            node + "]}]}]}}}");
  };
  const std::string revision = ", labels: {pod-template-hash: abc}" + OwnedBy("ReplicaSet", "web-abc");
  const Problem problem =
      Read(NodeText("m") + NodeText("n") + daemon_pod("m") + daemon_pod("n") +
           PodText("w1" + revision, "nodeName: m", "status: {conditions: [{type: Ready, status: 'False'}]}") +
           PodText("w2, annotations: {karpenter.sh/do-not-disrupt: 'true'}" + revision) + PodText("a") + PodText("b") +
           PodText("static, annotations: {kubernetes.io/config.mirror: x}", "nodeName: m"));
  REQUIRE(problem.pods.size() == 4);
  const auto is = [&](int at, const char* name, PodRole role, const std::vector<Pod>& pods) {
    return problem.pods[at].name == name && problem.pods[at].role == role && problem.pods[at].pods == pods;
  };
  CHECK(is(0, "d", PodRole::kDaemon, {{"d-m", "m"}, {"d-n", "n"}}));
  CHECK(is(1, "web", PodRole::kManaged,
           {{.name = "w1", .node = "m", .ready = false}, {.name = "w2", .do_not_disrupt = true}}));
  CHECK(is(2, "a", PodRole::kBare, {{"a"}, {"b"}}));
  CHECK(is(3, "static", PodRole::kDaemon, {{.name = "static", .node = "m", .mirror = true}}));
}

TEST_CASE("pods stay apart by a field that their hash does not cover") {
  const auto skewed = [](const std::string& name, const std::string& skew) {
    return PodText(name, "topologySpreadConstraints: [{topologyKey: z, maxSkew: " + skew + "}]");
  };
  const Problem problem = Read(skewed("a", "1") + skewed("b", "2") + skewed("c", "1"));
  REQUIRE(problem.pods.size() == 2);
  CHECK(problem.pods[0].pods.size() == 2);
  CHECK(problem.pods[1].spec.spreads.at(0).max_skew == 2);
}

TEST_CASE("do-not-disrupt may be a duration from the pod's start") {
  const std::string text = NodeText("n") + PodText("a, annotations: {karpenter.sh/do-not-disrupt: 30m}", "nodeName: n",
                                                   "status: {startTime: 1970-01-01T01:00:00Z}");
  const auto protected_at = [&](int minutes) {
    return ReadAll(text, {.now = absl::UnixEpoch() + absl::Minutes(minutes)}).problem.pods[0].pods[0].do_not_disrupt;
  };
  CHECK(protected_at(89));
  CHECK(!protected_at(90));
  CHECK(Read(text).pods[0].pods[0].do_not_disrupt);
}

TEST_CASE("effective requests") {
  const auto cpu = [](const std::string& amount, const std::string& more = "") {
    return "{name: c, resources: {requests: {cpu: " + amount + "}}, " + more + "}";
  };
  const std::string sidecar = cpu("1", "restartPolicy: Always");
  const std::string range =
      Object("v1", "LimitRange", "r",
             "spec: {limits: [{type: Container, default: {cpu: 2, memory: 1Gi}, defaultRequest: {cpu: 1}}]}");
  const std::string kata = Object("node.k8s.io/v1", "RuntimeClass", "kata", "overhead: {podFixed: {cpu: 250m}}");
  const std::vector<std::tuple<std::string, std::string, Labels>> cases = {
      {"containers: [" + cpu("1") + "," + cpu("2") + "], initContainers: [" + cpu("2") + "]", "", {{kCpu, "3"}}},
      {"containers: [" + cpu("1") + "], initContainers: [" + sidecar + "," + cpu("4") + "]", "", {{kCpu, "5"}}},
      {"containers: [" + cpu("1") + "], initContainers: [" + cpu("4") + "," + sidecar + "]", "", {{kCpu, "4"}}},
      {"containers: [{resources: {requests: {cpu: 0}, limits: {cpu: 2, a/b: 1}}}]", "", {{"a/b", "1"}}},
      {"containers: [" + cpu("1") + "], resources: {requests: {cpu: 3}}, overhead: {cpu: 1}", "", {{kCpu, "4"}}},
      {"containers: [" + cpu("1") + "], resources: {limits: {cpu: 3, memory: 1Gi}}",
       "",
       {{kCpu, "1"}, {kMemory, "1Gi"}}},
      {"containers: [{}, {resources: {limits: {cpu: 4}}}]", range, {{kCpu, "5"}, {kMemory, "2Gi"}}},
      {"containers: [{}], nodeName: n", range + NodeText("n"), {}},
      {"containers: [" + cpu("1") + "], runtimeClassName: kata", kata, {{kCpu, "1250m"}}},
      {"containers: [" + cpu("1") + "], runtimeClassName: kata, overhead: {cpu: 250m}", kata, {{kCpu, "1250m"}}}};
  for (const auto& [spec, others, wanted] : cases) {
    INFO(spec);
    CHECK(OnlySpec(Object("v1", "Pod", "a", "spec: {" + spec + "}").append(others)).requests == Amounts(wanted));
  }
  const std::string shrinking = "status: {containerStatuses: [{name: c, allocatedResources: {cpu: 2}}]}";
  CHECK(OnlySpec(NodeText("n") + PodText("a", "nodeName: n", shrinking)).requests == Amounts({{kCpu, "2"}}));
}

TEST_CASE("priorities") {
  const std::string classes = Object("scheduling.k8s.io/v1", "PriorityClass", "low", "value: -5, globalDefault: true") +
                              Object("scheduling.k8s.io/v1", "PriorityClass", "high", "value: 9");
  CHECK(OnlySpec(classes + PodText("a")).priority == -5);
  CHECK(OnlySpec(classes + PodText("a", "priorityClassName: high")).priority == 9);
  CHECK(OnlySpec(classes + PodText("a", "priorityClassName: high, priority: 3")).priority == 3);
  CHECK(OnlySpec(PodText("a", "priorityClassName: system-node-critical")).priority == 2'000'001'000);
}

TEST_CASE("placement fields") {
  const Problem problem = Read(R"(
kind: Pod
metadata: {name: a, namespace: shop, labels: {rev: r1, tenant: t}}
spec:
  hostNetwork: true
  containers: [{ports: [{containerPort: 53, protocol: UDP}, {containerPort: 80, hostPort: 80, hostIP: 0.0.0.0}]}]
  initContainers: [{ports: [{containerPort: 1}]}]
  nodeSelector: {beta.kubernetes.io/arch: arm64}
  tolerations: [{operator: Exists}, {key: k, value: v, effect: NoExecute}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions: [{key: failure-domain.beta.kubernetes.io/zone, operator: NotIn, values: [z]}]
          matchFields: [{key: metadata.name, operator: In, values: [n]}]
        - {}
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 7, preference: {matchExpressions: [{key: g, operator: Gt, values: [4]}]}}
    podAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 9, podAffinityTerm: {topologyKey: rack, namespaces: [x], matchLabelKeys: [rev]}}
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: rack, labelSelector: {}, namespaceSelector: {}, mismatchLabelKeys: [tenant]}
  topologySpreadConstraints:
  - {topologyKey: failure-domain.beta.kubernetes.io/zone, maxSkew: 2, whenUnsatisfiable: ScheduleAnyway, minDomains: 3,
     nodeAffinityPolicy: Ignore, nodeTaintsPolicy: Honor, labelSelector: {matchLabels: {a: b}}, matchLabelKeys: [rev, no]}
)");
  const PodSpec& spec = problem.pods.at(0).spec;
  CHECK(spec.host_ports == std::vector<HostPort>{{53, "UDP"}, {80}});
  CHECK(spec.node_selector == Labels{{kArchLabel, "arm64"}});
  CHECK(spec.tolerations == std::vector<Toleration>{{}, {"k", "v", TaintEffect::kNoExecute}});
  CHECK(spec.node_affinity ==
        NodeAffinity{{{kZoneLabel, Operator::kNotIn, {"z"}}, {kNodeNameField, Operator::kIn, {"n"}}}, {}});
  CHECK(spec.node_preferences == std::vector<NodePreference>{{7, {{"g", Operator::kGt, {"4"}}}}});
  CHECK(spec.affinity == std::vector<PodAffinityTerm>{{.topology_key = "rack", .namespaces = {"x"}, .weight = 9}});
  CHECK(spec.anti_affinity ==
        std::vector<PodAffinityTerm>{{"rack", Requirements{{"tenant", Operator::kNotIn, {"t"}}}, {}, Requirements{}}});
  const Requirements counted = {{"a", Operator::kIn, {"b"}}, {"rev", Operator::kIn, {"r1"}}};
  CHECK(spec.spreads == std::vector<PodSpread>{{kZoneLabel, counted, 2, false, 3, false, true}});
  CHECK(spec.unsupported.empty());
  CHECK(problem.namespace_labels.at("shop") == Labels{{"kubernetes.io/metadata.name", "shop"}});
}

TEST_CASE("a spread by revision counts running pods only if they come from the same template") {
  const std::string web =
      WorkloadText("Deployment", "web", "replicas: 2",
                   "topologySpreadConstraints: [{topologyKey: z, labelSelector: {matchLabels: {app: "
                   "web}}, matchLabelKeys: [pod-template-hash]}]");
  for (const std::string image : {"i", "older"}) {
    const Problem problem =
        Read(web + NodeText("n") +
             Object("v1", "Pod", "x, labels: {app: web, pod-template-hash: abc}",
                    "spec: {nodeName: n, containers: [{image: " + image + ", resources: {requests: {cpu: 1}}}]}"));
    REQUIRE(problem.pods.size() == 2);
    const PodSpec& added = problem.pods[1].spec;
    CHECK(Selects(added.spreads.at(0).selector, added.labels));
    CHECK(Selects(added.spreads.at(0).selector, problem.pods[0].spec.labels) == (image == "i"));
  }
}

TEST_CASE("a DaemonSet tolerates what its controller adds") {
  const std::vector<Toleration> added = Read(WorkloadText("DaemonSet", "d", "")).daemon_sets.at(0).spec.tolerations;
  CHECK(Tolerates(added, {"node.kubernetes.io/unschedulable"}));
  CHECK(Tolerates(added, {"node.kubernetes.io/not-ready", "", TaintEffect::kNoExecute}));
  CHECK(!Tolerates(added, {"node.kubernetes.io/network-unavailable"}));
}

TEST_CASE("volumes") {
  const std::string ebs = "ebs.csi.aws.com";
  const std::string pod = PodText("a", kMountsData);
  const std::string ephemeral = PodText("a", "volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {}}}}]");
  const std::string old_disk =
      Object("v1", "PersistentVolume", "pv, labels: {failure-domain.beta.kubernetes.io/zone: a__c}",
             "spec: {awsElasticBlockStore: {volumeID: x}}");
  const std::vector<std::pair<std::string, Volume>> cases = {
      {pod + Claim("data", "volumeName: pv, accessModes: [ReadWriteOncePod]") + kDiskInB,
       {"data", ebs, Zones({"b"}), "", true}},
      {pod + Claim("data", "volumeName: pv") + old_disk, {"data", ebs, Zones({"a", "c"})}},
      {pod + Claim("data", "") + kDiskClass, {"data", ebs, Zones({"a", "b"}), kZoneLabel}},
      {pod + Claim("data", "storageClassName: absent"), {"data", "", {}, kZoneLabel}},
      {pod + Claim("data", "storageClassName: nfs, accessModes: [ReadWriteMany]") +
           Object("storage.k8s.io/v1", "StorageClass", "nfs", "provisioner: nfs.csi.k8s.io"),
       {"data", "nfs.csi.k8s.io"}},
      {ephemeral + kDiskClass, {"", ebs, Zones({"a", "b"})}},
      {ephemeral + Claim("a-v", "volumeName: pv") + kDiskInB, {"a-v", ebs, Zones({"b"})}}};
  for (const auto& [text, wanted] : cases) {
    INFO(text);
    CHECK(OnlySpec(text).volumes == std::vector{wanted});
  }

  const Problem problem = Read(
      WorkloadText("StatefulSet", "db", "replicas: 3, volumeClaimTemplates: [{metadata: {name: v}}]", kMountsData) +
      Claim("v-db-1", "volumeName: pv") + kDiskInB + kDiskClass);
  REQUIRE(problem.pods.size() == 2);
  CHECK(problem.pods[0].pods == std::vector<Pod>{{"db-1"}});
  CHECK(problem.pods[0].spec.volumes == std::vector<Volume>{{"v-db-1", ebs, Zones({"b"})}});
  CHECK(problem.pods[1].pods == std::vector<Pod>{{"db-0"}, {"db-2"}});
  CHECK(problem.pods[1].spec.volumes == std::vector<Volume>{{"", ebs, Zones({"a", "b"}), kZoneLabel}});
  CHECK(problem.pods[1].spec.unsupported.empty());
}

TEST_CASE("groups in every spelling") {
  const std::string zone = kZoneLabel;
  const std::vector<std::pair<std::string, Group>> cases = {
      {PodText("a, labels: {stowage.dev/group: g}, annotations: {stowage.dev/group-topology: " + zone +
               ", stowage.dev/group-size: '4', stowage.dev/group-min-count: '3'}"),
       {"g", zone, 4, 3}},
      {PodText("a", "schedulingGroup: {podGroupName: g}") +
           Object("scheduling.k8s.io/v1alpha2", "PodGroup", "g",
                  "spec: {schedulingPolicy: {gang: {minCount: 2}}, schedulingConstraints: {topology: [{key: rack}]}}"),
       {"g", "rack", 2, 2}},
      {PodText(
           "a, labels: {kueue.x-k8s.io/pod-group-name: g}, annotations: {kueue.x-k8s.io/pod-group-total-count: '5', "
           "kueue.x-k8s.io/podset-required-topology: rack}"),
       {"g", "rack", 5}},
      {Object("batch/v1", "Job",
              "j, labels: {kueue.x-k8s.io/queue-name: q}, annotations: {kueue.x-k8s.io/job-min-parallelism: '2'}",
              std::string("spec: {parallelism: 3, template: {metadata: {annotations: "
                          "{kueue.x-k8s.io/podset-required-topology: rack}}, spec: {") +
                  kContainers + "}}}"),
       {"j", "rack", 0, 2}},
      {WorkloadText("Job", "j", "parallelism: 3"), {}},
      {PodText("a, annotations: {scheduling.k8s.io/group-name: g}") +
           Object("scheduling.volcano.sh/v1beta1", "PodGroup", "g", "spec: {minMember: 3}"),
       {"g", "", 3, 3}},
      {PodText("a, annotations: {scheduling.k8s.io/group-name: g}"), {"g"}}};
  for (const auto& [text, wanted] : cases) {
    INFO(text);
    const PodSpec spec = OnlySpec(text);
    CHECK(spec.group == wanted);
    CHECK(spec.unsupported.empty());
  }
}

TEST_CASE("what cannot be honoured is named, not dropped") {
  const std::string mounts = PodText("a", kMountsData);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {PodText("a", "resourceClaims: [{name: gpu}]"), "takes exactly one of resourceClaimName and"},
      {mounts, "PersistentVolumeClaim data is not in the input"},
      {mounts + Claim("data", "volumeName: pv"), "PersistentVolume pv, which is not in the input"},
      {mounts + Claim("data", "storageClassName: ''"), "no free PersistentVolume matches it"},
      {mounts + Claim("data", "storageClassName: s") +
           Object("storage.k8s.io/v1", "StorageClass", "s", "provisioner: ebs.csi.aws.com"),
       "WaitForFirstConsumer"},
      {PodText("a", "volumes: [{name: v, awsElasticBlockStore: {volumeID: x}}]"), "awsElasticBlockStore"},
      {PodText("a", "affinity: {gpuAffinity: {}}"), "spec.affinity.gpuAffinity is not a known field"},
      {PodText("a", "podAntiAffinity: {}"), "belongs under `affinity`"},
      {PodText("a", "tolerations: [{key: sla, operator: Gt, value: '9'}]"), "only Equal and Exists"},
      {PodText("a", "topologySpreadConstraints: [{topologyKey: z, labelSelector: {app: web}}]"), "labelSelector.app"},
      {PodText("a",
               "topologySpreadConstraints: [{topologyKey: z, labelSelector: {matchExpressions: [{key: k, operator: "
               "Like}]}}]"),
       "\"Like\", which is no known operator"},
      {Object("v1", "Pod", "a", "spec: {containers: [{resources: {request: {cpu: 1}}}]}"), "did you mean \"requests\""},
      {PodText("a",
               "topologySpreadConstraints: [{topologyKey: z, labelSelector: {matchExpressions: [{key: k, operator: "
               "In}]}}]"),
       "In takes at least one value"},
      {PodText("a", "schedulingGroup: {podGroupName: g}"), "PodGroup g is not in the input"},
      {PodText("a, annotations: {stowage.dev/group-size: '2'}"), "needs the label stowage.dev/group"}};
  for (const auto& [text, wanted] : cases) {
    const std::string phrases = Joined(OnlySpec(text).unsupported);
    INFO(wanted << "\n" << phrases);
    CHECK(Contains(phrases, wanted));
  }
}

}  // namespace
}  // namespace stowage::manifests_test
