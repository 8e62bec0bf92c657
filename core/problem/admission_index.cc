#include "core/problem/admission_index.h"

#include "core/problem/matching.h"

namespace stowage::core {

AdmissionIndex::AdmissionIndex(const std::vector<const std::vector<Taint>*>& taints, ListValues list_values)
    : size_(taints.size()), list_values_(std::move(list_values)) {
  absl::flat_hash_map<std::string, int> ids;
  for (size_t node = 0; node < size_; ++node) {
    const auto [id, added] = Intern(ids, (signature_.Restart() << *taints[node]).text());
    if (added) by_taints_.emplace_back(taints[node], Nodes(size_));
    by_taints_[id].second.set(node);
  }
}

const AdmissionIndex::Column& AdmissionIndex::ColumnOf(const std::string& key) {
  const auto [at, added] = columns_.try_emplace(key);
  Column& column = at->second;
  if (!added) return column;
  column.lacking.resize(size_);
  Values values;
  for (size_t node = 0; node < size_; ++node) {
    values.clear();
    list_values_(static_cast<int>(node), key, values);
    for (const std::string* value : values)
      (value == nullptr ? column.lacking : column.by_value.try_emplace(*value, size_).first->second).set(node);
  }
  return column;
}

const AdmissionIndex::Nodes& AdmissionIndex::Meeting(const Requirement& requirement) {
  const auto [at, added] = meeting_.try_emplace((signature_.Restart() << requirement).text(), size_);
  Nodes& nodes = at->second;
  if (!added) return nodes;
  const Column& column = ColumnOf(requirement.key);
  if (requirement.op == Operator::kIn) {
    for (const std::string& value : requirement.values) {
      if (const auto found = column.by_value.find(value); found != column.by_value.end()) nodes |= found->second;
    }
    return nodes;
  }
  if (requirement.Allows(nullptr)) nodes = column.lacking;
  for (const auto& [value, having] : column.by_value) {
    if (requirement.Allows(&value)) nodes |= having;
  }
  return nodes;
}

const AdmissionIndex::Nodes& AdmissionIndex::ToleratedBy(const PodSpec& spec) {
  const auto [at, added] = tolerated_.try_emplace((signature_.Restart() << spec.tolerations).text(), size_);
  if (!added) return at->second;
  for (const auto& [taints, having] : by_taints_) {
    if (ToleratesAll(spec, *taints)) at->second |= having;
  }
  return at->second;
}

void AdmissionIndex::Narrow(const NodeAffinity& affinity, Nodes& nodes) {
  if (affinity.empty()) return;
  Nodes in_any(size_);
  for (const Requirements& term : affinity) {
    if (term.empty()) continue;
    Nodes in_all = nodes;
    for (const Requirement& each : term) in_all &= Meeting(each);
    in_any |= in_all;
  }
  nodes = std::move(in_any);
}

std::vector<int> AdmissionIndex::Admitting(const PodSpec& spec) {
  Nodes nodes = ToleratedBy(spec);
  for (const auto& [key, value] : spec.node_selector) nodes &= Meeting({key, Operator::kIn, {value}});
  Narrow(spec.node_affinity, nodes);
  for (const Volume& volume : spec.volumes) Narrow(volume.node_affinity, nodes);
  std::vector<int> admitting;
  admitting.reserve(nodes.count());
  for (size_t node = nodes.find_first(); node != Nodes::npos; node = nodes.find_next(node))
    admitting.push_back(static_cast<int>(node));
  return admitting;
}

}  // namespace stowage::core
