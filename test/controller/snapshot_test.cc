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

TEST_CASE_METHOD(Fixture, "a node drifts when its class changes or its pool is deleted") {
  Put("NodePool", "p", "spec: {template: {spec: {nodeClassRef: {name: c}}}}");
  Put("EC2NodeClass", "c", "spec: {role: a}");
  PutOwnNode("n", "annotations: {stowage.dev/template-hash: '" + mirror.TemplateHash("p") + "'}");
  CHECK_FALSE(Read().nodes.at(0).drifted);
  SECTION("class") { Put("EC2NodeClass", "c", "spec: {role: b}"); }
  SECTION("pool") { Delete("NodePool", "p"); }
  CHECK(Read().nodes.at(0).drifted);
}

TEST_CASE_METHOD(Fixture, "a rule that cannot be read stops purchases and moves, and is told once") {
  Put("NodePool", "p", "spec: {}");
  PutOwnNode("n");
  const auto [kind, name, spec] = GENERATE(table<std::string, std::string, std::string>({
      {"Quota", "q", "spec: {total: lots}"},
      {"NodePool", "p", "spec: {weight: heavy}"},
      {"Settings", "default", "spec: {impairedZone: [a]}"},
  }));
  Put(kind, name, spec);
  Put(kind, name, spec);
  CHECK(mirror.TakeNotices().size() == 1);
  CHECK(FaultOf(mirror, "p").starts_with(kind + ' ' + name + ": spec."));
  CHECK(IsClosed(Read().pools.at(0)));
  CHECK(Read().nodes.at(0).do_not_disrupt);
  Delete(kind, name);
  CHECK(FaultOf(mirror, "p").empty());
}

TEST_CASE_METHOD(Fixture, "a pool whose class is missing launches nothing") {
  Put("NodePool", "p", "spec: {template: {spec: {nodeClassRef: {name: c}}}}");
  CHECK(IsClosed(Read().pools.at(0)));
}

TEST_CASE_METHOD(Fixture, "a running pod that cannot be read keeps its node, and a claim stops everything") {
  PutOwnNode("n");
  PutPod("odd", "nodeName: n, overhead: {cpu: much}");
  const Problem problem = Read();
  CHECK(problem.nodes.at(0).taints.size() == 1);
  CHECK(problem.pods.at(0).pods.at(0).do_not_disrupt);
  Put("NodeClaim", "claim-n", "spec: {pool: p}, status: {phase: Dreaming}");
  CHECK_FALSE(TakeSnapshot(mirror, {}, now).ok());
}

}  // namespace
}  // namespace stowage::controller
