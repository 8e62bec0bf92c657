#include "kube/manifests/workload_kind.h"

#include "kube/kinds/kinds.h"

namespace stowage::manifests {
namespace {

void ReadLabelRules(Value labels, PartRule& part) {
  for (const Value label : labels.Fields()) part.labels[std::string(label.key())] = Expression::ReadText(label);
}

std::vector<FieldPath> ReadAlternativePaths(Value source) {
  if (!source.is_list()) return {FieldPath::Read(source)};
  std::vector<FieldPath> paths;
  for (const Value item : source.Items()) paths.push_back(FieldPath::Read(item.Required()));
  if (paths.empty()) source.Fail("is empty");
  return paths;
}

void CheckSourceOfPods(Value entry) {
  if (entry["jobTemplate"]) {
    for (const char* other : {"template", "templateFrom", "defaultRequests", "replicas"}) {
      if (entry[other]) entry[other].Fail("does not go with jobTemplate");
    }
  } else if (!entry["template"] && !entry["templateFrom"] && !entry["defaultRequests"]) {
    entry.Fail("needs template, jobTemplate, templateFrom or defaultRequests");
  }
}

PartRule ReadPartRule(Value entry, Value spec) {
  entry.AllowOnly({"each", "name", "template", "jobTemplate", "templateFrom", "defaultRequests", "replicas",
                   "minReplicas", "copies", "finishedCopies", "labels", "sidecars", "inGang"});
  CheckSourceOfPods(entry);
  if (entry["copies"] && spec["copies"]) entry["copies"].Fail("does not go with spec.copies");
  if (entry["copies"] || spec["copies"]) spec["copyLabel"].Required();
  if (entry["finishedCopies"]) entry["copies"].Required();
  PartRule part{.name = Expression::ReadText(entry["name"]),
                .pod_templates = ReadAlternativePaths(entry["template"]),
                .job_template = FieldPath::Read(entry["jobTemplate"]),
                .template_from = FieldPath::Read(entry["templateFrom"]),
                .replicas = Expression::ReadCount(entry["replicas"]),
                .min_replicas = Expression::ReadCount(entry["minReplicas"]),
                .copies = Expression::ReadCount(entry["copies"]),
                .finished_copies = Expression::ReadCount(entry["finishedCopies"]),
                .in_gang = entry["inGang"].Bool(true)};
  if (entry["each"]) part.each = FieldPath::Read(entry["each"]);
  if (entry["defaultRequests"]) part.default_requests = ReadRequests(entry["defaultRequests"]);
  ReadLabelRules(spec["labels"], part);
  ReadLabelRules(entry["labels"], part);
  for (const Value sidecar : entry["sidecars"].Items()) {
    sidecar.AllowOnly({"when", "resources", "defaultRequests"});
    part.sidecars.push_back({FieldTest::Read(sidecar["when"].Required()), FieldPath::Read(sidecar["resources"]),
                             ReadRequests(sidecar["defaultRequests"])});
  }
  return part;
}

void ReadUsersKind(Value object, const Meta& meta, Objects& objects) {
  const Value spec = object["spec"].Required();
  WorkloadKind described = ReadWorkloadKindSpec(spec);
  const auto is_it = [&](const kube::Kind& each) {
    return each.resource.kind == described.kind && each.resource.group() == described.group;
  };
  if (std::ranges::any_of(kube::Kinds(), is_it)) spec["kind"].Fail("is built in, and cannot be described again");
  if (!MayBeDescribed(described.group)) spec["group"].FailExpecting("an operator's API group, such as example.com");
  Table<WorkloadKind>& table = objects.TableOf<WorkloadKind>();
  for (const WorkloadKind& other : table) {
    if (other.group == described.group && other.kind == described.kind && &other != table.Find(meta.name)) {
      spec["kind"].Fail("is described by another WorkloadKind too");
    }
  }
  table.Put(object, meta.name, std::move(described));
}

}  // namespace

WorkloadKind ReadWorkloadKindSpec(Value spec) {
  spec.AllowOnly({"group", "kind", "parts", "labels", "selector", "idleWhen", "copies", "copyLabel", "gang", "minCount",
                  "runsToCompletion", "recurs", "scalable", "exclusive", "schedulerName", "priorityClassName",
                  "claimNames", "claimTemplates", "refuse"});
  WorkloadKind kind{.group = ReadName(spec["group"].Required()),
                    .kind = ReadName(spec["kind"].Required()),
                    .idle_when = FieldTest::Read(spec["idleWhen"]),
                    .copies = Expression::ReadCount(spec["copies"]),
                    .copy_label = spec["copyLabel"].String(),
                    .min_count = Expression::ReadCount(spec["minCount"]),
                    .runs_to_completion = spec["runsToCompletion"].Bool(),
                    .recurs = spec["recurs"].Bool(),
                    .scalable = spec["scalable"].Bool(),
                    .selector = FieldPath::Read(spec["selector"]),
                    .scheduler = Expression::ReadText(spec["schedulerName"]),
                    .priority_class = Expression::ReadText(spec["priorityClassName"]),
                    .claim_names = FieldPath::Read(spec["claimNames"]),
                    .claim_templates = FieldPath::Read(spec["claimTemplates"])};
  if (spec["gang"]) kind.gang = spec["gang"].Bool();
  if (const Value exclusive = spec["exclusive"]) {
    exclusive.AllowOnly({"topology", "label", "acrossNamespaces"});
    kind.exclusive_topology = Expression::ReadText(exclusive["topology"].Required());
    kind.exclusive_label = exclusive["label"].Required().String();
    kind.exclusive_across_namespaces = exclusive["acrossNamespaces"].Bool();
  }
  for (const Value entry : spec["refuse"].Items()) {
    entry.AllowOnly({"when", "unless"});
    kind.refusals.push_back({FieldTest::Read(entry["when"].Required()), FieldTest::Read(entry["unless"])});
  }
  for (const Value entry : spec["parts"].Required().Items()) kind.parts.push_back(ReadPartRule(entry, spec));
  if (kind.parts.empty()) spec["parts"].Fail("is empty");
  if (kind.scalable && !kind.copies.written() && (kind.parts.size() != 1 || kind.parts.front().each)) {
    spec["scalable"].Fail("needs spec.copies, or a single part with no `each`");
  }
  return kind;
}

bool MayBeDescribed(std::string_view group) {
  return group.find('.') != std::string_view::npos && !group.ends_with(".k8s.io") && group != kube::kOwnGroup;
}

extern const Reader kWorkloadKindReader = {ReadUsersKind, kIn<&Objects::TableOf<WorkloadKind>>};

}  // namespace stowage::manifests
