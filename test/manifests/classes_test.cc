// Which node classes a pool takes.
#include "test/manifests/read.h"

namespace stowage::manifests_test {
namespace {

// Its spec tells its kind.
std::string ClassOfKind(const std::string& kind, const std::string& spec = "") {
  const Labels apis = {{"EC2NodeClass", "karpenter.k8s.aws/v1"}, {"AKSNodeClass", "karpenter.azure.com/v1beta1"}};
  return Object(apis.contains(kind) ? apis.at(kind) : "stowage.dev/v1", kind, "c",
                "spec: {" + (spec.empty() ? "userData: " + kind : spec) + "}");
}

std::string PoolTaking(const std::string& name, const std::string& reference) {
  return Object("stowage.dev/v1", "NodePool", name,
                "spec: {template: {spec: {nodeClassRef: {name: c, " + reference + "}}}}");
}

Names KindsTakenBy(const Problem& problem, size_t pool) {
  Names kinds;
  for (const NodeClass& each : problem.node_classes) {
    const size_t start = std::size(R"({"userData":")") - 1;
    if (each.name == problem.pools.at(pool).node_class)
      kinds.push_back(each.spec_json.substr(start, each.spec_json.size() - start - 2));
  }
  std::ranges::sort(kinds);
  return kinds;
}

TEST_CASE("a pool takes the kind of class that it names, and one of that name for each other cloud") {
  const auto [reference, taken] = GENERATE(table<std::string, Names>({
      {"group: karpenter.k8s.aws, kind: EC2NodeClass", {"AKSNodeClass", "EC2NodeClass"}},
      {"group: stowage.dev, kind: AWSNodeClass", {"AKSNodeClass", "AWSNodeClass"}},
      {"kind: AWSNodeClass", {"AKSNodeClass", "AWSNodeClass"}},
      {"group: stowage.dev", {"AKSNodeClass", "AWSNodeClass"}},
      {"", {"AKSNodeClass", "EC2NodeClass"}},
      {"kind: AzureNodeClass", {}},
  }));
  CAPTURE(reference);
  const std::string classes = ClassOfKind("AWSNodeClass") + ClassOfKind("EC2NodeClass") + ClassOfKind("AKSNodeClass");
  const std::string other = GENERATE(as<std::string>(), "", "kind: EC2NodeClass", "kind: AWSNodeClass");
  const std::string text = classes + PoolTaking("p", reference) + (other.empty() ? "" : PoolTaking("other", other));
  CHECK(KindsTakenBy(Read(text), 0) == taken);
  CHECK(KindsTakenBy(ReadLive(text).problem, 0) == taken);
  CHECK(Contains(Joined(ReadAll(text).warnings), "is not in the input") == taken.empty());
}

TEST_CASE("twins share their name while they are alike") {
  const std::string pools = PoolTaking("a", "kind: AWSNodeClass") + PoolTaking("b", "kind: EC2NodeClass");
  const Problem alike = Read(pools + ClassOfKind("AWSNodeClass", "role: r") + ClassOfKind("EC2NodeClass", "role: r"));
  CHECK(alike.node_classes.size() == 1);
  CHECK(alike.pools.at(0).node_class == "c");
  const Problem unlike = Read(pools + ClassOfKind("AWSNodeClass") + ClassOfKind("EC2NodeClass"));
  CHECK(unlike.pools.at(0).node_class == "c@AWSNodeClass");
  CHECK(unlike.pools.at(1).node_class == "c");
}

TEST_CASE("a class that cannot be read closes only the pools that take it") {
  ManifestReader reader;
  CHECK_FALSE(reader
                  .Follow("cluster", PoolTaking("ours", "kind: AWSNodeClass") +
                                         PoolTaking("theirs", "kind: EC2NodeClass") + PoolTaking("any", "") +
                                         ClassOfKind("AWSNodeClass") + ClassOfKind("EC2NodeClass", "kubelet: 1"))
                  .ok());
  const Manifests read = reader.Build().value();
  CHECK(read.faulty_pools.size() == 2);
  CHECK_FALSE(read.faulty_pools.contains("ours"));
  CHECK(KindsTakenBy(read.problem, 0) == Names{"AWSNodeClass"});
}

TEST_CASE("a reference that is half moved to our kind draws a warning") {
  const Manifests read = ReadAll(PoolTaking("p", "group: karpenter.k8s.aws, kind: AWSNodeClass") +
                                 ClassOfKind("AWSNodeClass") + ClassOfKind("EC2NodeClass"));
  CHECK(KindsTakenBy(read.problem, 0) == Names{"AWSNodeClass"});
  CHECK(Contains(Joined(read.warnings), "nodeClassRef: names the kind AWSNodeClass, whose group is stowage.dev"));
}

}  // namespace
}  // namespace stowage::manifests_test
