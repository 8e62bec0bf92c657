// HorizontalPodAutoscalers and KEDA's ScaledObjects.
#include "kube/manifests/autoscalers.h"

#include "support/text/escape.h"

namespace stowage::manifests {
namespace {

struct Autoscaler {
  std::string kind;
  std::string name;
  std::string namespace_name;
  Owner target;
  int least = 0;
  int most = 0;
  bool wakes = false;  // it scales a workload up from no replicas
  bool idles = false;  // it leaves one with none alone while there is no work, whatever `least` says
};

std::string KeyOfAutoscaler(const Meta& meta) { return fmt::format("{}/{}", meta.kind, meta.Key()); }

void ReadRange(Value least, Value most, Autoscaler& scaler) {
  scaler.least = least.Int(scaler.least);
  scaler.most = most.Int(scaler.most);
  if (scaler.least <= scaler.most) return;
  (least ? least : most).Fail(fmt::format("leaves no range, as {} is above {}", scaler.least, scaler.most));
}

void ReadAutoscaler(Value object, const Meta& meta, Objects& objects) {
  const Value spec = object["spec"].Required();
  const Value target = spec["scaleTargetRef"].Required();
  Autoscaler scaler{.kind = std::string(meta.kind),
                    .name = meta.name,
                    .namespace_name = meta.namespace_name,
                    .target = {target["kind"].String("Deployment"), target["name"].Required().String()}};
  bool active = !meta.deleting;
  if (meta.kind == "ScaledObject") {
    WarnOfNearMisses(spec, {"minReplicaCount", "maxReplicaCount", "idleReplicaCount"});
    scaler.most = 100;
    ReadRange(spec["minReplicaCount"], spec["maxReplicaCount"], scaler);
    scaler.wakes = true;
    scaler.idles = static_cast<bool>(spec["idleReplicaCount"]);
    const Value annotations = object["metadata"]["annotations"];
    if (const Value pinned = annotations["autoscaling.keda.sh/paused-replicas"]) {
      scaler.least = scaler.most = pinned.Int();
      scaler.idles = false;
    } else if (SaysTrue(annotations["autoscaling.keda.sh/paused"].Text())) {
      active = false;
    }
  } else {
    WarnOfNearMisses(spec, {"minReplicas", "maxReplicas"});
    scaler.least = 1;
    ReadRange(spec["minReplicas"], spec["maxReplicas"].Required(), scaler);
    scaler.wakes = scaler.least == 0;
  }
  Table<Autoscaler>& table = objects.TableOf<Autoscaler>();
  if (!active) return table.Erase(KeyOfAutoscaler(meta));
  table.Put(object, KeyOfAutoscaler(meta), std::move(scaler));
}

int ScaledBy(const Autoscaler& scaler, int replicas, bool at_maximum) {
  if (replicas == 0 && !scaler.wakes) return 0;  // which is how an HPA is switched off
  if (at_maximum) return scaler.most;
  return replicas == 0 && scaler.idles ? 0 : std::clamp(replicas, scaler.least, scaler.most);
}

}  // namespace

Scales::Scales(const Objects& objects, const std::vector<Composite>& composites, bool at_maximum, Warnings& warnings) {
  std::unordered_map<std::string, const Composite*> by_key;
  for (const Composite& each : composites) by_key.emplace(WorkloadKey(each.namespace_name, each.self), &each);
  std::vector<Autoscaler> scalers = objects.All<Autoscaler>();
  // KEDA makes an HPA for each of its objects. That follows the object, which may have been edited, so it yields.
  std::stable_partition(scalers.begin(), scalers.end(),
                        [](const Autoscaler& each) { return each.kind == "ScaledObject"; });
  for (const Autoscaler& scaler : scalers) {
    const std::string key = WorkloadKey(scaler.namespace_name, scaler.target);
    if (const Workload* target = objects.workloads.Find(key)) {
      if (target->scalable) scaled_.try_emplace(target, ScaledBy(scaler, target->replicas, at_maximum));
    } else if (const auto found = by_key.find(key); found != by_key.end()) {
      const std::optional<int> scale = found->second->scale;
      if (scale) scaled_composites_.try_emplace(found->second, ScaledBy(scaler, *scale, at_maximum));
    } else if (at_maximum || objects.pods.empty()) {  // else the listed pods show the present scale
      warnings.Add(fmt::format("{} {}/{} for {} {}: its target is not a workload of the input, so it adds no pods",
                               scaler.kind, text::Excerpt(scaler.namespace_name), text::Excerpt(scaler.name),
                               text::Excerpt(scaler.target.kind), text::Excerpt(scaler.target.name)));
    }
  }
}

extern const Reader kAutoscalerReader = {ReadAutoscaler, kIn<&Objects::TableOf<Autoscaler>, KeyOfAutoscaler>};

}  // namespace stowage::manifests
