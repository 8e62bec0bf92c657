#include "kube/manifests/operators.h"

#include "support/text/escape.h"

namespace stowage::manifests {
namespace {

template <typename Test>
bool HasFieldWithin(Value value, int levels, Test test) {
  if (levels == 0 || (!value.is_map() && !value.is_list())) return false;
  for (const Value child : value.is_map() ? value.Fields() : value.Items()) {
    if (test(child) || HasFieldWithin(child, levels - 1, test)) return true;
  }
  return false;
}

bool EndsWithAny(std::string_view word, Words endings) {
  return std::ranges::any_of(endings, [&](std::string_view each) { return word.ends_with(each); });
}

bool SizesPods(Value field) {
  const std::string_view key = field.key();
  if (field.is_map()) {
    if (IsOneOf(key, {"podTemplate", "podSpec", "jobTemplate"})) return true;
    return IsOneOf(key, {"requests", "limits", "resource", "resources"}) && (field[kCpu] || field[kMemory]);
  }
  return field.is_scalar() && (IsOneOf(key, {"replicas", "replicaCount", "minReplicas", "instances", "members", "cores",
                                             "numNodes", "clusterSize", "image", "imageName"}));
}

// These make pods even if their spec says nothing of them.
bool IsNamedLikeAWorkload(const Meta& meta) {
  return EndsWithAny(meta.kind, {"Cluster", "Job", "Workflow", "Deployment", "Application", "Server"}) ||
         IsOneOf(meta.kind, {"Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler", "Grafana", "Kafka",
                             "Elasticsearch", "Kibana", "Redis", "OpenTelemetryCollector", "InferenceService",
                             "PipelineRun", "TaskRun", "VirtualMachine", "HelmRelease", "HelmChart", "Rollout"});
}

// Their words are a workload's, but they count machines or copies of data, or describe others' pods.
bool OnlyLooksLikeAWorkload(const Meta& meta) {
  return EndsWithAny(meta.group, {"cluster.x-k8s.io", "machine.openshift.io", "apiextensions.k8s.io", "linkerd.io"}) ||
         EndsWithAny(meta.kind, {"Topic", "Stream", "Policy", "Quota", "Class", "Autoscaler"});
}

}  // namespace

std::string WarningIfItMakesPods(Value object, const Meta& meta) {
  constexpr int kDeepest = 8;
  const Value spec = object["spec"];
  // The kind is in the sentence so that each is shown, however many objects another has.
  const std::string remedy =
      fmt::format("list the {}'s Pods to plan for them, or describe it in a WorkloadKind", text::Excerpt(meta.kind));
  if (HasFieldWithin(spec, kDeepest, [](Value field) { return field.key() == "containers" && field.is_list(); })) {
    return "is skipped, though it holds a pod template; " + remedy;
  }
  if (!OnlyLooksLikeAWorkload(meta) && (IsNamedLikeAWorkload(meta) || HasFieldWithin(spec, kDeepest, SizesPods))) {
    return "is skipped, though its operator may make pods; " + remedy;
  }
  return "";
}

}  // namespace stowage::manifests
