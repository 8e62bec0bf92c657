// What a cluster is in the middle of: nodes that boot, pods that are on their way, pools that are not ready.
#include "kube/manifests/conventions.h"
#include "stowage/solve.h"
#include "test/manifests/read.h"

namespace stowage::manifests_test {
namespace {

const absl::Time kNewYear = absl::FromCivil(absl::CivilDay(2026, 1, 1), absl::UTCTimeZone());
constexpr char kAtNewYear[] = "'2026-01-01T00:00:00Z'";

std::string SizedPod(const std::string& name, int cpu, const std::string& spec = "", const std::string& status = "") {
  return Object("v1", "Pod", name,
                "spec: {containers: [{name: c, resources: {requests: {cpu: " + std::to_string(cpu) + "}}}], " + spec +
                    "}, status: {" + status + "}");
}

// With room for 4 CPUs.
std::string HostText(const std::string& name, const std::string& spec = "") {
  return Object("v1", "Node", name, "spec: {" + spec + "}, status: {allocatable: {cpu: 4, pods: 9}}");
}

// Where each pod goes: to a node that exists, to a "new" one, or nowhere, for a reason.
Labels PlacesIn(const std::string& text, std::string* refusals = nullptr) {
  Problem problem = Read(text);
  problem.policy = Policy::Cheapest();
  const Resources size = Amounts({{kCpu, "8"}, {kMemory, "8Gi"}, {kPods, "9"}});
  Inventory inventory;
  inventory.instance_types.push_back(
      {.name = "m", .capacity = size, .labels = {{kArchLabel, "amd64"}, {kOsLabel, "linux"}}});
  inventory.offerings.push_back({.instance_type = "m",
                                 .region = "r",
                                 .zone = "a",
                                 .capacity_type = kOnDemand,
                                 .price_per_hour = Money::Nanos(1000)});
  problem.catalog = Catalog::Create(inventory).value();
  const absl::StatusOr<Plan> plan = Solve(problem);
  REQUIRE(plan.status() == absl::OkStatus());
  Labels places;
  const auto note = [&](const std::string& pod, const std::string& place) {
    places[pod.substr(pod.find('/') + 1)] = place;
  };
  for (const auto& node : plan->nodes) {
    for (const std::string& pod : node.pods) note(pod, "new");
  }
  for (const auto& node : plan->existing_nodes) {
    for (const std::string& pod : node.pods) note(pod, node.node);
  }
  for (const Refusal& each : plan->unschedulable) {
    note(each.pod, each.reason);
    if (refusals != nullptr) *refusals += each.message;
  }
  return places;
}

TEST_CASE("an agent's start-up taint is waited out only on a node that is new") {
  const auto node = [](const std::string& key, const std::string& labels = "") {
    return Object(
        "v1", "Node",
        std::string("n, creationTimestamp: ") + kAtNewYear + ", labels: {karpenter.sh/nodepool: p, " + labels + "}",
        "spec: {taints: [{key: " + key + ", effect: NoSchedule}]}, status: {allocatable: {cpu: 4}}");
  };
  const auto is_starting = [](const std::string& text, int minutes = 1) {
    const Node read = ReadLive(text, {.now = kNewYear + absl::Minutes(minutes)}).problem.nodes.at(0);
    CHECK(read.taints.empty() == (read.state == NodeState::kBooting));
    return read.taints.empty();
  };
  const std::string cilium = "node.cilium.io/agent-not-ready";
  for (const char* key : {cilium.c_str(), "efs.csi.aws.com/agent-not-ready", "cni.istio.io/not-ready",
                          "node.cluster.x-k8s.io/uninitialized", "startup-taint.cluster-autoscaler.kubernetes.io/x"}) {
    CAPTURE(key);
    CHECK(is_starting(node(key)));
  }
  CHECK(is_starting(node(cilium) + PodText("agent" + OwnedBy("DaemonSet", "d"), "nodeName: n")));
  CHECK(is_starting(node(cilium) + PodText("a", "nodeName: n, tolerations: [{operator: Exists}]")));
  CHECK_FALSE(is_starting(node("dedicated")));
  CHECK_FALSE(is_starting(node(cilium), 6));
  for (const int minutes : {14, 16}) {
    const Problem from_files = ReadAll(node(cilium), {.now = kNewYear + absl::Minutes(minutes)}).problem;
    CHECK(from_files.nodes.at(0).taints.empty() == (minutes < 15));
  }
  CHECK_FALSE(is_starting(node(cilium, "karpenter.sh/initialized: 'true'")));
  CHECK_FALSE(is_starting(node(cilium) + PodText("a", "nodeName: n")));
  const std::string listed = "[{key: " + cilium + ", effect: NoSchedule}]";
  CHECK_FALSE(is_starting(node(cilium) + PoolText("template: {spec: {taints: " + listed + "}}")));
  CHECK(is_starting(node(cilium) + PoolText("template: {spec: {startupTaints: " + listed + "}}"), 16));
}

TEST_CASE("a pending daemon pod keeps its room, unless it could never start") {
  const auto daemon = [](int cpu, const std::string& node = "n", const std::string& spec = "") {
    return SizedPod("agent" + OwnedBy("DaemonSet", "d"), cpu,
                    "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
                    "[{matchFields: [{key: metadata.name, operator: In, values: [" +
                        node + "]}]}]}}}, " + spec);
  };
  const std::string cluster = HostText("n") + SizedPod("old", 1, "nodeName: n") + SizedPod("web", 2);
  CHECK(PlacesIn(cluster + daemon(1)) == Labels{{"web", "n"}});
  CHECK(PlacesIn(cluster + daemon(2)) == Labels{{"web", "new"}});
  CHECK(PlacesIn(cluster + daemon(2, "elsewhere")) == Labels{{"web", "n"}});
  CHECK(PlacesIn(cluster + daemon(4)) == Labels{{"web", "n"}});
  CHECK(PlacesIn(cluster + daemon(4, "n", "priority: 9")) == Labels{{"web", "new"}});
  // A drain must not find it there, or it would evict a pod that does not run.
  CHECK(ReadLive(HostText("n", "taints: [{key: draining, effect: NoSchedule}]") + daemon(1)).problem.pods.empty());
}

TEST_CASE("new nodes keep room for what a DaemonSet's pods really ask for") {
  const auto room = [](const std::string& pods) {
    const std::string set =
        Object("apps/v1", "DaemonSet", "d, annotations: {deprecated.daemonset.template.generation: '2'}",
               "spec: {template: {spec: {containers: [{resources: {requests: {cpu: 2, memory: 1Gi}}}]}}}");
    return Read(set + HostText("n") + pods).daemon_sets.at(0).spec.requests;
  };
  const auto pod = [](const std::string& name, int cpu, const std::string& owner = "d") {
    return SizedPod(name + OwnedBy("DaemonSet", owner), cpu, "nodeName: n");
  };
  const auto with_cpu = [](const std::string& cpu) { return Amounts({{kCpu, cpu}, {kMemory, "1Gi"}}); };
  CHECK(room(pod("a", 4) + pod("b", 3)) == with_cpu("4"));
  CHECK(room(pod("a, labels: {pod-template-generation: '2'}", 3)) == with_cpu("3"));
  CHECK(room(pod("a, labels: {pod-template-generation: '1'}", 3)) == with_cpu("2"));
  CHECK(room(pod("a", 1)) == with_cpu("2"));
  CHECK(room(pod("a", 3, "other")) == with_cpu("2"));
}

TEST_CASE("a pod that has preempted others takes their room") {
  const auto victim = [](const std::string& metadata = "", const std::string& status = "") {
    return SizedPod(std::string("victim, deletionTimestamp: ") + kAtNewYear + metadata, 3, "nodeName: n", status);
  };
  const auto nominee = [](const std::string& name, const std::string& spec = "priority: 9") {
    return SizedPod(name, 3, spec, "nominatedNodeName: n");
  };
  const std::string host = HostText("n");
  CHECK(PlacesIn(host + victim() + nominee("a")) == Labels{{"a", "n"}});
  CHECK(PlacesIn(host + victim() + SizedPod("b", 4) + nominee("a")) == Labels{{"a", "n"}, {"b", "new"}});
  CHECK(PlacesIn(host + victim() + nominee("a") + nominee("b")) == Labels{{"a", "n"}, {"b", "new"}});
  CHECK(PlacesIn(host + victim(OwnedBy("StatefulSet", "s")) + nominee("a")) == Labels{{"a", "n"}, {"victim", "new"}});
  for (const std::string& stale :
       {host + SizedPod("stays", 3, "nodeName: n") + nominee("a"), host + victim() + nominee("a", ""), nominee("a"),
        host + victim() + SizedPod("first", 2, "nodeName: n, priority: 9") + nominee("a"),
        HostText("n", "unschedulable: true") + victim() + nominee("a")}) {
    INFO(stale);
    CHECK(PlacesIn(stale) == Labels{{"a", "new"}});
  }

  SECTION("and in a live cluster waits for them, but not for ever") {
    const std::string marked =
        host + victim("", "conditions: [{type: DisruptionTarget, status: 'True', reason: PreemptionByScheduler}]") +
        nominee("a");
    const Problem waiting = ReadLive(marked, {.now = kNewYear}).problem;
    CHECK(Pending(waiting).empty());
    CHECK(waiting.pods.at(0).pods.at(0).name == "victim");
    CHECK(Pending(ReadLive(marked, {.now = kNewYear + absl::Minutes(3)}).problem) == Names{"default/a"});
    CHECK(Pending(ReadLive(host + victim() + nominee("a"), {.now = kNewYear}).problem) == Names{"default/a"});
  }
}

TEST_CASE("a pool that is not ready launches nothing, and the refusal says why") {
  const auto pool = [](const std::string& api, const std::string& condition, const std::string& spec = "") {
    return Object(api, "NodePool", "p, generation: 2",
                  "spec: {" + spec + "}, status: {conditions: [{type: Ready, " + condition + "}]}") +
           SizedPod("a", 1);
  };
  const std::string failing = R"(status: 'False', reason: NodeClassNotReady, message: "no \e subnets")";
  for (const char* api : {"karpenter.sh/v1", "stowage.dev/v1"}) {
    std::string refusal;
    CHECK(PlacesIn(pool(api, failing), &refusal) == Labels{{"a", "POOL_CLOSED"}});
    CHECK(Contains(refusal,
                   R"(pool p launches nothing, as its Ready condition is False, NodeClassNotReady, no \x1b sub)"));
    CHECK(PlacesIn(pool(api, failing, "replicas: 1")) == Labels{{"a", "POOL_CLOSED"}});
    CHECK(PlacesIn(pool(api, "status: Unknown")) == Labels{{"a", "POOL_CLOSED"}});
    CHECK(PlacesIn(pool(api, "status: 'True'")) == Labels{{"a", "new"}});
    CHECK(PlacesIn(pool(api, failing + ", observedGeneration: 1")) == Labels{{"a", "new"}});
    CHECK(PlacesIn(pool(api, failing) + HostText("n")) == Labels{{"a", "n"}});
  }
  // The controller wrote it, and would never see the cause go.
  CHECK(ReadLive(pool("stowage.dev/v1", failing)).problem.pools.at(0).limits.empty());
  CHECK(ReadLive(pool("karpenter.sh/v1", failing)).problem.pools.at(0).limits == Amounts({{kNodes, "0"}}));
}

std::string DiskText(const std::string& name, const std::string& host, const std::string& spec = "",
                     const std::string& size = "10Gi", const std::string& phase = "Available") {
  return Object("v1", "PersistentVolume", name,
                "spec: {storageClassName: local, accessModes: [ReadWriteOnce], capacity: {storage: " + size +
                    "}, local: {path: /d}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: "
                    "kubernetes.io/hostname, operator: In, values: [" +
                    host + "]}]}]}}, " + spec + "}, status: {phase: " + phase + "}");
}

std::string DiskUsers(int replicas, const std::string& claim = "", const std::string& pod_spec = "",
                      const std::string& second = "") {
  return Object("storage.k8s.io/v1", "StorageClass", "local",
                "provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer") +
         HostText("m") + HostText("n") +
         WorkloadText("StatefulSet", "db",
                      "replicas: " + std::to_string(replicas) +
                          ", volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: local, " + claim +
                          "}}, " + second + "]",
                      pod_spec);
}

TEST_CASE("an unbound claim takes a free volume that suits it, and no two take one") {
  const Labels on_n = {{"db-0", "n"}};
  const std::string good = DiskText("z", "n");
  CHECK(PlacesIn(DiskUsers(2) + good) == Labels{{"db-0", "n"}, {"db-1", "UNSUPPORTED"}});
  const std::vector<std::pair<std::string, std::string>> unsuitable = {
      {"resources: {requests: {storage: 5Gi}}", DiskText("a", "m", "", "1Gi")},
      {"", DiskText("a", "m", "volumeMode: Block")},
      {"", DiskText("a", "m", "", "10Gi", "Released")},
      {"", DiskText("a", "m", "claimRef: {namespace: default, name: other}")},
      {"", DiskText("a", "m") + Object("v1", "PersistentVolumeClaim", "other", "spec: {volumeName: a}")},
      {"selector: {matchExpressions: [{key: slow, operator: DoesNotExist}]}",
       DiskText("a, labels: {slow: 'yes'}", "m")},
      {"", DiskText("a", "m") + SizedPod("full", 4, "nodeName: m")},
      {"", DiskText("a", "gone")}};
  for (const auto& [claim, first] : unsuitable) {
    INFO(first);
    CHECK(PlacesIn(DiskUsers(1, claim).append(first).append(good)) == on_n);
  }
  CHECK(PlacesIn(DiskUsers(1, "accessModes: [ReadWriteMany]") + good) == Labels{{"db-0", "UNSUPPORTED"}});
  CHECK(PlacesIn(DiskUsers(1, "", "nodeSelector: {kubernetes.io/hostname: n}") + DiskText("a", "m") + good) == on_n);
  CHECK(PlacesIn(DiskUsers(1) + DiskText("a", "m") +
                 DiskText("z", "n", "claimRef: {namespace: default, name: data-db-0}")) == on_n);
  CHECK(PlacesIn(DiskUsers(2) + DiskText("a", "m") + DiskText("b", "m") + good) ==
        Labels{{"db-0", "m"}, {"db-1", "n"}});
  const std::string second = "{metadata: {name: log}, spec: {storageClassName: local}}";
  CHECK(PlacesIn(DiskUsers(1, "", "", second) + DiskText("a", "m") + DiskText("b", "n") + good) == on_n);
}

TEST_CASE("listed pods that share an unbound claim share its volume") {
  const std::string mounts = "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]";
  CHECK(PlacesIn(DiskUsers(0) + DiskText("a", "m") + DiskText("b", "n") + PodText("x", mounts) + PodText("y", mounts) +
                 Object("v1", "PersistentVolumeClaim", "c", "spec: {storageClassName: local}")) ==
        Labels{{"x", "m"}, {"y", "m"}});
}

TEST_CASE("a spot node of Azure's is interrupted once its preemption is scheduled") {
  const auto state = [](const std::string& status, const std::string& message) {
    return Read(NodeText("n", "",
                         "conditions: [{type: Ready, status: 'True'}, {type: PreemptionScheduled, status: '" + status +
                             "', message: '" + message + "'}]"))
        .nodes.at(0)
        .state;
  };
  CHECK(state("True", "Preempt Scheduled: Sat, 01 Aug 2026 12:00:30 GMT.") == NodeState::kInterrupted);
  CHECK(state("True", "") == NodeState::kInterrupted);
  CHECK(state("True", "SpotRebalanceRecommendation Advisory: .") == NodeState::kReady);
  CHECK(state("False", "") == NodeState::kReady);
}

TEST_CASE("a disk of Azure's with no zone gets a machine with no zone, on plain VMs too") {
  const std::string disk = "topology.disk.csi.azure.com/zone";
  const auto bound = [](const std::string& key, const std::string& zone, const std::string& labels = "") {
    return Object("v1", "PersistentVolumeClaim", "c", "spec: {volumeName: v}") +
           Object("v1", "PersistentVolume", "v" + labels,
                  "spec: {csi: {driver: disk.csi.azure.com}, nodeAffinity: {required: {nodeSelectorTerms: "
                  "[{matchExpressions: [{key: " +
                      key + ", operator: In, values: ['" + zone + "']}]}]}}}");
  };
  const std::string unbound = Object("v1", "PersistentVolumeClaim", "c", "spec: {storageClassName: s}") +
                              Object("storage.k8s.io/v1", "StorageClass", "s",
                                     "provisioner: disk.csi.azure.com, volumeBindingMode: WaitForFirstConsumer, "
                                     "allowedTopologies: [{matchLabelExpressions: [{key: " +
                                         disk + ", values: ['']}]}]");
  Inventory inventory;
  inventory.instance_types.push_back({.name = "m",
                                      .capacity = Amounts({{kCpu, "8"}, {kMemory, "8Gi"}, {kPods, "9"}}),
                                      .labels = {{kArchLabel, "amd64"}, {kOsLabel, "linux"}}});
  inventory.offerings.push_back({.instance_type = "m",
                                 .region = "r",
                                 .zone = "r-1",
                                 .capacity_type = kOnDemand,
                                 .price_per_hour = Money::Nanos(1000)});
  inventory.offerings.push_back(inventory.offerings[0]);
  inventory.offerings[1].zone = "0";
  inventory.offerings[1].on_request = {kZoneLabel};
  const std::string pod = PodText("db", "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]");
  for (const std::string& storage : {bound(disk, ""), bound(disk, "0"), bound(kZoneLabel, "0"), unbound,
                                     bound(disk, "", ", labels: {topology.kubernetes.io/zone: ''}")}) {
    INFO(storage);
    Problem problem = Read(pod + storage);
    problem.catalog = Catalog::Create(inventory).value();
    const Plan plan = Solve(problem).value();
    REQUIRE(plan.nodes.size() == 1);
    CHECK(plan.nodes[0].zone == "0");
  }
}

TEST_CASE("Karpenter's nodes on an AKS overlay hold 250 pods unless their class says otherwise") {
  const auto max_pods = [](const std::string& network, const std::string& spec) {
    return Read(Object("v1", "Node",
                       "n, labels: {kubernetes.azure.com/cluster: a, kubernetes.azure.com/podnetwork-type: " + network +
                           "}",
                       "status: {allocatable: {cpu: 4}}") +
                Object("karpenter.azure.com/v1beta1", "AKSNodeClass", "c", "spec: {" + spec + "}") +
                PoolText("template: {spec: {nodeClassRef: {group: karpenter.azure.com, kind: AKSNodeClass, name: c}}}",
                         "karpenter.sh/v1"))
        .pools.at(0)
        .kubelet.max_pods.value_or(0);
  };
  CHECK(max_pods("overlay", "") == 250);
  CHECK(max_pods("overlay", "maxPods: 50") == 0);
  CHECK(max_pods("none", "") == 0);
}

TEST_CASE("the labels that AKS reserves are not for a controller to add to its nodes") {
  const Labels ours = {{"karpenter.azure.com/sku-cpu", "2"}, {"node-role.kubernetes.io/web", ""}, {"team", "red"}};
  Labels wanted = ours;
  wanted.insert({{"kubernetes.azure.com/ebpf-dataplane", "cilium"}, {kZoneLabel, "eastus-1"}, {"agentpool", "a"}});
  manifests::DropReservedLabels({{kOsLabel, "linux"}}, wanted);
  CHECK(wanted.size() == 6);
  manifests::DropReservedLabels({{"kubernetes.azure.com/cluster", "a"}}, wanted);
  CHECK(wanted == ours);
}

}  // namespace
}  // namespace stowage::manifests_test
