// Kinds that users describe.
#include <fstream>
#include <iterator>

#include "test/manifests/jobs.h"

namespace stowage::manifests_test {
namespace {

std::string KindText(const std::string& spec, const std::string& name = "k") {
  return Object("stowage.dev/v1", "WorkloadKind", name, "spec: {group: example.com, kind: Herd, " + spec + "}");
}

std::string HerdText(const std::string& spec, const std::string& metadata = "") {
  return OperatorsObject("example.com/v1", "Herd", "pod: " + Template() + ", " + spec, metadata);
}

std::string KindWithReplicas(const std::string& replicas) {
  return KindText("parts: [{template: $.spec.pod, replicas: " + replicas + "}]");
}

TEST_CASE("a WorkloadKind describes the objects before it and after it") {
  const std::string kind = KindWithReplicas("$.spec.size");
  const std::string herd = HerdText("size: 3");
  const Names orders = {kind + herd, herd + kind, herd + herd + kind};
  for (const std::string& text : orders) {
    const Manifests read = ReadAll(text);
    CHECK(PendingBySet(read.problem) == PodCounts{{"x", 3}});
    CHECK(read.warnings.empty());
  }
  CHECK(Contains(Joined(ReadAll(herd).warnings), "in.yaml:2: Herd x: is skipped, though it holds a pod template"));
  CHECK(PendingBySet(Read(kind + herd + PodText("p" + OwnedBy("Herd", "x")))) == PodCounts{{"x", 3}});
  CHECK(PodsByGroup(Read(kind + herd)) == PodCounts{{"", 3}});
  CHECK(PodsByGroup(Read(kind + HerdText("size: 3", ", labels: {kueue.x-k8s.io/queue-name: q}"))) ==
        PodCounts{{"Herd/x", 3}});

  ManifestReader reader;
  REQUIRE(reader.AddText("in.yaml", herd + kind).ok());
  CHECK(reader.Update("in.yaml", HerdText("size: 1")).value().empty());
  CHECK(Pending(reader.Build().value().problem).size() == 1);
  reader.Remove("example.com/v1", "Herd", "default/x");
  CHECK(reader.Build().value().problem.pods.empty());
}

TEST_CASE("a described object speaks for its StatefulSet, and takes its name") {
  const std::string child =
      Object("apps/v1", "StatefulSet", "x" + OwnedBy("Herd", "x"), "spec: {replicas: 3, template: " + Template() + "}");
  const Manifests read =
      ReadAll(KindWithReplicas("3") + HerdText("") + child + PodText("x-1" + OwnedBy("StatefulSet", "x")));
  CHECK(Pending(read.problem) == Names{"default/x-0", "default/x-1", "default/x-2"});
  CHECK(read.warnings.empty());
}

TEST_CASE("a count is worked out from the fields that are set") {
  const std::string herd =
      HerdText("a: 6, b: 2, fast: true, done: True, mode: big, sizes: [{name: s, n: 4}], by: {a.b: 5}");
  const std::vector<std::pair<std::string, size_t>> cases = {
      {"$.spec.none", 0},
      {"[$.spec.none, $.spec.b, 9]", 2},
      {"{min: [$.spec.none, $.spec.a, 7]}", 6},
      {"{max: [$.spec.a, $.spec.b]}", 6},
      {"{minus: [$.spec.a, $.spec.b, 1]}", 3},
      {"[{minus: [$.spec.none, 2]}, 1]", 1},
      {"{minus: [$.spec.b, $.spec.a]}", 0},
      {"{product: [$.spec.a, $.spec.none, $.spec.b]}", 12},
      {"'$.spec.sizes[name=s].n'", 4},
      {"'$.spec.by[a.b]'", 5},
      {"{when: $.spec.done=True, then: 2}", 2},
      {"[{when: $.spec.mode=small|tiny, then: 1}, {when: [$.spec.none, $.spec.fast=true], then: 8}]", 8}};
  for (const auto& [replicas, wanted] : cases) {
    INFO(replicas);
    CHECK(Pending(Read(herd + KindWithReplicas(replicas))).size() == wanted);
  }
}

TEST_CASE("a fault in a WorkloadKind, or in an object that it describes, is an error") {
  const std::string parts = "parts: [{template: $.spec.pod}]";
  const auto of = [&](const std::string& group_and_kind) {
    return Object("stowage.dev/v1", "WorkloadKind", "k", "spec: {" + group_and_kind + ", " + parts + "}");
  };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {KindText(parts + ", gangs: true"), "in.yaml:2: WorkloadKind k: spec.gangs: unknown field"},
      {KindText("parts: [{template: $.spec.pod, replica: 1}]"), "spec.parts[0].replica: unknown field"},
      {KindText("parts: [{replicas: 1}]"), "spec.parts[0]: needs template"},
      {KindText("parts: []"), "spec.parts: is empty"},
      {KindText(parts + ", copies: 2"), "spec.copyLabel: is required"},
      {KindWithReplicas("spec.size"), "replicas: expected a path"},
      {KindWithReplicas("'$.spec[size'"), "replicas: expected a path"},
      {KindWithReplicas("$.spec..size"), "replicas: expected a path"},
      {KindWithReplicas("{sum: [1, 2]}"), "replicas.sum: unknown field"},
      {KindWithReplicas("{min: [1, 2], max: [1, 2]}"), "is a second operation"},
      {KindText(parts) + KindText(parts, "again"), "is described by another WorkloadKind too"},
      {of("group: ray.io, kind: RayJob"), "spec.kind: is built in"},
      {of("group: apps, kind: Herd"), "spec.group: expected an operator's API group"},
      {KindWithReplicas("$.spec.size") + HerdText("size: -1"), "in.yaml:4: Herd default/x: spec.size: expected"},
      {HerdText("size: 2000001") + KindWithReplicas("$.spec.size"), "spec.size: takes its pods over the limit"}};
  for (const auto& [text, wanted] : cases) {
    const std::string error = TryRead(text).status().ToString();
    INFO(error);
    CHECK(Contains(error, wanted));
  }
}

TEST_CASE("the manual's WorkloadKind reads a TFJob") {
  std::ifstream file("docs/jobs.md");
  const std::string manual(std::istreambuf_iterator<char>(file), {});
  const size_t start = manual.find("apiVersion: stowage.dev/v1");
  REQUIRE(start != std::string::npos);
  const Problem problem = Read(manual.substr(start, manual.find("```", start) - start) +
                               OperatorsObject("kubeflow.org/v1", "TFJob",
                                               "tfReplicaSpecs: {PS: {template: " + Template() +
                                                   "}, Worker: {replicas: 2, template: " + Template() + "}}"));
  CHECK(PendingBySet(problem) == PodCounts{{"x-ps", 1}, {"x-worker", 2}});
  CHECK(PodsByGroup(problem) == PodCounts{{"TFJob/x", 3}});
}

}  // namespace
}  // namespace stowage::manifests_test
