// From a pod as written to a pod as scheduled: effective requests, defaults, and the classes that it names.
#include "kube/manifests/devices.h"
#include "kube/manifests/join.h"
#include "support/text/escape.h"

namespace stowage::manifests {
namespace {

NamespaceRecord NamespaceOf(Value object, const Meta& meta) {
  return {meta.name, object["metadata"]["uid"].String(), object["metadata"]["labels"].StringMap()};
}

void ReadNamespace(Value object, const Meta& meta, Objects& objects) {
  objects.namespaces.Put(object, meta.name, NamespaceOf(object, meta));
}

void SalvageNamespace(Value object, const Meta& meta, Objects& objects, Fault& /*fault*/) {
  if (objects.namespaces.Find(meta.name) == nullptr) objects.namespaces.Set(meta.name, NamespaceOf(object, meta));
}

void ReadPriorityClass(Value object, const Meta& meta, Objects& objects) {
  objects.priority_classes.Put(
      object, meta.name, {object["value"].Int(0, std::numeric_limits<int>::min()), object["globalDefault"].Bool()});
}

void ReadRuntimeClass(Value object, const Meta& meta, Objects& objects) {
  objects.runtime_classes.Put(
      object, meta.name,
      {ReadRequests(object["overhead"]["podFixed"]), ReadNodeSelector(object["scheduling"]["nodeSelector"]),
       ReadTolerations(object["scheduling"]["tolerations"])});
}

void ReadLimitRange(Value object, const Meta& meta, Objects& objects) {
  LimitRange range{meta.namespace_name};
  for (const Value limit : object["spec"]["limits"].Items()) {
    if (limit["type"].Text() != "Container") continue;
    // Each of these stands in for the next.
    for (const char* source : {"min", "max", "default", "defaultRequest"}) {
      range.default_requests.Override(ReadLimits(limit[source]));
    }
  }
  objects.limit_ranges.Put(object, meta.Key(), std::move(range));
}

void JoinNamespaces(const Objects& objects, Problem& problem) {
  // Kubernetes gives every namespace this label, listed or not.
  const auto name_namespace = [&](const std::string& name) {
    problem.namespace_labels[name].try_emplace("kubernetes.io/metadata.name", name);
  };
  for (const NamespaceRecord& listed : objects.namespaces) {
    problem.namespace_labels[listed.name] = listed.labels;
    name_namespace(listed.name);
  }
  for (const PodSet& set : problem.pods) name_namespace(set.namespace_name);
  for (const DaemonSet& daemon : problem.daemon_sets) name_namespace(daemon.namespace_name);
}

}  // namespace

Admission::Admission(const Objects& objects, bool live, Warnings& warnings)
    : objects_(objects), live_(live), warnings_(warnings) {
  // Kubernetes applies a namespace's ranges in no set order, so room is kept for the largest.
  for (const LimitRange& range : objects.limit_ranges) {
    RaiseTo(range.default_requests, default_requests_[range.namespace_name]);
  }
  std::optional<int32_t> lowest;
  for (const PriorityClass& each : objects.priority_classes) {
    if (each.global_default) lowest = std::min(lowest.value_or(each.value), each.value);
  }
  default_priority_ = lowest.value_or(0);
}

PodSpec Admission::Admit(const PodTemplate& pod, const std::vector<ClaimUse>& more_claims,
                         const VolumeChoices& chosen) const {
  PodSpec spec = pod.spec;
  spec.requests = RequestsOf(pod);
  spec.priority = PriorityOf(pod);
  ApplyRuntimeClass(pod, spec);
  ApplyPodGroup(pod, spec);
  for (const DeviceClaimUse& use : pod.device_claims) AddDeviceClaim(objects_, pod.namespace_name, use, spec);
  size_t place = 0;
  for (const auto* claims : {&pod.claims, &more_claims}) {
    for (const ClaimUse& use : *claims) {
      AddVolume(objects_, pod.namespace_name, use, chosen.empty() ? nullptr : chosen[place++], spec, warnings_);
    }
  }
  return spec;
}

Resources Admission::RequestsOf(const PodTemplate& pod) const {
  const auto defaults = pod.admitted ? default_requests_.end() : default_requests_.find(pod.namespace_name);
  Resources total;
  Resources init_peak;
  // Init containers come first, in order, so `total` holds the sidecars that run beside each.
  for (const Container& container : pod.containers) {
    Resources requests = defaults == default_requests_.end() ? Resources() : defaults->second;
    requests.Override(container.requests);
    if (container.kind == Container::Kind::kInit) {
      RaiseTo(total + requests, init_peak);
    } else {
      total += requests;
    }
  }
  RaiseTo(init_peak, total);
  for (const auto& [name, limit] : pod.pod_limits) {
    if (!total.Has(name) || name.starts_with(kHugepagesPrefix)) total[name] = limit;
  }
  total.Override(pod.pod_requests);
  total += pod.overhead;
  Resources requests;
  for (const auto& [name, amount] : total) {
    if (amount > Quantity()) requests[name] = amount;
  }
  return requests;
}

int32_t Admission::PriorityOf(const PodTemplate& pod) const {
  if (pod.priority) return *pod.priority;
  if (pod.priority_class.empty()) return pod.admitted ? 0 : default_priority_;
  if (const PriorityClass* named = objects_.priority_classes.Find(pod.priority_class)) return named->value;
  if (pod.priority_class == "system-cluster-critical") return 2'000'000'000;
  if (pod.priority_class == "system-node-critical") return 2'000'001'000;
  warnings_.Add(fmt::format("PriorityClass {}: is not in the input, so its pods have priority 0",
                            text::Excerpt(pod.priority_class)));
  return 0;
}

void Admission::ApplyRuntimeClass(const PodTemplate& pod, PodSpec& spec) const {
  if (pod.runtime_class.empty()) return;
  const RuntimeClass* runtime = objects_.runtime_classes.Find(pod.runtime_class);
  if (runtime == nullptr) {
    if (pod.admitted) return;
    warnings_.Add(
        fmt::format("RuntimeClass {}: is not in the input, so any overhead or node selector of it is left out",
                    text::Excerpt(pod.runtime_class)));
    return;
  }
  // Each step leaves alone a pod that has been through it.
  if (pod.overhead.empty()) spec.requests += runtime->overhead;
  for (const auto& [key, value] : runtime->node_selector) {
    if (spec.node_selector.emplace(key, value).first->second == value) continue;
    spec.unsupported.push_back(fmt::format("its nodeSelector and RuntimeClass {} disagree on {}",
                                           text::Excerpt(pod.runtime_class), text::Excerpt(key)));
  }
  for (const Toleration& toleration : runtime->tolerations) AddOnce(toleration, spec.tolerations);
}

void Admission::ApplyPodGroup(const PodTemplate& pod, PodSpec& spec) const {
  Group& group = spec.group;
  // Only its scheduler knows whether it still holds, and a member that is free to run must not wait for the rest.
  if (live_ && pod.gang_may_lapse) group = {};
  if (pod.owner.kind == "Job") {
    const Workload* job = objects_.workloads.Find(WorkloadKey(pod.namespace_name, pod.owner));
    if (job != nullptr && job->group && IsOneOf(group.name, {"", job->group->name})) {
      group.name = job->group->name;
      group.min_count = std::max(group.min_count, job->group->min_count);
      // Its pods appear a few at a time. A JobSet may hold the rest back until the first has a node.
      if (live_ && job->owner.kind != "JobSet") group.size = std::max(group.size, job->replicas);
    }
  }
  if (pod.pod_group_api.empty()) return;
  const PodGroupRecord* record =
      objects_.pod_groups.Find(fmt::format("{}/{}/{}", pod.pod_group_api, pod.namespace_name, group.name));
  const auto binds_nothing = [&] {
    return record->group == Group{.size = 1, .min_count = 1} && group == Group{.name = group.name};
  };
  if (pod.pod_group_api == kKaiGroups && (record == nullptr ? live_ : binds_nothing())) {
    group = {};  // KAI puts every pod in a group, gang or not
  } else if (record == nullptr && pod.pod_group_api == kKubernetesGroups) {
    // It may hold a topology, which cannot be guessed.
    spec.unsupported.push_back(fmt::format("PodGroup {} is not in the input", text::Excerpt(group.name)));
  } else if (record == nullptr) {
    warnings_.Add(fmt::format("PodGroup {}/{}: is not in the input, so all of its pods are placed or none",
                              text::Excerpt(pod.namespace_name), text::Excerpt(group.name)));
  } else {
    group.size = std::max(group.size, record->group.size);
    group.min_count = std::max(group.min_count, record->group.min_count);
    const std::string& topology = record->group.topology_key;
    if (group.topology_key.empty()) group.topology_key = topology;
    if (!topology.empty() && topology != group.topology_key) {
      spec.unsupported.emplace_back("a second topology for one pod, from its PodGroup, is not modelled");
    }
    spec.unsupported.insert(spec.unsupported.end(), record->unsupported.begin(), record->unsupported.end());
  }
}

extern const Reader kNamespaceReader = {ReadNamespace, kIn<&Objects::namespaces>, SalvageNamespace, JoinNamespaces};
extern const Reader kPriorityClassReader = {ReadPriorityClass, kIn<&Objects::priority_classes>};
extern const Reader kRuntimeClassReader = {ReadRuntimeClass, kIn<&Objects::runtime_classes>};
extern const Reader kLimitRangeReader = {ReadLimitRange, kIn<&Objects::limit_ranges>};

}  // namespace stowage::manifests
