#include "kube/manifests/composite.h"

#include "absl/strings/ascii.h"
#include "kube/manifests/workload_kind.h"
#include "kube/manifests/workloads.h"
#include "support/text/escape.h"

namespace stowage::manifests {
namespace {

constexpr char kKaiPlacement[] = "kai.scheduler/topology-required-placement";

class CompositeReader {
 public:
  CompositeReader(const WorkloadKind& kind, Value object, const Meta& meta)
      : kind_(kind),
        object_(object),
        meta_(meta),
        whole_{object, object, meta.name},
        copies_(kind.copies.written() ? std::optional(kind.copies.CountIn(whole_).value_or(Expression::Count{1}))
                                      : std::nullopt),
        made_{.group = kind.group,
              .namespace_name = meta.namespace_name,
              .self = {QualifiedKind(kind.kind, kind.group), meta.name},
              .owner = ReadOwner(object),
              .idle = meta.deleting || kind.idle_when.Holds(whole_),
              .recurs = kind.recurs,
              .copied_whole = copies_.has_value(),
              .copy_label = kind.copy_label,
              .min_count = kind.min_count.IntIn(whole_),
              .exclusive_label = kind.exclusive_label,
              .exclusive_across_namespaces = kind.exclusive_across_namespaces} {}

  Composite Read() && {
    WarnOfNearMisses(object_["spec"].Required(), {"replicas", "suspend"});
    for (const PartRule& rule : kind_.parts) {
      for (const Value item : rule.each ? rule.each->Find(whole_) : std::vector{object_}) ReadPart(rule, item);
    }
    if (const PartRule& first = kind_.parts.front(); made_.parts.empty() && first.each) {
      for (const Value list : first.each->Walk(whole_)) list.Required();
    }
    if (const auto selector = kind_.selector.First(whole_)) made_.selector = ReadLabelSelector(*selector);
    if (kind_.scalable && !made_.idle && !made_.parts.empty()) {
      made_.scale = copies_ ? copies_->amount : made_.parts.front().workload.replicas;
    }
    ReadGang();
    return std::move(made_);
  }

 private:
  void ReadPart(const PartRule& rule, Value item) {
    const PathRoots roots{object_, item, meta_.name, NameOfPart(rule, item)};
    const std::optional<Value> job = rule.job_template.First(roots);
    const Expression::Count replicas =
        job ? Expression::Count{JobPodsAtOnce(*job), (*job)["spec"]["parallelism"]}
            : rule.replicas.CountIn(roots).value_or(Expression::Count{rule.replicas.written() ? 0 : 1});
    Part part{.name = roots.part,
              .is_job = job.has_value(),
              .finished_copies = rule.finished_copies.IntIn(roots).value_or(0),
              .min_replicas = rule.min_replicas.IntIn(roots),
              .in_gang = rule.in_gang,
              .exclusive_topology = std::string(CanonicalKey(kind_.exclusive_topology.TextIn(roots)))};
    const std::optional<Expression::Count> copies = copies_ ? copies_ : rule.copies.CountIn(roots);
    if (copies) part.copies = copies->amount;
    CheckLimits(replicas, copies.value_or(Expression::Count{1}), item);
    for (const auto& [key, expression] : rule.labels) {
      const std::string value = expression.TextIn(roots);
      if (!value.empty()) part.marks[key] = value;
      if (!value.empty() && expression.UsesObjectName()) part.identity = key;
    }
    if (!ReadPods(rule, roots, part)) {
      if (replicas.amount > 0) RequireTemplate(rule, roots);
      return;
    }
    part.workload.replicas = replicas.amount;
    AddWhatOperatorAdds(rule, roots, part.workload.pod);
    for (const Value claim : kind_.claim_templates.Find(roots))
      part.claim_templates.push_back(claim["metadata"]["name"].String());
    for (const WorkloadKind::Refusal& refusal : kind_.refusals) {
      const std::optional<Value> field = refusal.when.Witness(roots);
      if (field && !refusal.unless.Holds(roots)) Unknowns(&part.unsupported).Refuse(*field, "is not modelled");
    }
    if (const auto group = job ? ReadQueuedGroup(*job, meta_.name, replicas.amount) : std::nullopt) {
      queued_ = true;
      if (!copies && group->min_count > 0) made_.min_count = group->min_count;
    }
    made_.parts.push_back(std::move(part));
  }

  std::string NameOfPart(const PartRule& rule, Value item) const {
    std::string name = rule.name.TextIn({object_, item, meta_.name});
    if (name.empty() && rule.each) name = absl::AsciiStrToLower(std::string(item.key()));
    if (name.empty() && (rule.each || kind_.parts.size() > 1)) name = std::to_string(made_.parts.size());
    if (name.find('/') != std::string::npos || text::Excerpt(name) != name) {
      item.Fail(fmt::format("is called \"{}\", which cannot be part of a pod's name", text::Excerpt(name)));
    }
    return name;
  }

  void CheckLimits(const Expression::Count& replicas, const Expression::Count& copies, Value item) {
    const Value blamed = (copies.amount > replicas.amount ? copies : replicas).origin.value_or(item);
    pods_ = std::min<int64_t>(pods_, kMaxReplicas) + int64_t{replicas.amount} * copies.amount;
    if (pods_ > kMaxReplicas) blamed.Fail(fmt::format("takes its pods over the limit of {} replicas", kMaxReplicas));
    if (copies.amount > kMaxCopies) {
      copies.origin.value_or(item).Fail(fmt::format("{} is over the limit of {} copies", copies.amount, kMaxCopies));
    }
  }

  static std::optional<Value> FindTemplate(const PartRule& rule, const PathRoots& roots) {
    if (const auto job = rule.job_template.First(roots)) return (*job)["spec"]["template"].Required();
    for (const FieldPath& path : rule.pod_templates) {
      if (auto body = path.First(roots)) return body;
    }
    return std::nullopt;
  }

  static void RequireTemplate(const PartRule& rule, const PathRoots& roots) {
    for (const FieldPath* path : {&rule.job_template, &rule.pod_templates.back(), &rule.template_from}) {
      for (const Value field : path->Walk(roots)) field.Required();
    }
    roots.item.Fail("has no pod template");
  }

  // Returns whether the object says what they are like.
  bool ReadPods(const PartRule& rule, const PathRoots& roots, Part& part) const {
    Workload& workload = part.workload;
    bool safe_to_evict = false;
    if (const auto source = rule.template_from.First(roots)) {
      part.source = {(*source)["kind"].Required().String(), (*source)["name"].Required().String()};
    } else if (const auto body = FindTemplate(rule, roots)) {
      // With no kind of owner, the pods name no group but one that the user wrote.
      const Meta unowned{.name = meta_.name, .namespace_name = meta_.namespace_name};
      workload = ReadReplicaTemplate(*body, unowned, part.marks, LabelsThatVary(part));
      safe_to_evict = IsSafeToEvict(*body);
      if (kind_.gang.value_or(true)) {
        ReadPodSetTopology((*body)["metadata"]["annotations"], part);
      } else if (!workload.pod.scheduler.empty()) {
        workload.gang = ReadWorkloadGang(object_, *body, meta_);
      }
    } else if (rule.default_requests) {
      workload.pod = {.namespace_name = meta_.namespace_name,
                      .spec = {.labels = part.marks},
                      .containers = {{.requests = *rule.default_requests}}};
    } else {
      return false;
    }
    if (kind_.runs_to_completion) workload.replica.runs_to_completion = !safe_to_evict;
    return true;
  }

  // Those that differ from copy to copy, with a value that stands in for theirs.
  Labels LabelsThatVary(const Part& part) const {
    Labels labels = part.is_job ? LabelsOfJob("new") : Labels();
    for (const std::string& key : {kind_.copy_label, kind_.exclusive_label}) {
      if (!key.empty()) labels[key] = "new";
    }
    return labels;
  }

  static void ReadPodSetTopology(Value annotations, Part& part) {
    const Value level = annotations[annotations[kPodSetTopologyAnnotation] ? kPodSetTopologyAnnotation : kKaiPlacement];
    if (level) part.pod_set_topology = CanonicalKey(level.Required().Text());
    part.pod_set = annotations["kueue.x-k8s.io/podset-group-name"].String(part.name);
  }

  void AddWhatOperatorAdds(const PartRule& rule, const PathRoots& roots, PodTemplate& pod) const {
    const std::string scheduler = kind_.scheduler.TextIn(roots);
    if (pod.scheduler.empty() && scheduler != "default-scheduler") pod.scheduler = scheduler;
    if (pod.priority_class.empty()) pod.priority_class = kind_.priority_class.TextIn(roots);
    for (const Value name : kind_.claim_names.Find(roots)) {
      if (!name.Text().empty()) AddOnce({name.String()}, pod.claims);
    }
    for (const Value claim : kind_.claim_templates.Find(roots)) pod.claims.push_back({"", ReadClaimSpec(claim)});
    for (const PartRule::Sidecar& sidecar : rule.sidecars) {
      if (!sidecar.when.Holds(roots)) continue;
      Resources& requests = pod.containers.emplace_back(Container{.requests = sidecar.default_requests}).requests;
      if (const auto resources = sidecar.resources.First(roots)) {
        requests = ReadRequests((*resources)["limits"]);
        requests.Override(ReadRequests((*resources)["requests"]));
      }
    }
  }

  void ReadGang() {
    const Value annotations = object_["metadata"]["annotations"];
    const Value level = annotations[annotations[kKaiPlacement] ? kKaiPlacement : "stowage.dev/group-topology"];
    if (level) made_.gang_topology = CanonicalKey(level.Required().Text());
    queued_ = queued_ || object_["metadata"]["labels"][kQueueLabel];
    const auto has_topology = [](const Part& each) { return !each.pod_set_topology.empty(); };
    made_.gang = kind_.gang.value_or(queued_ || level || std::ranges::any_of(made_.parts, has_topology));
    for (Part& part : made_.parts) {
      if (queued_) part.min_replicas.reset();  // Kueue admits them all
      if (level && !made_.gang) Unknowns(&part.unsupported).Refuse(level, "is not modelled for this kind");
    }
  }

  const WorkloadKind& kind_;
  Value object_;
  const Meta& meta_;
  PathRoots whole_;
  std::optional<Expression::Count> copies_;
  Composite made_;
  int64_t pods_ = 0;
  bool queued_ = false;
};

std::string KeyOfComposite(const Meta& meta) { return fmt::format("{}/{}/{}", meta.group, meta.kind, meta.Key()); }

void ReadBuiltInComposite(Value object, const Meta& meta, Objects& objects) {
  const WorkloadKind* kind = FindBuiltInKind(meta.group, meta.kind);
  if (kind == nullptr) return object["kind"].Fail("has no WorkloadKind");
  objects.TableOf<Composite>().Put(object, KeyOfComposite(meta), CompositeReader(*kind, object, meta).Read());
}

struct Undescribed {
  std::string group;
  std::string kind;
  std::string name;
  std::string place;  // "file:line"
  std::string json;
  std::string warning;
};

absl::Status ReadDescribed(const WorkloadKind& kind, const Undescribed& held, std::vector<Composite>& composites,
                           Warnings& warnings) {
  // The lines of its fields are gone, so messages give the object's.
  const auto placed = [&](const std::string& message) { return held.place + message.substr(message.find(": ")); };
  const auto read = [&](Value object) {
    object.SetSubject(held.kind);
    const Value metadata = object["metadata"];
    if (metadata["name"].Text().empty()) ReadName(metadata[held.name.empty() ? "name" : "generateName"].Required());
    const Meta meta{.kind = held.kind,
                    .group = held.group,
                    .name = ReadName(metadata["name"], held.name),
                    .namespace_name = ReadName(metadata["namespace"], "default"),
                    .deleting = static_cast<bool>(metadata["deletionTimestamp"])};
    object.SetSubject(fmt::format("{} {}", held.kind, meta.Key()));
    composites.push_back(CompositeReader(kind, object, meta).Read());
  };
  const absl::Status status =
      document::Parse("", held.json, read, {.warn = [&](const std::string& each) { warnings.Add(placed(each)); }});
  return status.ok() ? status : absl::InvalidArgumentError(placed(std::string(status.message())));
}

}  // namespace

void HoldUndescribed(Value object, const Meta& meta, std::string_view file, std::string warning, Objects& objects) {
  objects.TableOf<Undescribed>().Set(KeyOfComposite(meta),
                                     {std::string(meta.group), std::string(meta.kind), meta.name,
                                      fmt::format("{}:{}", file, object.line()), object.Json(), std::move(warning)});
}

void ForgetUndescribed(const Meta& meta, Objects& objects) {
  objects.TableOf<Undescribed>().Erase(KeyOfComposite(meta));
}

absl::StatusOr<std::vector<Composite>> AllComposites(const Objects& objects, Warnings& warnings) {
  std::vector<Composite> composites = objects.All<Composite>();
  const std::vector<WorkloadKind> kinds = objects.All<WorkloadKind>();
  for (const Undescribed& held : objects.All<Undescribed>()) {
    const auto kind = std::ranges::find_if(
        kinds, [&](const WorkloadKind& each) { return each.group == held.group && each.kind == held.kind; });
    if (kind != kinds.end()) {
      if (absl::Status status = ReadDescribed(*kind, held, composites, warnings); !status.ok()) return status;
    } else if (!held.warning.empty()) {
      warnings.Add(fmt::format("{}: {}", held.place, held.warning));
    }
  }
  return composites;
}

extern const Reader kCompositeReader = {ReadBuiltInComposite, kIn<&Objects::TableOf<Composite>, KeyOfComposite>};

}  // namespace stowage::manifests
