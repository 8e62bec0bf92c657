#include "test/controller/fixture.h"

namespace stowage::controller {
namespace {

std::vector<std::string> PendingIn(const Problem& problem) {
  std::vector<std::string> names;
  for (const PodSet& set : problem.pods)
    set.ForEachPending([&](std::string name) { names.push_back(std::move(name)); });
  std::sort(names.begin(), names.end());
  return names;
}

bool IsClosed(const NodePool& pool) { return pool.limits.Has(kNodes) && pool.limits.Get(kNodes) == Quantity(); }

TEST_CASE_METHOD(Fixture, "with no pool, nothing can be bought") {
  PutPod("a");
  CHECK(PendingIn(Read()).empty());
  CHECK(IsClosed(Read().pools.at(0)));
}

TEST_CASE_METHOD(Fixture, "pods that are gated, queued by another scheduler or preempting are not bought for") {
  Put("NodePool", "p", "spec: {}");
  PutNode("n");
  PutPod("plain");
  PutPod("gated", "schedulingGates: [{name: g}]");
  PutPod("queued", "schedulerName: other");
  PutPod("stuck", "schedulerName: other", "conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]");
  PutPod("victim", "nodeName: n",
         "conditions: [{type: DisruptionTarget, status: 'True', reason: PreemptionByScheduler}]");
  PutPod("preemptor", "", "nominatedNodeName: n");
  CHECK(PendingIn(Read()) == std::vector<std::string>{"default/plain", "default/stuck"});
}

TEST_CASE_METHOD(Fixture, "a node is matched to its claim by provider id, and notes when its pods change") {
  Put("NodePool", "p", "spec: {}");
  PutOwnNode("n");
  CHECK(Read().nodes.at(0).labels == Labels{{kClaimLabel, "claim-n"}, {kNodePoolLabel, "p"}});
  PutPod("a", "nodeName: n");
  now += absl::Minutes(5);
  Delete("Pod", "default/a");
  CHECK(Read().nodes.at(0).last_pod_change == now);
}

TEST_CASE_METHOD(Fixture, "a node that only has the name of a claim's node is not that claim's") {
  Put("NodeClaim", "c", "spec: {pool: p}, status: {phase: Ready, providerID: 'cloud://old', nodeName: n}");
  PutNode("n", "providerID: 'cloud://new'");
  CHECK(Look().claims_of_nodes.empty());
}

TEST_CASE_METHOD(Fixture, "a node whose kubelet reports an id of its own kind stays its claim's") {
  Put("NodeClaim", "c", "spec: {pool: p}, status: {phase: Ready, providerID: 'cloud://i-1', nodeName: n}");
  PutNode("n", "providerID: 'k3s://n'");
  CHECK(Look().claims_of_nodes == std::map<std::string, std::string>{{"n", "c"}});
}

TEST_CASE_METHOD(Fixture, "a claim that is given up has the node of its name for as long as it may have a machine") {
  const bool failed = GENERATE(false, true);
  const bool may_have_machine = GENERATE(false, true);
  Put("NodeClaim", "c",
      std::string("spec: {pool: p, offerings: [") + (may_have_machine ? "{id: o}" : "") +
          "]}, status: {phase: Terminating, " + (failed ? "failure: {poolFailures: 1}" : "") + "}");
  PutNode("c");
  CHECK(Look().claims_of_nodes.contains("c") == may_have_machine);
}

TEST_CASE_METHOD(Fixture, "a new node is given the label of its pool's class") {
  Put("NodePool", "p", "spec: {template: {spec: {nodeClassRef: {kind: EC2NodeClass, name: main}}}}");
  Put("NodePool", "plain", "spec: {}");
  CHECK(ClassLabelOf(Read(), "p") == Labels{{"karpenter.k8s.aws/ec2nodeclass", "main"}});
  CHECK(ClassLabelOf(Read(), "plain").empty());
}

TEST_CASE_METHOD(Fixture, "the cluster is known by its kube-system") {
  Put("Namespace", "kube-system", "spec: {}", "uid: u-1");
  CHECK(Take().cluster_id == "u-1");
}

TEST_CASE_METHOD(Fixture, "a rule that cannot be read closes the pools that it concerns, and is told once") {
  Put("NodePool", "p", "spec: {}");
  Put("NodePool", "other", "spec: {}");
  const auto [kind, name, spec] = GENERATE(table<std::string, std::string, std::string>({
      {"Quota", "q", "spec: {total: lots, requirements: [{key: karpenter.sh/nodepool, operator: In, values: [p]}]}"},
      {"NodePool", "p", "spec: {weight: heavy}"},
  }));
  Put(kind, name, spec);
  Put(kind, name, spec);
  CHECK(mirror.TakeNotices().size() == 1);
  CHECK(Take().faulty_pools.size() == 1);
  CHECK(Take().faulty_pools.at("p").starts_with(kind + ' ' + name + ": spec."));
  Delete(kind, name);
  CHECK(Take().faulty_pools.empty());
}

TEST_CASE_METHOD(Fixture, "a pool whose class is missing is closed") {
  Put("NodePool", "p", "spec: {template: {spec: {nodeClassRef: {name: c}}}}");
  CHECK(Take().faulty_pools.at("p").starts_with("there is no node class called c"));
}

TEST_CASE_METHOD(Fixture, "a claim or a node that cannot be read stops nothing else") {
  Put("NodePool", "p", "spec: {}");
  PutOwnNode("m");
  PutOwnNode("n");
  Put("Node", "m", "spec: {providerID: 'cloud://m'}, status: {allocatable: {cpu: much}}");
  Put("NodeClaim", "claim-n", "spec: {pool: p}, status: {phase: Dreaming, providerID: 'cloud://n'}");
  const Snapshot snapshot = Take();
  CHECK(snapshot.faulty_pools.empty());
  CHECK(snapshot.problem.nodes.size() == 2);
  CHECK(snapshot.claims.size() == 1);
  CHECK(snapshot.unreadable_claims == std::vector<std::string>{"claim-n"});
  CHECK(Look().claims_of_nodes.size() == 2);
  PutOwnNode("n");
  CHECK(Take().unreadable_claims.empty());
}

TEST_CASE_METHOD(Fixture, "a watch that fails closes only what depends on it") {
  Put("NodePool", "plain", "spec: {}");
  Put("NodePool", "aws", "spec: {template: {spec: {nodeClassRef: {name: c}}}}");
  Put("EC2NodeClass", "c", "spec: {}");
  const auto [kind, listed, closed, paused] = GENERATE(table<std::string, bool, size_t, bool>({
      {"EC2NodeClass", true, 1, false},
      {"AKSNodeClass", false, 0, false},
      {"AWSNodeClass", false, 0, false},
      {"PodGroup", false, 0, false},
      {"Job", false, 0, false},
      {"DaemonSet", true, 0, false},
      {"DaemonSet", false, 2, true},
      {"PodDisruptionBudget", true, 0, true},
      {"PersistentVolume", true, 0, true},
      {"StorageClass", false, 0, true},
  }));
  CAPTURE(kind, listed);
  Break(kind, listed);
  CHECK(Take().faulty_pools.size() == closed);
  CHECK(Read().settings.pause_disruption == paused);
}

TEST_CASE_METHOD(Fixture, "pools that have never been listed are not taken for deleted") {
  PutOwnNode("n");
  CHECK(Read().nodes.at(0).drifted);
  Break("NodePool", false);
  CHECK_FALSE(Read().nodes.at(0).drifted);
}

}  // namespace
}  // namespace stowage::controller
