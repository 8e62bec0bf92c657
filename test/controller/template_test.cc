#include "kube/controller/template_hash.h"
#include "test/controller/fixture.h"

namespace stowage::controller {
namespace {

struct Templates : Fixture {
  Templates() {
    PutPool("");
    Put("EC2NodeClass", "c", "spec: {role: a}");
    Put("AKSNodeClass", "c", "spec: {}");
    PutNode("n", "providerID: 'aws:///i-1'");
  }
  void PutPool(const std::string& fields) {
    Put("NodePool", "p", "spec: {template: {spec: {nodeClassRef: {name: c}, " + fields + "}}}");
  }
  void PutClaim(const std::string& annotations) {
    Put("NodeClaim", "c", "spec: {pool: p}, status: {phase: Ready, providerID: 'aws:///i-1'}",
        "annotations: {" + annotations + "}");
  }
  void Stamp(const std::string& hash) { PutClaim("stowage.dev/template-hash-v2: '" + hash + "'"); }
  std::string Hash() const { return TemplateHashes(Take()).at("p"); }
  bool Drifted() const { return Read().nodes.at(0).drifted; }
};

TEST_CASE_METHOD(Templates, "an edit of a class rolls a node only if it would boot differently") {
  const auto [kind, spec, rolls] = GENERATE(table<std::string, std::string, bool>({
      {"EC2NodeClass", "role: a, tags: {team: x}, context: y, addedLater: true", false},
      {"EC2NodeClass", "role: a, metadataOptions: {httpTokens: required, httpPutResponseHopLimit: 1}", false},
      {"EC2NodeClass", "role: a, detailedMonitoring: false, kubelet: {cpuCFSQuota: true}", false},
      {"EC2NodeClass", "role: a, amiSelectorTerms: [{alias: al2023@v1}], subnetSelectorTerms: [{id: s}]", false},
      {"AKSNodeClass", "osDiskSizeGB: 64", false},
      {"EC2NodeClass", "role: b", true},
      {"EC2NodeClass", "role: a, userData: x", true},
      {"EC2NodeClass", "role: a, amiSelectorTerms: [{alias: bottlerocket@v1}]", true},
      {"EC2NodeClass", "role: a, metadataOptions: {httpPutResponseHopLimit: 2}", true},
      {"EC2NodeClass", "role: a, blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 99Gi}}]", true},
      {"EC2NodeClass", "role: a, kubelet: {maxPods: 9}", true},
      {"EC2NodeClass", "role: a, kubelet: {clusterDNS: [10.0.0.1]}", true},
  }));
  CAPTURE(spec);
  const std::string before = Hash();
  Stamp(before);
  Put(kind, "c", "spec: {" + spec + "}");
  CHECK(Drifted() == rolls);
  CHECK((Hash() != before) == (rolls || kind == "AKSNodeClass"));
}

TEST_CASE_METHOD(Templates, "a subnet and an image are left to Azure's provider, as the machine may have them") {
  const std::string before = Hash();
  Put("AKSNodeClass", "c", "spec: {vnetSubnetID: /subscriptions/s/subnets/nodes, imageID: /subscriptions/s/images/i}");
  CHECK(Hash() == before);
}

TEST_CASE_METHOD(Templates, "a node drifts with its pool's taints and kubelet, or when its pool is deleted") {
  PutPool("taints: [{key: a, effect: NoSchedule}, {key: b, effect: NoExecute}]");
  Stamp(Hash());
  PutPool("taints: [{key: b, effect: NoExecute, value: ''}, {key: a, effect: NoSchedule}], expireAfter: 1h");
  CHECK_FALSE(Drifted());
  SECTION("taints") { PutPool(""); }
  SECTION("kubelet") {
    PutPool("taints: [{key: a, effect: NoSchedule}, {key: b, effect: NoExecute}], kubelet: {maxPods: 9}");
  }
  SECTION("deleted") { Delete("NodePool", "p"); }
  CHECK(Drifted());
}

TEST_CASE_METHOD(Templates, "a hash of another version rolls nothing, unless the machine lacks a taint of its pool's") {
  PutClaim("stowage.dev/template-hash: 013c597bfa21f967370296dfaeaa284a");
  CHECK_FALSE(Drifted());
  const std::string untainted = Hash();
  CHECK(FirstHash(mirror.claims.at("c"), Read().pools.at(0), untainted) == untainted);
  PutPool("taints: [{key: a, effect: NoSchedule}]");
  Stamp(FirstHash(mirror.claims.at("c"), Read().pools.at(0), Hash()));
  CHECK(Drifted());
  PutPool("");
  CHECK_FALSE(Drifted());
}

// A hash that changed with the release would replace every node.
TEST_CASE_METHOD(Templates, "the hash is as clusters have stored it") {
  PutPool("taints: [{key: team, value: ml, effect: NoExecute}], kubelet: {maxPods: 58}");
  Put("EC2NodeClass", "c",
      "spec: {role: a, amiFamily: Custom, kubelet: {kubeReserved: {cpu: 1}, clusterDNS: [10.0.0.1]}, "
      "blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 99Gi, encrypted: true}}]}");
  Put("AKSNodeClass", "c", "spec: {imageFamily: AzureLinux, osDiskSizeGB: 64}");
  CHECK(Hash() == "pool=0e654423ab934591,aws=fc52eb3a103f4f6b,azure=b37111440fa5d32a");
}

TEST_CASE_METHOD(Templates, "pointing a pool at its class's twin rolls nothing, and then only the twin counts") {
  const auto point = [&](const std::string& pool, const std::string& kind) {
    Put("NodePool", pool, "spec: {template: {spec: {nodeClassRef: {name: c, kind: " + kind + "}}}}");
  };
  point("p", "EC2NodeClass");
  if (GENERATE(false, true)) point("stays", "EC2NodeClass");
  const std::string before = Hash();
  Stamp(before);
  Put("AWSNodeClass", "c", "spec: {role: b}");
  CHECK(Hash() == before);
  Put("AWSNodeClass", "c", "spec: {role: a}");
  point("p", "AWSNodeClass");
  CHECK_FALSE(Drifted());
  CHECK(Read().pools.at(0).node_class == "c");

  Put("EC2NodeClass", "c", "spec: {role: b}");
  CHECK_FALSE(Drifted());
  CHECK(ClassLabelOf(Read(), "p") == Labels{{"stowage.dev/awsnodeclass", "c"}});
  Break("EC2NodeClass", true);
  CHECK_FALSE(Take().faulty_pools.contains("p"));
  Put("AWSNodeClass", "c", "spec: {role: b}");
  CHECK(Drifted());
}

TEST_CASE_METHOD(Templates, "a machine is still judged by its pool's class once that has its plain name back") {
  Put("NodeClaim", "c", "spec: {pool: p, offerings: [{id: o, nodeClass: c@AWSNodeClass}]}, status: {phase: Ready}");
  CHECK(std::ranges::count(Read().node_classes, "c@AWSNodeClass", &NodeClass::name) == 2);
}

}  // namespace
}  // namespace stowage::controller
