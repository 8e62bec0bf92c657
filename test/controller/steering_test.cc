#include "kube/controller/binding.h"
#include "kube/controller/node_keeper.h"
#include "test/controller/fixture.h"

namespace stowage::controller {
namespace {

std::string SafeOf(const Fixture& fixture, const std::vector<std::string>& pods) {
  std::vector<Placement> placements;
  placements.reserve(pods.size());
  for (const std::string& pod : pods) placements.push_back({"default/" + pod, "n"});
  std::string names;
  for (const Placement& each : SafeToBind(fixture.mirror, fixture.Read(), placements))
    names += each.pod.substr(8) + ' ';
  return names;
}

TEST_CASE_METHOD(Fixture, "a pod that is gated, another scheduler's or waiting for a volume is never bound") {
  Put("NodePool", "p", "spec: {}");
  PutOwnNode("n");
  PutPod("plain");
  PutPod("gated", "schedulingGates: [{name: g}]");
  PutPod("other", "schedulerName: other", "conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]");
  PutPod("scratch", "volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {}}}}]");
  PutPod("stateful", "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]");
  Put("PersistentVolumeClaim", "default/data", "spec: {}, status: {phase: Pending}");
  CHECK(SafeOf(*this, {"plain", "gated", "other", "scratch", "stateful"}) == "plain ");

  Put("PersistentVolume", "disk", "spec: {csi: {driver: d}}");
  Put("PersistentVolumeClaim", "default/data", "spec: {volumeName: disk}, status: {phase: Bound}");
  CHECK(SafeOf(*this, {"plain", "stateful"}) == "plain stateful ");
}

TEST_CASE_METHOD(Fixture, "a binding that would break a rule is left to the scheduler") {
  Put("NodePool", "p", "spec: {}");
  PutOwnNode("n");
  for (const char* name : {"a", "b", "c"}) PutPod(name);
  PutPod("shy",
         "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
         "[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}");
  CHECK(SafeOf(*this, {"shy"}) == "shy ");
  CHECK(SafeOf(*this, {"a", "shy"}) == "a ");
  CHECK(SafeOf(*this, {"a", "b", "c"}).empty());
}

TEST_CASE_METHOD(Fixture, "the boot taint gives way to a cordon, which is lifted with its taint") {
  const auto patch = [&](const std::string& metadata, const std::string& spec, const NodeWish& wish) {
    Put("Node", "n", "spec: {" + spec + "}", "resourceVersion: '7', " + metadata);
    return PatchFor(mirror.nodes.at("n"), wish).value_or("none");
  };
  const std::string cordon = "unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable}, {key: team}]";
  CHECK(
      patch("labels: {a: old}", "taints: [{key: stowage.dev/steering}]", {Gate::kCordoned, {{"a", "1"}, {"b", "2"}}}) ==
      R"({"metadata":{"resourceVersion":"7","labels":{"b":"2"},"annotations":{"stowage.dev/cordoned":"true"}},)"
      R"("spec":{"unschedulable":true,"taints":[]}})");
  CHECK(patch("annotations: {stowage.dev/cordoned: 'true'}", cordon, {Gate::kOpen}) ==
        R"({"metadata":{"resourceVersion":"7","labels":{},"annotations":{"stowage.dev/cordoned":null}},)"
        R"("spec":{"unschedulable":null,"taints":[{"key":"team"}]}})");
  // A user's cordon is neither lifted nor taken over.
  CHECK(patch("", cordon, {Gate::kOpen}) == "none");
  CHECK(patch("", cordon, {Gate::kCordoned}) == "none");
}

}  // namespace
}  // namespace stowage::controller
