#include <regex>
#include <set>

#include "support/document/document.h"
#include "support/text/file.h"
#include "support/text/json.h"
#include "test/cli/program.h"
#include "test/support/catch.h"

namespace stowage::cli {
namespace {

constexpr char kKarpenterFile[] = "test/cli/data/karpenter.yaml";

Ran MigrateWith(const std::string& more) { return Stowage({"migrate", "-f", kKarpenterFile, "-f", "-"}, more); }

std::string KarpenterPool(const std::string& name, const std::string& spec) {
  return "---\n{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: " + name + "}, spec: " + spec + "}\n";
}

std::string PodWithRules(const std::string& name, const std::string& rules, const std::string& labels = "{}") {
  return "---\n{apiVersion: v1, kind: Pod, metadata: {name: " + name + ", labels: " + labels + "}, spec: {" + rules +
         ", containers: [{name: c}]}}\n";
}

std::string ReadyNode(const std::string& name, const std::string& labels) {
  return "---\n{apiVersion: v1, kind: Node, metadata: {name: " + name + ", labels: " + labels +
         "}, status: {conditions: [{type: Ready, status: 'True'}]}}\n";
}

// One field of each object, as JSON, by kind.
std::map<std::string, std::string> FieldByKind(const std::string& yaml, const char* field) {
  std::map<std::string, std::string> fields;
  REQUIRE(document::Parse("out", yaml, [&](document::Value root) {
            fields[root["kind"].String()] = root[field].Json();
          }).ok());
  return fields;
}

TEST_CASE("twins have their originals' specs and plans, and none of their marks") {
  const Ran ran = MigrateWith("");
  CHECK(ran.exit_code == 0);
  CHECK(FieldByKind(ran.out, "metadata") ==
        std::map<std::string, std::string>{
            {"AWSNodeClass", R"({"name":"default-stowage"})"},
            {"NodeOverlay", R"({"name":"discount-stowage"})"},
            {"NodePool", R"({"name":"general-stowage","labels":{"team":"shop"},"annotations":{"note":"kept"}})"}});
  CHECK_FALSE(Has(ran.out, "status"));
  CHECK(Has(ran.out, "  userData: |\n    #!/bin/sh\n\n    echo \"$(hostname)\"\n    ---\n"));
  CHECK(Has(ran.out, "karpenter.sh/do-not-disrupt: \"false\""));
  CHECK(Has(ran.out, "group: stowage.dev\n        kind: AWSNodeClass\n        name: default-stowage\n"));
  CHECK(Has(ran.out, R"(#      kubectl patch nodepools.karpenter.sh general --type=merge -p )"
                     R"('{"spec":{"limits":{"cpu":100},"disruption":{"budgets":[{"nodes":"20%"}]}}}')"));

  const std::vector<std::string> plan = {"plan", "-f", "-", "-f", "test/cli/data/web.yaml", "--effort", "fast"};
  const Ran before = Stowage(plan, *text::ReadBytes(kKarpenterFile));
  const Ran after = Stowage(plan, ran.out);
  CHECK(Has(before.out, "m5.xlarge"));  // by the overlay
  const std::regex names_and_padding("-stowage| ");
  CHECK(std::regex_replace(after.out, names_and_padding, "") == std::regex_replace(before.out, names_and_padding, ""));
}

TEST_CASE("a user's text comes through a migration as it was") {
  const std::string value = GENERATE(values<std::string>({"1.10", "True", "~", "", "a\n", "a\n\n", " a\nb", "a \nb",
                                                          "a\n\tb\n  c", "a\r\nb", "\x1b[2J\nb", "é: #\n- b:", "\n"}));
  const std::string json = text::Json(value).text();
  const Ran ran = Stowage({"migrate", "-f", "-"},
                          R"({"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass", "metadata": {"name": "a"},)"
                          R"( "spec": {"userData": )" +
                              json + R"(, "tags": {"k": )" + json + "}}}");
  CHECK(FieldByKind(ran.out, "spec")["AWSNodeClass"] == R"({"userData":)" + json + R"(,"tags":{"k":)" + json + "}}");
}

TEST_CASE("unquoted labels stay text, and long names stay apart and fit a label") {
  const std::string stem(62, 'a');
  const Ran ran = MigrateWith(KarpenterPool(stem + "1", "{template: {metadata: {labels: {v: 1.10, e: }}}}") +
                              KarpenterPool(stem + "2", "{replicas: 3}"));
  CHECK(Has(ran.out, "e: \"\"\n        v: \"1.10\"\n"));
  CHECK(Has(ran.out, stem + R"(2 --type=merge -p '{"spec":{"replicas":2}}')"));
  std::set<std::string> names;
  CHECK(document::Parse("out", ran.out, [&](document::Value root) {
          CHECK(names.insert(root["metadata"]["name"].String()).first->size() <= 63);
        }).ok());
  CHECK(names.size() == 5);
}

TEST_CASE("migrate names what gets no twin, and still prints the rest") {
  const auto [more, why] = GENERATE(table<std::string, std::string>({
      {KarpenterPool("a", "{limit: {cpu: 1}}"), "NodePool a has no twin: spec.limit: unknown field"},
      {KarpenterPool("'a;b'", "{}"), "takes no such name"},
      {KarpenterPool("a", "{}") + KarpenterPool("a-stowage", "{}"), "choose another --suffix"},
      {KarpenterPool("a", "{template: {spec: {nodeClassRef: {kind: KWOKNodeClass, name: k}}}}"),
       "launches nothing from its class, KWOKNodeClass k"},
      {"{apiVersion: eks.amazonaws.com/v1, kind: NodeClass, metadata: {name: a}}", "only its cloud launches"},
      {"{apiVersion: karpenter.sh/v1alpha5, kind: Provisioner, metadata: {name: a}}", "Provisioner a has no twin"},
      {"{apiVersion: karpenter.k8s.aws/v1alpha1, kind: AWSNodeTemplate, metadata: {name: a}}", "its kind is retired"},
  }));
  const Ran ran = MigrateWith(more);
  CHECK(ran.exit_code == 1);
  CHECK(Has(ran.err, why));
  CHECK(Has(ran.out, why));
  CHECK(Has(ran.out, "name: general-stowage"));
  CHECK_FALSE(Has(ran.out, "nodepools.karpenter.sh a "));
}

TEST_CASE("migrate names what does not carry over") {
  const std::string aws = "{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: a}, spec: ";
  const std::string azure =
      KarpenterPool("aks",
                    "{template: {spec: {nodeClassRef: {name: z}, requirements: [{key: "
                    "karpenter.azure.com/placement-scope, operator: In, values: [regional]}]}}}") +
      "---\n{apiVersion: karpenter.azure.com/v1beta1, kind: AKSNodeClass, metadata: {name: z}, spec: {linuxOSConfig: "
      "{swapFileSize: 1Gi}}}\n";
  const std::string in_pool = ReadyNode("n", "{karpenter.sh/nodepool: general}");
  const auto [more, caution] = GENERATE_COPY(table<std::string, std::string>({
      {aws + "{cpuOptions: {nestedVirtualization: enabled}, hibernate: true}}", "EC2NodeClass a: hibernate: "},
      {"{apiVersion: karpenter.sh/v1, kind: nodepool, metadata: {name: a}}", "is not known, so the object is skipped"},
      {aws + "{role: nodes}}", "the instance profile that Karpenter made for nodes"},
      {aws + "{instanceProfile: shop_15263850527011213415}}", "like one that Karpenter made"},
      {azure, "AKSNodeClass z: linuxOSConfig"},
      {azure, "its requirement on karpenter.azure.com/placement-scope"},
      {KarpenterPool("a", "{limits: {cpu: '0'}}"), "its limit on cpu is 0"},
      {KarpenterPool("a", "{template: {spec: {nodeClassRef: {name: b}}}}"), "its class b is not in the input"},
      {"{apiVersion: stowage.dev/v1, kind: NodePool, metadata: {name: general-stowage}}", "exists already"},
      {PodWithRules("p", "nodeSelector: {karpenter.sh/nodepool: general}"), "karpenter.sh/nodepool: default/p;"},
      {PodWithRules("p",
                    "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
                    "[{matchExpressions: [{key: karpenter.sh/nodepool, operator: NotIn, values: [general]}]}]}}}"),
       "make them treat general-stowage as they do general"},
      {"{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: d}, spec: {template: {spec: {nodeSelector: "
       "{karpenter.k8s.aws/ec2nodeclass: default}, containers: [{name: c}]}}}}",
       "DaemonSet default/d; the twin's nodes lack that label"},
      {in_pool, "Stowage would have nowhere to run"},
      {in_pool, "no ready pod has the label app.kubernetes.io/name=stowage"},
      {in_pool + PodWithRules("s", "nodeName: n", "{app.kubernetes.io/name: stowage}"), "default/s runs on n"},
      {in_pool + PodWithRules("p", "nodeName: n", "{}, annotations: {karpenter.sh/do-not-disrupt: 'true'}"),
       "do-not-disrupt of these nodes or their pods: n"},
  }));
  const Ran ran = MigrateWith(more);
  CAPTURE(ran.err);
  CHECK(ran.exit_code == 0);
  CHECK(Has(ran.err, caution));
}

TEST_CASE("migrate has no warning for a cluster that is ready to move") {
  const Ran ran = MigrateWith(
      ReadyNode("fixed", "{}") + PodWithRules("s", "nodeName: fixed", "{app.kubernetes.io/name: stowage}") +
      PodWithRules("elsewhere", "nodeSelector: {karpenter.sh/nodepool: other}") +
      PodWithRules("either",
                   "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: ["
                   "{matchExpressions: [{key: karpenter.k8s.aws/ec2nodeclass, operator: In, values: [default]}]}, "
                   "{matchExpressions: [{key: karpenter.sh/nodepool, operator: In, values: [general-stowage]}]}]}}}"));
  INFO(ran.err);
  CHECK(ran.err.empty());
}

TEST_CASE("migrate refuses input that it can make nothing of") {
  const auto [words, cause] = GENERATE(table<std::vector<std::string>, std::string>({
      {{"migrate", "--suffix", "-new"}, "--filename is required"},
      {{"migrate", "-f", "test/cli/data/web.yaml"}, "has no NodePool"},
      {{"migrate", "-f", kKarpenterFile, "--suffix", ""}, "expected a value"},
      {{"migrate", "-f", kKarpenterFile, "--suffix", "_X"}, "lower-case letters"},
      {{"migrate", "-f", "test/cli/data/catalog"}, "holds no .yaml"},
  }));
  const Ran ran = Stowage(words);
  CHECK(ran.exit_code == 2);
  CHECK(Has(ran.err, cause));
  CHECK(ran.out.empty());
}

}  // namespace
}  // namespace stowage::cli
