#include "kube/manifests/families.h"

#include "kube/manifests/workloads.h"
#include "support/text/escape.h"

namespace stowage::manifests {
namespace {

std::string KeyOfMark(const std::string& namespace_name, const std::string& key, const std::string& value) {
  return fmt::format("{}/{}={}", namespace_name, key, value);
}

bool CarriesMarks(const PodTemplate& pod, const Part& part) {
  return !part.identity.empty() && std::ranges::includes(pod.spec.labels, part.marks);
}

// How well the pod's labels, and after them its containers, suit the part.
std::pair<int, bool> Likeness(const PodTemplate& pod, const PartCopy& copy) {
  int agreement = 0;
  for (const auto& [key, wanted] : copy.part->marks) {
    if (const std::string* value = FindLabel(pod.spec.labels, key)) agreement += *value == wanted ? 1 : -1;
  }
  return {agreement, HasContainersOf(copy.workload.pod, pod)};
}

PartCopy MakeCopy(const Composite& composite, const Part& part, const Workload& model, int index) {
  PartCopy copy{.composite = &composite, .part = &part, .index = index, .workload = model};
  Owner& self = copy.workload.pod.owner = composite.self;
  if (!part.name.empty()) self.name += '-' + part.name;
  if (part.copies) self.name += fmt::format("-{}", index);
  copy.workload.replicas = composite.idle ? 0 : part.workload.replicas;
  copy.workload.scalable = false;
  return copy;
}

// A missing pod would get its old claim back, and be tied to that volume. Which pod has which is not followed.
void RefuseIfClaimsAreListed(const Objects& objects, PartCopy& copy) {
  const Composite& composite = *copy.composite;
  for (const std::string& name : copy.part->claim_templates) {
    const std::string stem =
        fmt::format("{}/{}-{}-{}", composite.namespace_name, name, composite.self.name, copy.index);
    // As a StatefulSet of leaders names them, and one of each leader's workers.
    if (objects.claims.Find(stem) == nullptr && objects.claims.Find(stem + "-1") == nullptr) continue;
    return copy.workload.pod.spec.unsupported.push_back(
        fmt::format("a missing pod of a replica whose claims of {} are listed is not modelled", text::Excerpt(name)));
  }
}

Fault TooManyCopies(const Composite& composite) {
  const std::string key = composite.namespace_name + '/' + composite.self.name;
  return {{composite.self.kind, key,
           fmt::format("{} {}: takes the input past the limit of {} copies", composite.self.kind, text::Excerpt(key),
                       kMaxCopies)}};
}

}  // namespace

Families::Families(const Objects& objects, const std::vector<Composite>& composites, const Census& census,
                   const Scales& scales, Warnings& warnings, std::vector<Fault>& clashes)
    : objects_(objects) {
  for (const Composite& composite : composites) {
    if (Expand(composite, scales, warnings)) continue;
    clashes.push_back(TooManyCopies(composite));
    return;
  }
  if (families_.empty()) return;
  for (const Workload& workload : objects.workloads) AdoptWorkload(workload);
  for (const Family& family : families_) AdoptComposite(family);
  for (size_t shape = 0; shape < objects.shapes.size(); ++shape) {
    if (census.PodsOf(shape) > 0) AdoptShape(shape, census);
  }
  for (const Family& family : families_) {
    RetireFinished(family);
    FormGangs(family.by_part);
  }
}

const PartCopy* Families::CopyOf(const PodTemplate& pod) const {
  const auto found = members_.find(&pod);
  return found == members_.end() ? nullptr : found->second;
}

// Returns whether its copies are within the limit.
bool Families::Expand(const Composite& composite, const Scales& scales, Warnings& warnings) {
  Family& family = families_.emplace_back(Family{&composite});
  const std::optional<int> scale = scales.ScaleOf(composite);
  for (const Part& part : composite.parts) {
    const Workload* model =
        part.source ? objects_.workloads.Find(WorkloadKey(composite.namespace_name, *part.source)) : &part.workload;
    if (model == nullptr) {
      warnings.Add(fmt::format("{} {}/{} for {} {}: its template is not in the input, so it adds no pods",
                               composite.self.kind, text::Excerpt(composite.namespace_name),
                               text::Excerpt(composite.self.name), text::Excerpt(part.source->kind),
                               text::Excerpt(part.source->name)));
      continue;
    }
    const int count = composite.copied_whole && scale ? *scale : part.copies.value_or(1);
    if (part.copies && count > kMaxCopies - std::ssize(copies_)) return false;
    std::vector<PartCopy*> copies;
    for (int index = 0; index < count; ++index) {
      PartCopy& copy = copies_.emplace_back(MakeCopy(composite, part, *model, index));
      if (scale && !composite.copied_whole) copy.workload.replicas = *scale;
      RefuseIfClaimsAreListed(objects_, copy);
      members_[&copy.workload.pod] = copies.emplace_back(&copy);
    }
    if (!copies.empty()) family.by_part.push_back(std::move(copies));
  }
  Index(family);
  return true;
}

void Families::Index(Family& family) {
  const Composite& composite = *family.composite;
  by_key_.emplace(WorkloadKey(composite.namespace_name, composite.self), &family);
  if (composite.recurs) recurring_.emplace(composite.namespace_name + '/' + composite.self.name, &family);
  for (const Part& part : composite.parts) {
    if (part.identity.empty()) continue;
    AddOnce(&family, by_identity_[KeyOfMark(composite.namespace_name, part.identity, part.marks.at(part.identity))]);
  }
  if (family.by_part.empty()) return;
  // One that takes another's template takes its selector too, unless it has its own.
  const LabelSelector& selector = composite.selector ? composite.selector : family.by_part[0][0]->workload.selector;
  if (selector && !selector->empty()) selectors_[composite.namespace_name].emplace_back(&family, *selector);
}

Families::Family* Families::Named(const std::string& namespace_name, const Owner& owner) const {
  for (auto [at, end] = by_key_.equal_range(WorkloadKey(namespace_name, owner)); at != end; ++at) {
    if (IsOneOf(owner.group, {"", at->second->composite->group})) return at->second;
  }
  return nullptr;
}

// The family whose operator labels its pods as this one is labelled.
Families::Family* Families::Marking(const PodTemplate& pod) const {
  for (const auto& [key, value] : pod.spec.labels) {
    const auto found = by_identity_.find(KeyOfMark(pod.namespace_name, key, value));
    if (found == by_identity_.end()) continue;
    for (Family* family : found->second) {
      const auto marks_it = [&](const Part& part) { return CarriesMarks(pod, part); };
      if (std::ranges::any_of(family->composite->parts, marks_it)) return family;
    }
  }
  return nullptr;
}

// For a pod whose owner is not listed.
Families::Family* Families::OfStray(const PodTemplate& pod) const {
  if (Family* family = Marking(pod)) return family;
  // The Job of a run is named for its maker and its time.
  const std::string& job = pod.owner.name;
  const size_t dash = job.rfind('-');
  if (pod.owner.kind == "Job" && dash != std::string::npos && internal::ParseInteger(job.substr(dash + 1))) {
    const auto found = recurring_.find(pod.namespace_name + '/' + job.substr(0, dash));
    if (found != recurring_.end()) return found->second;
  }
  const auto selectors = selectors_.find(pod.namespace_name);
  if (selectors == selectors_.end()) return nullptr;
  for (const auto& [family, selector] : selectors->second) {
    if (Selects(selector, pod.spec.labels)) return family;
  }
  return nullptr;
}

// Null if its copy has been scaled away.
PartCopy* Families::CopyFor(const Family& family, const PodTemplate& pod) {
  const auto copies = std::ranges::max_element(
      family.by_part, {}, [&](const std::vector<PartCopy*>& each) { return Likeness(pod, *each.front()); });
  if (copies == family.by_part.end()) return nullptr;
  const std::string* label = FindLabel(pod.spec.labels, family.composite->copy_label);
  const int64_t index = label == nullptr ? 0 : internal::ParseInteger(*label).value_or(-1);
  if (index < 0 || index >= std::ssize(*copies)) return nullptr;
  PartCopy* copy = (*copies)[index];
  const std::string* key = FindLabel(pod.spec.labels, family.composite->exclusive_label);
  if (key != nullptr) copy->exclusive_key = *key;
  return copy;
}

// A Job knows best how many of its pods are left, so it stands for its copy. Other children only do as they are told.
void Families::AdoptWorkload(const Workload& child) {
  Family* family = Named(child.pod.namespace_name, child.owner);
  const bool is_job = child.pod.owner.kind == "Job";
  // It may be a grandchild, as a LeaderWorkerSet's workers belong to their leader.
  if (family == nullptr && !is_job && !child.owner.kind.empty()) family = Marking(child.pod);
  if (family == nullptr) return;
  if (!is_job) {
    spoken_for_[&child] = family;
    return;
  }
  PartCopy* copy = CopyFor(*family, child.pod);
  if (copy == nullptr || (family->composite->recurs && child.finished)) return;
  copy->has_child = true;
  copy->finished = child.finished;
  if (family->composite->recurs) return;  // each run is on its own
  copy->workload.replicas = child.replicas;
  members_[&child.pod] = copy;
}

void Families::AdoptComposite(const Family& child) {
  const Family* family = Named(child.composite->namespace_name, child.composite->owner);
  if (family == nullptr || family == &child || (family->composite->recurs && child.composite->idle)) return;
  for (const std::vector<PartCopy*>& copies : child.by_part) {
    PartCopy* copy = CopyFor(*family, copies.front()->workload.pod);
    if (copy == nullptr) continue;
    copy->has_child = true;
    for (PartCopy* own : copies) {
      std::optional<bool>& ends = own->workload.replica.runs_to_completion;
      if (!ends) ends = copy->workload.replica.runs_to_completion;
    }
  }
}

void Families::AdoptShape(size_t shape, const Census& census) {
  const PodTemplate& pod = objects_.shapes[shape];
  const Family* family = Named(pod.namespace_name, pod.owner);
  if (const Workload* owner = census.ListedOwner(pod)) {
    if (const auto job = members_.find(&owner->pod); job != members_.end()) members_.emplace(&pod, job->second);
    const auto parent = spoken_for_.find(owner);
    if (parent == spoken_for_.end()) return;
    family = parent->second;
  }
  if (family == nullptr) family = OfStray(pod);
  PartCopy* copy = family == nullptr ? nullptr : CopyFor(*family, pod);
  if (copy == nullptr) return;
  copy->shapes.push_back(shape);
  members_[&pod] = copy;
}

// The status says only how many copies have finished. They are taken to be the first that show no sign of life.
void Families::RetireFinished(const Family& family) {
  for (const std::vector<PartCopy*>& copies : family.by_part) {
    int64_t left = copies.front()->part->finished_copies - std::ranges::count(copies, true, &PartCopy::finished);
    for (PartCopy* copy : copies) {
      if (!copy->has_child && copy->shapes.empty() && left-- > 0) copy->workload.replicas = 0;
    }
  }
}

}  // namespace stowage::manifests
