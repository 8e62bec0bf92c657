// Pods that are placed together, as each scheduler spells it.
#include "kube/manifests/objects.h"
#include "support/text/escape.h"

namespace stowage::manifests {
namespace {

constexpr char kKaiTopology[] = "kai.scheduler/topology-required-placement";

void ReadKueueGroup(Value metadata, PodTemplate& pod) {
  const Value annotations = metadata["annotations"];
  Group& group = pod.spec.group;
  group.name = metadata["labels"]["kueue.x-k8s.io/pod-group-name"].String();
  if (!group.name.empty()) group.size = annotations["kueue.x-k8s.io/pod-group-total-count"].Int(0, 1, kMaxReplicas);
  // Kueue admits a Deployment's pods one by one, and those of any other owner together.
  const bool together = !IsOneOf(pod.owner.kind, {"", "Deployment", "ReplicaSet"});
  if (group.name.empty() && together && annotations["kueue.x-k8s.io/podset-required-topology"]) {
    group.name = pod.owner.name;
  }
}

void NameGang(Value name, Value least, Group& group) {
  group.name = name.String();
  group.size = group.min_count = least.Int(0, 0, kMaxReplicas);
}

// YuniKorn's gang is an application, whichever task groups its pods are in.
std::string YuniKornApplication(Value metadata, const Owner& owner) {
  const Value labels = metadata["labels"];
  for (const Value id : {labels["yunikorn.apache.org/app-id"], metadata["annotations"]["yunikorn.apache.org/app-id"],
                         labels["applicationId"], labels["spark-app-selector"]}) {
    if (!id.Text().empty()) return id.String();
  }
  return metadata["annotations"]["yunikorn.apache.org/task-group-name"].String(owner.name);
}

// Those that need no PodGroup.
void ReadInlineGang(Value metadata, PodTemplate& pod) {
  const Value labels = metadata["labels"];
  const Value annotations = metadata["annotations"];
  Group& group = pod.spec.group;
  if (const Value name = annotations["gang.scheduling.koordinator.sh/name"]) {
    NameGang(name, annotations["gang.scheduling.koordinator.sh/min-available"], group);
    pod.gang_may_lapse = true;
  } else if (const Value older = labels["pod-group.scheduling.sigs.k8s.io/name"]) {
    NameGang(older, labels["pod-group.scheduling.sigs.k8s.io/min-available"], group);
  } else if (const Value old = labels["pod-group.scheduling.sigs.k8s.io"]) {
    group.name = old.String();
  } else if (annotations["yunikorn.apache.org/task-group-name"] || annotations["yunikorn.apache.org/task-groups"]) {
    group.name = YuniKornApplication(metadata, pod.owner);
    pod.gang_may_lapse = true;
    if (const Value sizes = annotations["yunikorn.apache.org/task-groups"]) {
      sizes.Warn("is not read for placeholders; the pods of the YuniKorn gang are placed all or none");
    }
  }
}

void ReadKaiPodGroup(Value spec, Unknowns unknowns, Group& group) {
  group.topology_key = CanonicalKey(spec["topologyConstraint"]["requiredTopologyLevel"].Text());
  for (const Value part : spec["subGroups"].Items()) {
    group.min_count = 0;  // placed whole, it meets each part's own minimum
    const Value level = part["topologyConstraint"]["requiredTopologyLevel"];
    if (!level.Text().empty()) unknowns.Refuse(level, "is not modelled");
  }
}

std::string KeyOfPodGroup(const Meta& meta) { return fmt::format("{}/{}", meta.group, meta.Key()); }

void ReadPodGroup(Value object, const Meta& meta, Objects& objects) {
  const Value spec = object["spec"];
  PodGroupRecord record;
  Group& group = record.group;
  const Unknowns unknowns(&record.unsupported);
  if (meta.group == kKubernetesGroups) {
    unknowns.AllowOnly(spec["schedulingPolicy"], {"gang", "basic"});
    unknowns.AllowOnly(spec["schedulingConstraints"], {"topology"});
    group.min_count = spec["schedulingPolicy"]["gang"]["minCount"].Int(1, 1);
    for (const Value topology : spec["schedulingConstraints"]["topology"].Items()) {
      if (!group.topology_key.empty()) unknowns.Refuse(topology, "(a second topology) is not modelled");
      group.topology_key = CanonicalKey(topology["key"].Required().Text());
    }
  } else {
    group.min_count = std::max(1, spec["minMember"].Int(1));
    if (spec["networkTopology"] && spec["networkTopology"]["mode"].Text() != "soft") {
      unknowns.Refuse(spec["networkTopology"], "is not modelled");
    }
    if (!spec["subGroupPolicy"].Items().empty()) unknowns.Refuse(spec["subGroupPolicy"], "is not modelled");
  }
  group.size = group.min_count;
  if (meta.group == kKaiGroups) ReadKaiPodGroup(spec, unknowns, group);
  // A group placed whole meets every task's own minimum.
  if (!spec["minTaskMember"].Fields().empty()) group.min_count = 0;
  for (std::string& phrase : record.unsupported)
    phrase = fmt::format("PodGroup {}: {}", text::Excerpt(meta.name), phrase);
  objects.pod_groups.Put(object, KeyOfPodGroup(meta), std::move(record));
}

}  // namespace

void ReadGroup(Value pod, PodTemplate& into) {
  const Value labels = pod["metadata"]["labels"];
  const Value annotations = pod["metadata"]["annotations"];
  const Unknowns unknowns(&into.spec.unsupported);
  Group& group = into.spec.group;
  ReadKueueGroup(pod["metadata"], into);
  if (group.name.empty()) ReadInlineGang(pod["metadata"], into);
  unknowns.AllowOnly(pod["spec"]["schedulingGroup"], {"podGroupName"});
  // The last spelling that a pod uses names its group.
  for (const auto& [name, api] : {std::pair<Value, const char*>{labels["stowage.dev/group"], ""},
                                  {labels["scheduling.x-k8s.io/pod-group"], kCoschedulingGroups},
                                  {annotations["scheduling.volcano.sh/group-name"], kVolcanoGroups},
                                  {annotations["scheduling.k8s.io/group-name"], kVolcanoGroups},
                                  {annotations["pod-group-name"], kKaiGroups},
                                  {pod["spec"]["schedulingGroup"]["podGroupName"], kKubernetesGroups}}) {
    if (name.Text().empty()) continue;
    if (name.key() == "pod-group-name" && into.scheduler.empty()) continue;  // with no prefix, it may be anyone's
    into.gang_may_lapse = false;
    group.name = name.String();
    into.pod_group_api = api;
  }
  if (pod["spec"]["workloadRef"]) unknowns.Refuse(pod["spec"]["workloadRef"], "is not modelled; use schedulingGroup");

  for (const Value annotation : annotations.Fields()) {
    const std::string_view key = annotation.key();
    const bool ours = key.starts_with("stowage.dev/group");
    if (IsOneOf(key, {"kueue.x-k8s.io/podset-slice-required-topology",
                      "kai.scheduler/segment-topology-required-placement"})) {
      unknowns.Refuse(annotation, "is not modelled");
    } else if (key == "kueue.x-k8s.io/podset-preferred-topology") {
      annotation.Warn("is a preference that is not modelled, and is ignored");
    } else if (key == "gang.scheduling.koordinator.sh/groups") {
      annotation.Warn("is not modelled, so each gang is placed on its own");
    } else if (group.name.empty()) {
      if (ours) unknowns.Flag(annotation, "needs the label stowage.dev/group on the same pod");
    } else if (IsOneOf(key, {"stowage.dev/group-topology", "kueue.x-k8s.io/podset-required-topology"})) {
      const std::string_view topology = CanonicalKey(annotation.Required().Text());
      if (!group.topology_key.empty() && group.topology_key != topology) {
        unknowns.Refuse(annotation, "names a second topology for one pod, which is not modelled");
      }
      group.topology_key = topology;
    } else if (key == "stowage.dev/group-size") {
      group.size = annotation.Int(0, 1, kMaxReplicas);
    } else if (key == "stowage.dev/group-min-count") {
      group.min_count = annotation.Int(0, 1, kMaxReplicas);
    } else if (ours) {
      unknowns.Flag(annotation, "is not a known annotation" +
                                    document::Suggestion(key, {"stowage.dev/group-topology", "stowage.dev/group-size",
                                                               "stowage.dev/group-min-count"}));
    }
  }
}

Group ReadWorkloadGang(Value workload, Value pod_template, const Meta& meta) {
  Group gang;
  for (const Value holder : {pod_template, workload}) {
    const Value annotations = holder["metadata"]["annotations"];
    for (const char* key : {"scheduling.volcano.sh/group-min-member", "kai.scheduler/batch-min-member"}) {
      gang.min_count = annotations[key].Int(gang.min_count, 0, kMaxReplicas);
    }
    if (const Value level = annotations[kKaiTopology]) gang.topology_key = CanonicalKey(level.Text());
  }
  // KAI gives each pod of a Deployment a group of its own.
  if (meta.kind == "Deployment") gang.topology_key.clear();
  if (gang.min_count <= 1 && gang.topology_key.empty()) return {};
  gang.name = meta.name;
  gang.size = gang.min_count = std::max(gang.min_count, 1);
  return gang;
}

extern const Reader kPodGroupReader = {ReadPodGroup, kIn<&Objects::pod_groups, KeyOfPodGroup>};

}  // namespace stowage::manifests
