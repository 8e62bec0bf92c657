// Files as people really have them: other spellings of one input, faults, likely slips and limits.
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "support/document/document.h"
#include "test/manifests/read.h"

namespace stowage::manifests_test {
namespace {

const std::string kYaml = R"(apiVersion: v1
kind: Pod
metadata:
  name: a
  labels: {version: "1.10", canary: "true"}  # é😀
spec:
  containers:
  - resources: {requests: {cpu: 500m, memory: 1Gi}}
)";
const std::string kJsonBody = R"("metadata": {"name": "a", "labels": {"version": "1.10", "canary": "true"}},
"spec": {"containers": [{"resources": {"requests": {"cpu": "500m", "memory": "1Gi"}}}]})";
const std::string kJson = R"({"apiVersion": "v1", "kind": "Pod", )" + kJsonBody + "}";
const std::string kService = R"({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "}\"["}})";

std::string Replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string Utf16(const std::u16string& text, bool little_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(little_endian ? unit : unit >> 8);
    bytes += static_cast<char>(little_endian ? unit >> 8 : unit);
  }
  return bytes;
}

std::string Repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

std::string AsJson(const std::string& text) {
  std::string json;
  const absl::Status status = document::Parse("t", text, [&](document::Value root) { json += root.Json(); });
  return status.ok() ? json : std::string(status.message());
}

TEST_CASE("every spelling of a file gives the same pods") {
  const std::u16string wide(kJson.begin(), kJson.end());
  const std::vector<std::pair<const char*, std::string>> spellings = {
      {"JSON", kJson},
      {"byte order mark", "\xEF\xBB\xBF" + kYaml},
      {"byte order mark in JSON", "\xEF\xBB\xBF" + kJson},
      {"files joined with their marks", "\xEF\xBB\xBF# one\n\xEF\xBB\xBF---\n" + kYaml + "\x1A"},
      {"CRLF", Replaced(kYaml, "\n", "\r\n")},
      {"UTF-16 from PowerShell", Utf16(u"\uFEFF" + wide + u"\r\n", true)},
      {"UTF-16, big-endian", Utf16(u"\uFEFF# é😀\n" + wide, false)},
      {"empty documents", "---\n---\n# Source: chart/a.yaml\n---\n" + kYaml + "...\n---\nnull\n--- {}\n"},
      {"unquoted numbers and booleans", Replaced(Replaced(kYaml, "\"", ""), "500m", "0.5")},
      {"other quantities", Replaced(Replaced(kYaml, "500m", "5e-1"), "1Gi", "1073741824")},
      {"JSON numbers", Replaced(Replaced(kJson, "\"500m\"", "0.5"), "\"true\"", "true ")},
      {"JSON escapes", Replaced(Replaced(kJson, "canary", "c\\u0061nary"), "500m", "500\\u006d")},
      {"nulls", kYaml + "  affinity:\n  tolerations: null\n  nodeSelector: ~\nstatus: {}\n"},
      {"concatenated JSON", kService + kJson + "\n" + kService},
      {"JSON between separators", kService + "\n---\n" + kJson},
      {"JSON with a trailing comma", Replaced(kJson, "}]", "},]")},
      {"a JSON array", "[" + kService + "," + kJson + "]"},
      {"a List", R"({"items": [)" + kService + "," + kJson + R"(], "kind": "List"})"},
      {"a List in a List", R"({"kind": "List", "items": [{"kind": "List", "items": [)" + kJson + "]}]}"},
      {"a typed list", R"({"apiVersion": "v1", "items": [{)" + kJsonBody + R"(}], "kind": "PodList"})"},
      {"a typed list from the API", R"({"kind": "PodList", "apiVersion": "v1", "items": [{)" + kJsonBody + "}]}"},
      {"anchors and merge keys across items", R"(kind: List
items:
- {kind: ConfigMap, data: &small {cpu: &half 500m, memory: 2Gi}, more: &big {cpu: 8}}
- {kind: Secret, data: {filler: that is longer than a short string}}
- kind: Pod
  metadata: {name: a, labels: {version: 1.10, canary: true}}
  spec: {containers: [{resources: {requests: {memory: 1Gi, <<: [*small, *big]}, limits: {cpu: *half}}}]}
)"}};
  const Problem clean = Read(kYaml);
  REQUIRE(clean.pods.size() == 1);
  CHECK(clean.pods[0].spec.requests == Amounts({{kCpu, "500m"}, {kMemory, "1Gi"}}));
  CHECK(clean.pods[0].spec.labels == Labels{{"version", "1.10"}, {"canary", "true"}});
  for (const auto& [name, text] : spellings) {
    INFO(name);
    CHECK(Read(text).pods == clean.pods);
    std::istringstream stream(text);
    ManifestReader reader;
    REQUIRE(reader.AddStream("in", stream) == absl::OkStatus());
    CHECK(reader.Build()->problem.pods == clean.pods);
  }
}

TEST_CASE("a document keeps its types when written as JSON") {
  CHECK(AsJson("{a: 1, b: '1', c: True, d: ~, e: [1.5e3, 01, .5, x], f: \"q\\\"\\n\", g: {}}") ==
        R"({"a":1,"b":"1","c":true,"d":null,"e":[1.5e3,"01",".5","x"],"f":"q\"\u000a","g":{}})");
  CHECK(AsJson(Utf16(u"\uFEFF[é😀]", true)) == "[\"é😀\"]");
  CHECK(AsJson(R"({"\u00e9\/": ["\ud83d\ude00\t\\", -1.5E+3, null, {}]})") ==
        R"({"é/":["😀\u0009\\",-1.5E+3,null,{}]})");
  for (const char* bad :
       {R"(["\ud83d"])", R"(["\x"])", R"(["\u-123"])", "[\"\n\"]", "[1 2]", "[,1]", R"({"a"})", "[}"}) {
    INFO(bad);
    CHECK(Contains(AsJson(bad), "t:1: invalid or cut-off JSON"));
  }
  CHECK(AsJson("a: &x {k: 1, l: 2}\nb: {<<: *x, k: 3}") == R"({"a":{"k":1,"l":2},"b":{"l":2,"k":3}})");
}

TEST_CASE("a fault names its file, line, object and field") {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i) {
    const std::string name = "a" + std::to_string(i);
    bomb.append(name).append(": &").append(name).append(" [" + Repeated("*a" + std::to_string(i - 1) + ",", 9) + "]\n");
  }
  const std::string deep = Repeated("[", 200) + "x" + Repeated("]", 200);
  const auto quota = [](const std::string& spec) {
    return Object("stowage.dev/v1", "Quota", "q", "spec: {" + spec + "}");
  };
  const auto overlay = [](const std::string& spec) {
    return Object("karpenter.sh/v1alpha1", "NodeOverlay", "o", "spec: {" + spec + "}");
  };
  const std::vector<std::pair<std::string, std::string>> faults = {
      {Replaced(kYaml, "1Gi", "1GB"),
       "in.yaml:8: Pod default/a: spec.containers[0].resources.requests.memory: expected a quantity"},
      {"\n\n" + Replaced(kJson, "1Gi", "-1"), "in.yaml:4: Pod default/a: spec.containers[0].resources.requests.memory"},
      {"kind: List\nitems:\n- {kind: Service}\n- {kind: Pod, metadata: {}}",
       "in.yaml:4: Pod: metadata.name: is required"},
      {Replaced(kYaml, "name: a", "name: \"a\\e[2J\""), "found \"a\\x1b[2J\""},
      {Replaced(kYaml, "kind: Pod\n", ""), "kind: is required"},
      {kYaml + kYaml, "in.yaml:9: the key \"apiVersion\" is given twice; is a `---` missing"},
      {Replaced(kYaml, "  labels", "\u00A0\u00A0labels"), "in.yaml:5: a non-breaking space"},
      {Replaced(kYaml, ": ", ":\u00A0"), "non-breaking space"},
      {"```yaml\n" + kYaml, "Markdown fence"},
      {Replaced(kYaml, "  name", "\tname"), "indent with spaces"},
      {Replaced(kYaml, "name: a", "name: {{ .Values.name }}"), "unrendered template"},
      {kYaml + "{% if big %}\n", "unrendered template"},
      {kYaml + "{{- if .Values.x }}\n", "unrendered template"},
      {WorkloadText("Deployment", "w", "replicas: '${COUNT}'"), "unrendered template"},
      {WorkloadText("Deployment", "w", "replicas: 1.5"), "spec.replicas: expected a whole number"},
      {WorkloadText("Deployment", "w", "replicas: 010"), "octal"},
      {PodText("a", "tolerations: {key: k}"), "spec.tolerations: expected a list, found a map"},
      {"name,cpu\nm5.large,2\n", "expected a Kubernetes object"},
      {kJson.substr(0, kJson.size() - 1), "cut-off JSON"},
      {kJson.substr(0, kJson.size() - 12), "cut-off JSON"},
      {Replaced(kJson, "\"a\",", "\"a\""), "invalid or cut-off JSON"},
      {"a: *b", "*b follows no complete anchor"},
      {"a: &a [*a]", "*a follows no complete anchor"},
      {"\x1F\x8B\x08", "gzip"},
      {kYaml + "# caf\xE9\n", "in.yaml:9: the byte 0xE9 is not UTF-8; save the file as UTF-8"},
      // Limits.
      {bomb, "aliases expand"},
      {"a: &a " + Repeated("x", 100'000) + "\nb: [" + Repeated("*a,", 1000) + "]", "aliases expand"},
      {Repeated("[", 100'000), "nested more than 256"},
      {Repeated("[", 100'000) + Repeated("]", 100'000), "nested more than 256"},
      {Repeated("{a: ", 100'000), "nested more than 256"},
      {Repeated("- ", 100'000), "nested more than 256"},
      {"a: &a " + deep + "\nb: " + Replaced(deep, "x", "*a"), "nested more than 256"},
      {WorkloadText("Deployment", "w", "replicas: 2000000000"), "over the limit of 2000000 replicas"},
      {WorkloadText("Job", "a", "parallelism: 1500000") + WorkloadText("Job", "b", "parallelism: 1500000"),
       "Job default/b: its 1500000 replicas take the input's workloads and headroom past the limit of 2000000"},
      // Pools and the objects beside them.
      {PoolText("regionPolicy: Cheapest", "karpenter.sh/v1"), "spec.regionPolicy: is not a field of karpenter.sh"},
      {PoolText("headroom: {percent: 5}", "karpenter.sh/v1beta1"), "apiVersion: stowage.dev/v1"},
      {PoolText("template: {spec: {ignoredResources: [a]}}"), "belongs directly under the spec"},
      {PoolText("", "stowage.dev/v2"), "expected stowage.dev/v1"},
      {PoolText("regionPolicy: cheap"), "expected one of HomeFirst, Cheapest"},
      {PoolText("template: {spec: {requirements: [{key: k, operator: in, values: [a]}]}}"), "did you mean \"In\""},
      {PoolText("template: {spec: {requirements: [{key: k, operator: Gt, values: [a]}]}}"),
       "Gt takes one whole number"},
      {PoolText("template: {spec: {requirements: [{key: k, operator: In}]}}"), "In takes at least one value"},
      {PoolText("resources: [{name: a/b, quantity: 1, percent: 5, of: cpu}]"), "exactly one of"},
      {PoolText("resources: [{name: a/b, percent: 5}]"), "spec.resources[0].of: is required"},
      {PoolText("resources: [{name: a/b, fromRequests: true}]"), "hugepages only"},
      {PoolText("resources: [{name: hugepages-2MB, quantity: 1}]"), "a page size"},
      {PoolText("topologySpreadConstraints: [{topologyKey: k, weights: {a: 0}}]"), "a weight above zero"},
      {PoolText("disruption: {budgets: [{nodes: 1, schedule: '@daily'}]}"), "schedule and duration together"},
      {PoolText("disruption: {consolidateAfter: 1d}"), "expected a duration"},
      {PoolText("template: {spec: {requirements: [{key: k, operator: In, values: [a], minValues: 2}]}}"),
       "in.yaml:2: NodePool p: spec.template.spec.requirements[0].minValues: is more than"},
      {PoolText("template: {metadata: {labels: {kubernetes.io/hostname: a}}}"), "one host name"},
      {PoolText("topologySpreadConstraints: [{topologyKey: kubernetes.io/hostname}]"), "a label that nodes share"},
      {PoolText("template: {spec: {kubelet: {evictionHard: {memory.available: 101%}}}}"), "up to 100%"},
      {PoolText("template: {spec: {kubelet: {evictionHard: {memory.available: }}}}"), "found nothing"},
      {Object("policy/v1", "PodDisruptionBudget", "b", "spec: {selector: {matchLabels: {'': a}}}"), "an empty key"},
      {Object("storage.k8s.io/v1", "StorageClass", "s", "allowedTopologies: [{matchLabelExpressions: [{key: k}]}]"),
       "values: needs at least one value"},
      {quota("total: 1, remaining: 1"), "exactly one of total and remaining"},
      {quota("totl: 1"), "did you mean \"total\""},
      {quota("total: 1, priceAdjustment: +5%"), "must lower the price"},
      {overlay("priceAdjustment: 20%"), "a signed change"},
      {overlay("priceAdjustment: -101%"), "down to -100%"},
      {overlay("capacity: {cpu: 1}"), "cannot be set by an overlay"},
      {Object("stowage.dev/v1", "Settings", "a") + Object("stowage.dev/v1", "Settings", "b"), "one Settings object"}};
  for (const auto& [text, wanted] : faults) {
    const absl::Status status = TryRead(text).status();
    INFO(wanted << "\n" << status.ToString());
    CHECK(absl::IsInvalidArgument(status));
    CHECK(Contains(std::string(status.message()), wanted));
  }
}

TEST_CASE("likely slips draw a warning, and clean input none") {
  CHECK(ReadAll(kYaml + "---\n" + kService + "\n" + PoolText("limits: {cpu: 1000, nodes: 5}")).warnings.empty());
  const std::vector<std::pair<std::string, std::string>> slips = {
      {Replaced(kYaml, "1Gi", "512m"),
       "in.yaml:8: Pod default/a: spec.containers[0].resources.requests.memory: 512m is"},
      {Replaced(kYaml, "500m", "500"), "500 cores"},
      {Replaced(kYaml, "memory", "memroy"), "did you mean \"memory\""},
      {Replaced(kYaml, "labels", "lables"), "did you mean \"labels\""},
      {Replaced(kYaml, "kind: Pod", "kind: pod"), "did you mean \"Pod\""},
      {Replaced(kYaml, "\"1.10\"", "'{{ .Chart.Version }}'"), "unrendered template"},
      {Replaced(kYaml, "cpu: 500m", "cpu: 1, cpu: 2"), "\"cpu\" is given twice"},
      {PodText("a", "nodeSelecter: {a: b}"), "did you mean \"nodeSelector\""},
      {PodText("a") + PodText("a"), "in.yaml:4: Pod default/a: is a duplicate"},
      {PodText("a", "nodeName: gone"), "nodes that are not in the input"},
      {PodText("a", "priorityClassName: high"), "PriorityClass high"},
      {WorkloadText("Deployment", "w", "replica: 3"), "did you mean \"replicas\""},
      {WorkloadText("Deployment", "w", "nodeSelector: {a: b}"), "belongs within template.spec"},
      {PoolText("template: {spec: {requirments: []}}", "karpenter.sh/v1"), "did you mean \"requirements\""},
      {PodText("a", "", "tolerations: []"), "tolerations: is ignored here; it belongs within spec"},
      {WorkloadText("DaemonSet", "w", "", "", "affinity: {}"), "belongs within spec.template.spec"},
      {PoolText("template: {spec: {nodeClassRef: {nmae: a}}}", "karpenter.sh/v1"),
       "nodeClassRef.nmae: is not a known field"},
      {PoolText("limits: {memory: 1000}"), "spec.limits.memory: 1000 is only 1000 bytes"},
      {PoolText("template: {spec: {kubelet: {kubeReserved: {memory: 512m}}}}"), "512m is only"},
      {Object("v1", "LimitRange", "r", "spec: {limits: [{type: Container, default: {memory: 512m}}]}"), "512m is only"},
      {PoolText("limits: {cpus: 4}", "karpenter.sh/v1"), "did you mean \"cpu\""},
      {PoolText("", "karpenter.io/v1"), "is not of the group karpenter.sh"},
      {Object("example.com/v1", "CronJob", "c", "spec: {jobTemplate: {spec: {template: {spec: {containers: []}}}}}"),
       "CronJob c: is skipped, though it holds a pod template"},
      {Replaced(kYaml, "kind: Pod", "kind: Ｐｏｄ"), "kind: is not known, so the object is skipped"},
      {Object("karpenter.sh/v1", "Pool", "p"), "kind: is not known, so the object is skipped"},
      {"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization", "kustomize build"},
      {"replicaCount: 3", "has no kind"},
      {"", "no pods"}};
  for (const auto& [text, wanted] : slips) {
    const std::string warnings = Joined(ReadAll(text).warnings);
    INFO(wanted << "\n" << warnings);
    CHECK(Contains(warnings, wanted));
  }
}

TEST_CASE("one slip in many objects does not bury another") {
  std::string text;
  for (int i = 0; i < 300; ++i) text += PodText("p" + std::to_string(i), "novelty: 1");
  const Names warnings = ReadAll(text + PoolText("wieght: 1", "karpenter.sh/v1")).warnings;
  CHECK(warnings.size() == 12);
  CHECK(Contains(Joined(warnings), "did you mean \"weight\""));
  CHECK(Contains(warnings.back(), "290 more"));
}

TEST_CASE("damaged text is read or refused, and a cut-off JSON text always refused") {
  const std::string list = R"({"kind": "List", "items": [)" + kJson + ",\n" + kService + "]}";
  for (size_t size = 1; size < list.size(); ++size) {
    INFO(size);
    REQUIRE(absl::IsInvalidArgument(TryRead(list.substr(0, size)).status()));
  }
  std::mt19937 random(1);
  const std::string marks = "{}[]\",:\\&*<-\n 0a";
  for (int i = 0; i < 2000; ++i) {
    std::string text = i % 2 == 0 ? list : kYaml;
    for (int edit = 0; edit <= i % 3; ++edit) text[random() % text.size()] = marks[random() % marks.size()];
    const absl::Status status = TryRead(text).status();
    REQUIRE((status.ok() || absl::IsInvalidArgument(status)));
  }
}

TEST_CASE("a folder is read in name order, without hidden or foreign files") {
  namespace fs = std::filesystem;
  const fs::path folder = fs::temp_directory_path() / ("stowage-manifests-" + std::to_string(getpid()));
  fs::create_directories(folder / "sub");
  fs::create_directories(folder / ".git");
  ManifestReader reader;
  CHECK(Contains(reader.AddPath(folder).ToString(), "holds no .yaml"));
  CHECK(Contains(reader.AddPath(folder / "none.yaml").ToString(), "No such file"));
  std::ofstream(folder / "sub/z.yml") << WorkloadText("Deployment", "w", "replicas: 2");
  std::ofstream(folder / "b.yaml") << WorkloadText("Deployment", "w", "replicas: 1");
  std::ofstream(folder / "a.json") << kJson << kService;
  std::ofstream(folder / ".git/x.yaml") << "]";
  std::ofstream(folder / "README.md") << "]";
  CHECK(reader.AddPath(folder).ok());
  fs::resize_file(folder / "README.md", uintmax_t{5} << 30);  // a hole, which takes no room
  CHECK(Contains(reader.AddPath(folder / "README.md").ToString(), "larger than 4 GiB"));
  fs::remove_all(folder);
  const Manifests read = reader.Build().value();
  CHECK(Pending(read.problem) == Names{"default/a", "default/w-0", "default/w-1"});
  CHECK(read.kinds == std::map<std::string, int>{{"Deployment", 2}, {"Pod", 1}, {"Service", 1}});
}

TEST_CASE("a reader takes later versions of an object, and keeps the earlier one after a fault") {
  ManifestReader reader;
  REQUIRE(reader.AddText("watch", PodText("a") + PodText("b")).ok());
  CHECK(Pending(reader.Build()->problem) == Names{"default/a", "default/b"});
  REQUIRE(reader.AddText("watch", PodText("a", "", "status: {phase: Succeeded}")).ok());
  REQUIRE(!reader.AddText("watch", PodText("b", "priority: high, schedulingGates: [{name: g}]")).ok());
  CHECK(Pending(reader.Build()->problem) == Names{"default/b"});
}

TEST_CASE("the public manifests in ../shared read with nothing unsupported") {
  if (!std::filesystem::exists("../shared/data/manifests")) {
    WARN("skipped: ../shared is not there");
    return;
  }
  ManifestReader reader;
  REQUIRE(reader.AddPath("../shared/data/manifests").ok());
  const Problem problem = reader.Build().value().problem;
  CHECK(problem.pods.size() > 20);
  for (const PodSet& set : problem.pods) CHECK(set.spec.unsupported.empty());
}

}  // namespace
}  // namespace stowage::manifests_test
