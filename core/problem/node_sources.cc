#include "core/problem/node_sources.h"

#include "core/problem/node_labels.h"
#include "core/problem/node_shape.h"

namespace stowage::core {
namespace {

std::vector<NodeSource> SourcesOf(const Cluster& cluster) {
  std::vector<NodeSource> sources;
  for (int pool = 0; pool < std::ssize(cluster.pools()); ++pool) {
    for (Labels& own : cluster.OwnLabelChoices(cluster.pools()[pool])) sources.push_back({pool, std::move(own)});
  }
  return sources;
}

std::vector<const std::vector<Taint>*> TaintsOf(const Cluster& cluster, const std::vector<NodeSource>& sources) {
  std::vector<const std::vector<Taint>*> taints;
  taints.reserve(sources.size());
  for (const NodeSource& source : sources) taints.push_back(&cluster.pools()[source.pool].taints);
  return taints;
}

}  // namespace

NodeSources::NodeSources(const Cluster& cluster)
    : cluster_(cluster),
      sources_(SourcesOf(cluster)),
      shared_labels_(sources_.size()),
      index_(TaintsOf(cluster, sources_), std::bind_front(&NodeSources::ListValues, this)) {}

void NodeSources::ListValues(int source, const std::string& key, AdmissionIndex::Values& values) {
  const NodePool& pool = cluster_.pools()[sources_[source].pool];
  Labels& shared = shared_labels_[source];
  if (shared.empty()) {
    shared = sources_[source].own_labels;
    AddImpliedLabels(pool, shared);
    shared[kHostnameLabel] = shared[kNodeNameField] = kUnnamedHost;
  }
  const CatalogIndex::Label label = LabelOfNewNodes(CatalogIndex::Of(cluster_.catalog()), pool, shared, key);
  if (label.column == nullptr) return values.push_back(label.fallback);
  std::vector<char> seen(label.ids());
  constexpr Reach kWidest = {.out_of_stock = true, .sold_out = true, .impaired = true};
  for (const int offering : cluster_.Launchable(pool, sources_[source].own_labels, kWidest)) {
    if (std::exchange(seen[label.IdOf(offering)], 1) == 0) values.push_back(label(offering));
  }
}

}  // namespace stowage::core
