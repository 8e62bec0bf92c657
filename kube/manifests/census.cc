#include "kube/manifests/census.h"

namespace stowage::manifests {

Census::Census(const Objects& objects) : objects_(objects), counts_(objects.shapes.size()) {
  for (const PodRecord& record : objects.pods) {
    if (!record.finished) ++counts_[record.shape];
  }
  if (objects.workloads.empty()) return;
  for (size_t shape = 0; shape < counts_.size(); ++shape) {
    const PodTemplate& pod = objects.shapes[shape];
    if (counts_[shape] == 0) continue;
    if (const Workload* owner = ListedOwner(pod)) {
      owned_[owner].push_back(shape);
      continue;
    }
    strays_[pod.namespace_name].push_back(shape);
    for (const auto& [key, value] : pod.spec.labels) {
      strays_[fmt::format("{}/{}={}", pod.namespace_name, key, value)].push_back(shape);
    }
  }
}

Owner Census::TopOwner(const PodTemplate& pod) const {
  if (pod.owner.kind != "ReplicaSet") return pod.owner;
  if (const Workload* listed = objects_.workloads.Find(WorkloadKey(pod.namespace_name, pod.owner))) {
    return IsSpokenFor(*listed) ? listed->owner : pod.owner;
  }
  const std::string* hash = FindLabel(pod.spec.labels, "pod-template-hash");
  if (hash == nullptr || !pod.owner.name.ends_with('-' + *hash)) return pod.owner;
  return {"Deployment", pod.owner.name.substr(0, pod.owner.name.size() - hash->size() - 1)};
}

bool Census::IsSpokenFor(const Workload& workload) const {
  return workload.owner.kind == "Deployment" &&
         objects_.workloads.Find(WorkloadKey(workload.pod.namespace_name, workload.owner)) != nullptr;
}

const Workload* Census::ListedOwner(const PodTemplate& pod) const {
  return objects_.workloads.Find(WorkloadKey(pod.namespace_name, TopOwner(pod)));
}

std::vector<size_t> Census::Candidates(const std::string& namespace_name, const Requirements& selector) const {
  auto fewest = strays_.find(namespace_name);
  if (fewest == strays_.end()) return {};
  for (const Requirement& each : selector) {
    if (each.op != Operator::kIn || each.values.size() != 1) continue;
    const auto found = strays_.find(fmt::format("{}/{}={}", namespace_name, each.key, each.values.front()));
    if (found == strays_.end()) return {};
    if (found->second.size() < fewest->second.size()) fewest = found;
  }
  return fewest->second;
}

std::vector<size_t> Census::ShapesOf(const Workload& workload) const {
  std::vector<size_t> shapes;
  if (workload.selector) shapes = Candidates(workload.pod.namespace_name, *workload.selector);
  std::erase_if(shapes, [&](size_t shape) { return !Selects(workload.selector, objects_.shapes[shape].spec.labels); });
  if (const auto owned = owned_.find(&workload); owned != owned_.end()) {
    shapes.insert(shapes.end(), owned->second.begin(), owned->second.end());
  }
  std::sort(shapes.begin(), shapes.end());
  return shapes;
}

}  // namespace stowage::manifests
