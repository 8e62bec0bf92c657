// Plans from a few lines of YAML, on the built-in catalogs.
#pragma once

#include <map>
#include <string>

#include "stowage/catalog_provider.h"
#include "stowage/manifests.h"
#include "stowage/solve.h"
#include "test/manifests/read.h"

namespace stowage::manifests_test {

inline constexpr char kEc2Ref[] = "nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: c}";
inline constexpr char kAutoRef[] = "nodeClassRef: {group: eks.amazonaws.com, kind: NodeClass, name: c}";
inline constexpr char kAksRef[] = "nodeClassRef: {group: karpenter.azure.com, kind: AKSNodeClass, name: c}";

inline std::string Among(const std::string& key, const std::string& values) {
  return "{key: " + key + ", operator: In, values: [" + values + "]}, ";
}

inline std::string OnDemandOf(const std::string& types) {
  return Among(kCapacityTypeLabel, kOnDemand) + Among(kInstanceTypeLabel, types);
}

inline std::string KarpenterPool(const std::string& requirements, const std::string& more = "") {
  return PoolText("template: {spec: {requirements: [" + requirements + "], " + more + "}}", "karpenter.sh/v1");
}

inline std::string Ec2Class(const std::string& spec) {
  return Object("karpenter.k8s.aws/v1", "EC2NodeClass", "c", "spec: {" + spec + "}");
}

inline std::string AksClass(const std::string& spec) {
  return Object("karpenter.azure.com/v1beta1", "AKSNodeClass", "c", "spec: {" + spec + "}");
}

inline std::string ReadyNodeText(const std::string& name, const std::string& labels, const std::string& status) {
  return Object("v1", "Node", name + ", labels: {" + labels + "}",
                "spec: {unschedulable: true}, status: {" + status + "}");
}

inline Problem ProblemOn(const std::string& provider, const std::string& text) {
  static std::map<std::string, std::shared_ptr<const Catalog>> catalogs;
  std::shared_ptr<const Catalog>& catalog = catalogs[provider];
  if (catalog == nullptr) catalog = Catalog::Create(BuiltInInventory(provider).value()).value();
  Problem problem = ReadAll(text, {.policy = Policy::Cheapest()}).problem;
  BelieveRunningNodes(problem);
  problem.catalog = catalog;
  return problem;
}

inline Plan PlanOn(const std::string& provider, const std::string& text) {
  const absl::StatusOr<Plan> plan = Solve(ProblemOn(provider, text));
  REQUIRE(plan.status().ToString() == "OK");
  return *plan;
}

// The node that is bought for one pod of one core.
inline PlannedNode NodeOn(const std::string& provider, const std::string& text, const std::string& pod_spec = "") {
  const Plan plan = PlanOn(provider, text + PodText("web", pod_spec));
  REQUIRE(plan.nodes.size() == 1);
  return plan.nodes.front();
}

}  // namespace stowage::manifests_test
