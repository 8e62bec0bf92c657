// Pods, the controllers that make them, and the objects that guard them.
#include "kube/manifests/workloads.h"

#include "absl/strings/str_split.h"

namespace stowage::manifests {
namespace {

size_t Intern(PodTemplate shape, Objects& objects) {
  const size_t hash = Hash(shape);
  for (auto [at, end] = objects.shapes_by_hash.equal_range(hash); at != end; ++at) {
    if (objects.shapes[at->second] == shape) return at->second;
  }
  objects.shapes_by_hash.emplace(hash, objects.shapes.size());
  objects.shapes.push_back(std::move(shape));
  return objects.shapes.size() - 1;
}

// A slip of indentation puts them at another level.
void WarnOfStrayPodFields(Value level, std::string_view home) {
  for (const Value field : level.Fields()) {
    if (IsOneOf(field.key(), kPlacementFields) || field.key() == "resources") {
      field.Warn(fmt::format("is ignored here; it belongs within {}", home));
    }
  }
}

Value TemplateOf(Value holder) {
  WarnOfStrayPodFields(holder, "template.spec");
  return holder["template"].Required();
}

// In a list such as "1,3-5".
int64_t CountOfIndexes(Value list) {
  int64_t count = 0;
  const std::vector<std::string> ranges = absl::StrSplit(list.String(), ',', absl::SkipEmpty());
  for (const std::string& range : ranges) {
    const size_t dash = range.find('-');
    const int64_t first = internal::ParseInteger(range.substr(0, dash)).value_or(-1);
    const int64_t last = internal::ParseInteger(range.substr(dash + 1)).value_or(-1);
    if (first < 0 || last < first || last > std::numeric_limits<int>::max()) {
      list.FailExpecting("indexes such as 1,3-5");
      return 0;
    }
    count += last - first + 1;
  }
  return count;
}

bool JobHasEnded(Value job) {
  return std::ranges::any_of(Words{"Complete", "Failed", "SuccessCriteriaMet", "FailureTarget"},
                             [&](std::string_view ending) { return ConditionHolds(job, ending); });
}

Workload ReadJob(Value job, const Meta& meta) {
  Labels implied;
  Labels stand_ins;
  if (!job["spec"]["manualSelector"].Bool()) {
    for (const auto& label : LabelsOfJob(meta.name)) (label.first.ends_with("uid") ? stand_ins : implied).insert(label);
  }
  Workload workload = ReadReplicaTemplate(TemplateOf(job["spec"]), meta, implied, stand_ins);
  workload.replicas = JobPodsAtOnce(job);
  workload.finished = JobHasEnded(job);
  workload.group = ReadQueuedGroup(job, meta.name, workload.replicas);
  return workload;
}

Workload ReadStatefulSet(Value spec, const Meta& meta) {
  Workload workload =
      ReadReplicaTemplate(TemplateOf(spec), meta, {}, {{"controller-revision-hash", "new." + meta.name}});
  workload.first_ordinal = spec["ordinals"]["start"].Int(0, 0, 1'000'000'000);
  for (const Value claim : spec["volumeClaimTemplates"].Items()) {
    const std::string name = claim["metadata"]["name"].Required().String();
    workload.claim_templates.emplace_back(name, ReadClaimSpec(claim));
    // A claim template takes the place of a volume of its name.
    for (const Value volume : spec["template"]["spec"]["volumes"].Items()) {
      if (volume["name"].Text() != name) continue;
      std::erase(workload.pod.claims, ClaimUse{volume["persistentVolumeClaim"]["claimName"].String()});
    }
  }
  return workload;
}

std::optional<bool> RunsToCompletion(Value pod, const Owner& owner) {
  const bool ends = IsOneOf(pod["spec"]["restartPolicy"].Text(), {"Never", "OnFailure"});
  const bool of_job = owner.kind == QualifiedKind("Job", owner.group);
  if (!of_job && (!ends || IsOneOf(owner.kind, {"", "Node"}))) return std::nullopt;
  return !IsSafeToEvict(pod);
}

// A StatefulSet's pod ends its containers some time before it is gone, and only then is its successor made.
bool HasFinished(Value pod, const Meta& meta) {
  return IsOneOf(pod["status"]["phase"].Text(), {"Succeeded", "Failed"}) &&
         !(meta.deleting && ReadOwner(pod).kind == "StatefulSet");
}

// The DaemonSet controller pins each pod to its node by name.
std::string PinnedNodeOf(const NodeAffinity& affinity) {
  for (const Requirements& term : affinity) {
    for (const Requirement& each : term) {
      if (each.key == kNodeNameField && each.op == Operator::kIn) return each.values.front();
    }
  }
  return "";
}

void ReadDeparture(Value pod, PodRecord& record) {
  const Value target = FindCondition(pod, "DisruptionTarget");
  record.preempted = target["reason"].Text() == "PreemptionByScheduler" && ConditionHolds(pod, "DisruptionTarget");
  if (record.pod.terminating) {
    record.gone_by = pod["metadata"]["deletionTimestamp"].Time();  // the end of its grace
  } else if (record.preempted) {
    record.gone_by = target["lastTransitionTime"].Time(absl::InfiniteFuture());
  }
}

std::pair<PodRecord, PodTemplate> PodOf(Value object, const Meta& meta) {
  const Value status = object["status"];
  const bool starting = status["phase"].Text() == "Pending";
  Owner owner = ReadOwner(object);
  if (owner.kind == "Node" || object["metadata"]["annotations"]["kubernetes.io/config.mirror"]) owner = {"Node", ""};
  PodRecord record{.pod = {.name = meta.name,
                           .node = object["spec"]["nodeName"].String(),
                           .terminating = meta.deleting,
                           .ready = FindCondition(object, "Ready") ? ConditionHolds(object, "Ready") : !starting,
                           .started = !starting,
                           .termination_grace = ReadTerminationGrace(object),
                           .runs_to_completion = RunsToCompletion(object, owner),
                           .mirror = owner.kind == "Node"},
                   .protected_until = ReadProtectedUntil(object),
                   .started = status["startTime"].Time()};
  PodTemplate shape = ReadPodTemplate(object, meta.namespace_name, owner);
  if (record.pod.node.empty()) {
    record.pod.ready = record.pod.started = true;
    record.queued =
        !shape.scheduler.empty() && FindCondition(object, "PodScheduled")["reason"].Text() != "Unschedulable";
    record.bound_for =
        owner.kind == "DaemonSet" ? PinnedNodeOf(shape.spec.node_affinity) : status["nominatedNodeName"].String();
  } else {
    ReadDeparture(object, record);
  }
  shape.admitted = object["metadata"]["uid"] || !record.pod.node.empty();
  // It only names the pod's own node, and would keep a DaemonSet's pods from sharing a set.
  if (owner.kind == "DaemonSet") shape.spec.node_affinity.clear();
  return {std::move(record), std::move(shape)};
}

std::string KeyOfWorkload(const Meta& meta) {
  return WorkloadKey(meta.namespace_name, {std::string(meta.kind), meta.name});
}

void ReadPod(Value object, const Meta& meta, Objects& objects) {
  if (HasFinished(object, meta)) {
    objects.pods.Put(object, meta.Key(), {.finished = true});
    return;
  }
  for (const Value level : {object, object["metadata"]}) WarnOfStrayPodFields(level, "spec");
  auto [record, shape] = PodOf(object, meta);
  record.shape = Intern(std::move(shape), objects);
  objects.pods.Put(object, meta.Key(), std::move(record));
}

void SalvagePod(Value object, const Meta& meta, Objects& objects, Fault& fault) {
  auto [record, shape] = PodOf(object, meta);
  if (!IfReadable(object, [&] { return object["spec"]["nodeName"].Text(); })) {
    if (const PodRecord* last = objects.pods.Find(meta.Key())) record.pod.node = last->pod.node;
    fault.pauses = record.pod.node.empty();  // it may run anywhere
  }
  if (record.pod.node.empty() || HasFinished(object, meta)) return objects.pods.Erase(meta.Key());
  // A DaemonSet's fault is in its pod on every node, which is never moved anyway.
  if (shape.owner.role() != PodRole::kDaemon) {
    record.unreadable = true;
    record.protected_until = absl::InfiniteFuture();
  }
  // Its labels and requests still count, but rules that were half read may be ill-formed.
  shape.spec = {.labels = std::move(shape.spec.labels), .unsupported = {"it cannot be read"}};
  shape.claims.clear();
  shape.device_claims.clear();
  shape.pod_group_api.clear();
  record.shape = Intern(std::move(shape), objects);
  objects.pods.Set(meta.Key(), std::move(record));
}

void ReadWorkload(Value object, const Meta& meta, Objects& objects) {
  const Value spec = meta.kind == "PodTemplate" ? object : object["spec"].Required();
  if (meta.kind != "PodTemplate") WarnOfStrayPodFields(object, "spec.template.spec");
  WarnOfNearMisses(spec, {"replicas", "parallelism", "completions", "suspend", "volumeClaimTemplates"});
  Workload workload;
  if (meta.kind == "Job") {
    workload = ReadJob(object, meta);
  } else if (meta.kind == "StatefulSet") {
    workload = ReadStatefulSet(spec, meta);
  } else {
    Labels stand_ins;
    if (meta.kind == "Deployment") stand_ins = {{"pod-template-hash", "new." + meta.name}};
    workload = ReadReplicaTemplate(TemplateOf(spec), meta, {}, stand_ins);
  }
  workload.owner = ReadOwner(object);
  workload.selector = ReadLabelSelector(spec["selector"]);
  if (!IsOneOf(meta.kind, {"Job", "PodTemplate"})) workload.replicas = spec["replicas"].Int(1);
  if (workload.replicas > kMaxReplicas) {
    spec[meta.kind == "Job" ? "parallelism" : "replicas"].Fail(
        fmt::format("{} is over the limit of {} replicas", workload.replicas, kMaxReplicas));
  }
  if (meta.deleting) workload.replicas = 0;
  if (!workload.pod.scheduler.empty()) workload.gang = ReadWorkloadGang(object, spec["template"], meta);
  workload.scalable = !meta.deleting && !IsOneOf(meta.kind, {"Job", "PodTemplate"});
  objects.workloads.Put(object, KeyOfWorkload(meta), std::move(workload));
}

void ReadDaemonSet(Value object, const Meta& meta, Objects& objects) {
  WarnOfStrayPodFields(object, "spec.template.spec");
  PodTemplate pod = ReadReplicaTemplate(TemplateOf(object["spec"].Required()), meta, {}, {}).pod;
  // The DaemonSet controller adds these to each pod.
  const auto tolerate = [&](const char* condition, TaintEffect effect) {
    pod.spec.tolerations.push_back({std::string("node.kubernetes.io/") + condition, std::nullopt, effect});
  };
  for (const char* condition : {"not-ready", "unreachable"}) tolerate(condition, TaintEffect::kNoExecute);
  for (const char* condition : {"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"}) {
    tolerate(condition, TaintEffect::kNoSchedule);
  }
  if (pod.host_network) tolerate("network-unavailable", TaintEffect::kNoSchedule);
  const Value generation = object["metadata"]["annotations"]["deprecated.daemonset.template.generation"];
  objects.daemon_sets.Put(object, meta.Key(), {std::move(pod), generation.String()});
}

void ReadCapacityBuffer(Value object, const Meta& meta, Objects& objects) {
  const Value spec = object["spec"].Required();
  WarnOfUnknownFields(spec,
                      {"provisioningStrategy", "podTemplateRef", "scalableRef", "replicas", "percentage", "limits"});
  constexpr std::string_view kActive = "buffer.x-k8s.io/active-capacity";
  if (spec["provisioningStrategy"].Text(kActive) != kActive) {
    spec["provisioningStrategy"].Warn(fmt::format("is not {}, so the buffer is skipped", kActive));
    return objects.buffers.Erase(meta.Key());  // it may have been active before
  }
  CapacityBuffer buffer{.name = meta.name, .namespace_name = meta.namespace_name, .limits = ReadLimits(spec["limits"])};
  if (const Value scalable = spec["scalableRef"]) {
    buffer.source = {scalable["kind"].Required().String(), scalable["name"].Required().String()};
  } else {
    buffer.source = {"PodTemplate", spec["podTemplateRef"]["name"].Required().String()};
  }
  if (spec["replicas"]) buffer.replicas = spec["replicas"].Int(0, 0, kMaxReplicas);
  if (spec["percentage"]) buffer.percentage = spec["percentage"].Int();
  objects.buffers.Put(object, meta.Key(), std::move(buffer));
}

void ReadPodDisruptionBudget(Value object, const Meta& meta, Objects& objects) {
  const Value spec = object["spec"];
  const Value status = object["status"];
  WarnOfUnknownFields(spec, {"selector", "minAvailable", "maxUnavailable", "unhealthyPodEvictionPolicy"});
  PodDisruptionBudget budget{meta.name, meta.namespace_name, ReadLabelSelector(spec["selector"])};
  // Before policy/v1, an empty selector selected nothing.
  if (meta.version == "v1beta1" && budget.selector && budget.selector->empty()) budget.selector.reset();
  if (spec["minAvailable"]) budget.min_available = ReadCountOrPercent(spec["minAvailable"]);
  if (spec["maxUnavailable"]) budget.max_unavailable = ReadCountOrPercent(spec["maxUnavailable"]);
  if (budget.min_available && budget.max_unavailable) spec.Fail("takes minAvailable or maxUnavailable, not both");
  // Generated manifests carry a status of zeros that no cluster worked out.
  const bool blank = status["expectedPods"].Int(1) == 0 && !status["observedGeneration"];
  if (status["disruptionsAllowed"] && !blank) budget.disruptions_allowed = status["disruptionsAllowed"].Int();
  if (status["currentHealthy"] && status["desiredHealthy"] && !blank) {
    const int desired = status["desiredHealthy"].Int();
    budget.satisfied = desired > 0 && status["currentHealthy"].Int() >= desired;
  }
  budget.always_evicts_unready =
      spec["unhealthyPodEvictionPolicy"].OneOf<bool>({{"IfHealthyBudget", false}, {"AlwaysAllow", true}});
  objects.TableOf<PodDisruptionBudget>().Put(object, meta.Key(), std::move(budget));
}

void SalvagePodDisruptionBudget(Value object, const Meta& meta, Objects& objects, Fault& /*fault*/) {
  const auto read = [&] { return ReadLabelSelector(object["spec"]["selector"]); };
  objects.TableOf<PodDisruptionBudget>().Set(meta.Key(), {.name = meta.name,
                                                          .namespace_name = meta.namespace_name,
                                                          .selector = IfReadable(object, read).value_or(Requirements()),
                                                          .max_unavailable = CountOrPercent{0, false},
                                                          .disruptions_allowed = 0,
                                                          .satisfied = false});
}

void JoinBudgets(const Objects& objects, Problem& problem) {
  problem.pod_disruption_budgets = objects.All<PodDisruptionBudget>();
}

}  // namespace

Workload ReadReplicaTemplate(Value body, const Meta& meta, const Labels& implied, const Labels& stand_ins) {
  for (const Value level : {body, body["metadata"]}) WarnOfStrayPodFields(level, "template.spec");
  Workload workload{
      .pod = ReadPodTemplate(body, meta.namespace_name, {std::string(meta.kind), meta.name}, implied, stand_ins),
      .stand_ins = stand_ins,
      .replica = {.do_not_disrupt = ReadProtectedUntil(body) != absl::InfinitePast(),
                  .termination_grace = ReadTerminationGrace(body)}};
  if (const std::string node = body["spec"]["nodeName"].String(); !node.empty()) {
    Require({kNodeNameField, Operator::kIn, {node}}, workload.pod.spec.node_affinity);
  }
  std::erase_if(workload.stand_ins, [&](const auto& label) {
    const std::string* value = FindLabel(workload.pod.spec.labels, label.first);
    return value == nullptr || *value != label.second;
  });
  return workload;
}

int JobPodsAtOnce(Value job) {
  const Value spec = job["spec"];
  if (spec["suspend"].Bool() || JobHasEnded(job)) return 0;
  const int succeeded = job["status"]["succeeded"].Int();
  const int parallelism = spec["parallelism"].Int(1);
  // With no `completions`, the first success ends the making of pods.
  if (!spec["completions"]) return succeeded > 0 ? 0 : parallelism;
  const int64_t left = spec["completions"].Int() - succeeded - CountOfIndexes(job["status"]["failedIndexes"]);
  return static_cast<int>(std::clamp<int64_t>(left, 0, parallelism));
}

std::optional<Group> ReadQueuedGroup(Value job, const std::string& name, int replicas) {
  if (!job["metadata"]["labels"][kQueueLabel] &&
      !job["spec"]["template"]["metadata"]["annotations"][kPodSetTopologyAnnotation]) {
    return std::nullopt;
  }
  const int least = job["metadata"]["annotations"]["kueue.x-k8s.io/job-min-parallelism"].Int(0, 1);
  return Group{.name = name, .min_count = std::min(least, replicas)};
}

Labels LabelsOfJob(const std::string& name) {
  return {{"job-name", name},
          {"batch.kubernetes.io/job-name", name},
          {"controller-uid", "new." + name},
          {"batch.kubernetes.io/controller-uid", "new." + name}};
}

bool HasContainersOf(const PodTemplate& model, const PodTemplate& listed) {
  return std::ranges::all_of(model.containers, [&](const Container& wanted) {
    return std::ranges::any_of(listed.containers, [&](const Container& each) {
      return each.image == wanted.image &&
             std::all_of(wanted.requests.begin(), wanted.requests.end(),
                         [&](const auto& request) { return each.requests.Get(request.first) == request.second; });
    });
  });
}

bool IsSafeToEvict(Value pod) {
  return SaysTrue(pod["metadata"]["annotations"]["cluster-autoscaler.kubernetes.io/safe-to-evict"].Text());
}

void DropUnusedShapes(Objects& objects) {
  if (objects.shapes.size() <= 2 * objects.pods.size() + 64) return;
  const std::deque<PodTemplate> old = std::exchange(objects.shapes, {});
  objects.shapes_by_hash.clear();
  for (PodRecord& record : objects.pods) {
    if (!record.finished) record.shape = Intern(old[record.shape], objects);
  }
}

extern const Reader kPodReader = {ReadPod, kIn<&Objects::pods>, SalvagePod};
extern const Reader kWorkloadReader = {ReadWorkload, kIn<&Objects::workloads, KeyOfWorkload>};
extern const Reader kDaemonSetReader = {ReadDaemonSet, kIn<&Objects::daemon_sets>};
extern const Reader kCapacityBufferReader = {ReadCapacityBuffer, kIn<&Objects::buffers>};
extern const Reader kBudgetReader = {ReadPodDisruptionBudget, kIn<&Objects::TableOf<PodDisruptionBudget>>,
                                     SalvagePodDisruptionBudget, JoinBudgets};

}  // namespace stowage::manifests
