#include "kube/manifests/gangs.h"

#include "kube/manifests/workloads.h"

namespace stowage::manifests {
namespace {

// Only pods of a problem carry it, and none of a cluster.
constexpr char kPodSetLabel[] = "stowage.dev/pod-set";

using Copies = std::vector<PartCopy*>;

// A group that the user wrote into the template is left as it is.
bool JoinsGang(const PartCopy& copy) {
  return copy.composite->gang && copy.part->in_gang && copy.workload.pod.spec.group.name.empty();
}

// Zero: all of them.
int MinimumOfGang(const Copies& members) {
  int64_t all = 0;
  int64_t of_parts = 0;
  for (const PartCopy* copy : members) {
    const int replicas = copy->workload.replicas;
    all += replicas;
    of_parts += std::min(replicas, copy->part->min_replicas.value_or(replicas));
  }
  const std::optional<int> stated = members.front()->composite->min_count;
  // Then each part's own minimum holds too, which only a group that is placed whole is sure to meet.
  if (stated && *stated >= of_parts && members.size() > 1) return 0;
  const int64_t least = stated ? *stated : of_parts;
  return least < all ? static_cast<int>(std::min<int64_t>(least, kMaxReplicas)) : 0;
}

// Takes the copies that start together: all of a composite's, or those of one index if it is copied whole.
void FormGang(const Copies& copies, const std::string& name) {
  Copies members = copies;
  std::erase_if(members, [](const PartCopy* each) { return !JoinsGang(*each); });
  Group gang{.name = name, .topology_key = copies.front()->composite->gang_topology};
  bool one_pod_set = false;
  if (!members.empty()) {
    const Part& first = *members.front()->part;
    one_pod_set =
        IsOneOf(gang.topology_key, {"", first.pod_set_topology}) &&
        std::ranges::all_of(members, [&](const PartCopy* each) {
          return each->part->pod_set == first.pod_set && each->part->pod_set_topology == first.pod_set_topology;
        });
    if (one_pod_set) gang.topology_key = first.pod_set_topology;
    gang.min_count = MinimumOfGang(members);
  }
  for (PartCopy* copy : copies) {
    if (JoinsGang(*copy)) copy->gang = gang;
    if (!copy->part->pod_set_topology.empty() && !(JoinsGang(*copy) && one_pod_set)) {
      copy->pod_set_key = name + '/' + copy->part->pod_set;
    }
  }
}

// The copies that share a domain share a key, which is that of their listed pods if there are any.
void ShareExclusiveKey(const Copies& copies) {
  const Workload& first = copies.front()->workload;
  std::string key = fmt::format("new.{}.{}", first.pod.namespace_name, first.pod.owner.name);
  for (const PartCopy* copy : copies) {
    if (!copy->exclusive_key.empty()) key = copy->exclusive_key;
  }
  for (PartCopy* copy : copies) copy->exclusive_key = key;
}

void LabelCopy(PartCopy& copy) {
  Workload& workload = copy.workload;
  if (copy.part->source) return;  // its stand-ins are those of the workload that lent its template
  const Composite& composite = *copy.composite;
  Labels labels = copy.part->is_job ? LabelsOfJob(workload.pod.owner.name) : Labels();
  if (!composite.copy_label.empty()) labels[composite.copy_label] = std::to_string(copy.index);
  if (!composite.exclusive_label.empty()) labels[composite.exclusive_label] = copy.exclusive_key;
  AdoptRevision(std::exchange(workload.stand_ins, {}), labels, workload.pod.spec);
  workload.pod.spec.labels.merge(labels);
}

void AddGroupTopology(const std::string& key, PodSpec& spec) {
  if (spec.group.topology_key.empty()) spec.group.topology_key = key;
  if (!IsOneOf(key, {"", spec.group.topology_key})) {
    spec.unsupported.emplace_back("a second topology for one pod is not modelled");
  }
}

// Pod affinity implies it, but this way a refusal says that no node has the label.
void RequireLabel(const std::string& key, PodSpec& spec) { Require({key, Operator::kExists}, spec.node_affinity); }

// The terms that the operators' webhooks add, which a listed pod may have already.
void KeepExclusive(const PartCopy& copy, PodSpec& spec) {
  const std::string& label = copy.composite->exclusive_label;
  const std::string& key = spec.labels.try_emplace(label, copy.exclusive_key).first->second;
  const auto is_theirs = [&](const PodAffinityTerm& term) {
    return term.weight == 0 && term.topology_key == copy.part->exclusive_topology && term.selector &&
           std::ranges::count(*term.selector, label, &Requirement::key) > 0;
  };
  RequireLabel(copy.part->exclusive_topology, spec);
  PodAffinityTerm term{.topology_key = copy.part->exclusive_topology,
                       .selector = Requirements{{label, Operator::kIn, {key}}}};
  if (copy.composite->exclusive_across_namespaces) term.namespace_selector = Requirements();
  if (std::ranges::none_of(spec.affinity, is_theirs)) spec.affinity.push_back(term);
  term.selector = Requirements{{label, Operator::kExists}, {label, Operator::kNotIn, {key}}};
  if (std::ranges::none_of(spec.anti_affinity, is_theirs)) spec.anti_affinity.push_back(term);
}

void KeepPodSetTogether(const PartCopy& copy, PodSpec& spec) {
  // Only pods that match all of a pod's terms count for any, so two terms would not each hold.
  if (std::ranges::count(spec.affinity, 0, &PodAffinityTerm::weight) > 0) {
    spec.unsupported.emplace_back(
        "a required topology for one part of a job, beside pod affinity or an exclusive topology, is not modelled");
    return;
  }
  RequireLabel(copy.part->pod_set_topology, spec);
  spec.labels[kPodSetLabel] = copy.pod_set_key;
  spec.affinity.push_back({.topology_key = copy.part->pod_set_topology,
                           .selector = Requirements{{kPodSetLabel, Operator::kIn, {copy.pod_set_key}}}});
}

}  // namespace

void PartCopy::Enrol(PodSpec& spec) const {
  if (!gang.name.empty()) {
    // A listed pod may have a topology from its PodGroup.
    const std::string own = std::exchange(spec.group, gang).topology_key;
    if (own != part->pod_set_topology) AddGroupTopology(own, spec);
  } else if (composite->gang && part->in_gang) {
    AddGroupTopology(composite->gang_topology, spec);
  }
  if (!part->exclusive_topology.empty()) KeepExclusive(*this, spec);
  if (!pod_set_key.empty()) KeepPodSetTogether(*this, spec);
  for (const std::string& phrase : part->unsupported) AddOnce(phrase, spec.unsupported);
}

void FormGangs(const std::vector<Copies>& by_part) {
  if (by_part.empty()) return;
  const Composite& composite = *by_part[0][0]->composite;
  std::vector<Copies> gangs(composite.copied_whole ? by_part[0].size() : 1);
  for (const Copies& copies : by_part) {
    for (PartCopy* copy : copies) gangs[composite.copied_whole ? copy->index : 0].push_back(copy);
  }
  const std::string name = composite.self.kind + '/' + composite.self.name;
  for (const Copies& copies : gangs) {
    if (composite.copied_whole) ShareExclusiveKey(copies);
    FormGang(copies, composite.copied_whole ? fmt::format("{}/{}", name, copies.front()->index) : name);
    for (PartCopy* copy : copies) {
      ShareExclusiveKey({copy});
      LabelCopy(*copy);
    }
  }
}

}  // namespace stowage::manifests
