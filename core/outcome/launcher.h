// What one pool launches with one choice of own labels. All is worked out on first use and kept, since a plan touches
// few of a catalog's offerings, and touches those often.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/problem/catalog_index.h"
#include "core/problem/node_labels.h"
#include "core/problem/node_shape.h"

namespace stowage::outcome {

// All that rules can see of a new node's labels, shared by the offerings that they cannot tell apart.
struct Look {
  Labels labels;
  std::vector<int> daemons;  // indexes into Problem::daemon_sets
  Resources daemon_demand;
};

// Offerings with one look.
struct Batch {
  const Look* look = nullptr;
  std::vector<int> offerings;
  std::optional<core::NodeResources> most;  // of each resource, over the offerings; known once all were tried
};

// The offerings that count for spreads and have one value of a label.
struct LaunchDomain {
  std::vector<int> offerings;
  std::vector<Batch> batches;  // filled by Launcher::BatchesOf
};

using LabelColumns = std::vector<std::pair<const std::string*, const CatalogIndex::Column*>>;

// Offerings go by their index in the catalog. References that it returns last as long as it does.
class Launcher {
 public:
  using ResourcesByOffering = absl::flat_hash_map<int, std::unique_ptr<core::NodeResources>>;

  // `columns` are the catalog's labels that rules read. `resources` are shared with the pool's other launchers that
  // make the same nodes. Both outlive this.
  Launcher(const core::Cluster& cluster, const LabelColumns& columns, const NodePool& pool, Labels own_labels,
           ResourcesByOffering& resources);

  const NodePool& pool() const { return pool_; }
  const Labels& own_labels() const { return own_labels_; }

  bool CanLaunch(int offering);
  // With every label, and a host name that no selector can hold: the cloud, not the plan, names a machine.
  const core::NodeShape& ShapeOf(int offering);
  const Look& LookOf(int offering);
  const core::NodeResources& ResourcesOf(int offering);
  Money PriceOf(int offering) { return core::PriceOf(cluster_, cluster_.offering(offering), LookOf(offering).labels); }
  CatalogIndex::Label LabelFor(std::string_view key) const {
    return core::LabelOfNewNodes(CatalogIndex::Of(cluster_.catalog()), pool_, shared_labels_, key);
  }

  // By value of the label.
  std::map<std::string_view, LaunchDomain>& DomainsOf(std::string_view key);
  std::vector<Batch>& BatchesOf(LaunchDomain& domain);
  // Whether some node of the batch holds `demand` beside its daemon pods.
  bool Holds(Batch& batch, const Resources& demand);

 private:
  const core::Cluster& cluster_;
  const LabelColumns& columns_;
  const NodePool& pool_;
  Labels own_labels_;
  Labels shared_labels_;  // those, and the implied ones
  std::optional<std::vector<int>> launchable_;
  std::optional<std::vector<int>> counted_by_spreads_;
  std::map<int, core::NodeShape> shapes_;
  std::map<std::vector<int32_t>, Look> looks_;
  absl::flat_hash_map<int, const Look*> look_of_;
  ResourcesByOffering& resources_;
  std::map<std::string, std::map<std::string_view, LaunchDomain>, std::less<>> domains_;
};

class Launchers {
 public:
  // The labels that the pods of `removed_nodes` read tell nodes apart, as those of pending pods do.
  Launchers(const core::Cluster& cluster, const std::vector<std::string>& removed_nodes);

  Launcher& For(const NodePool& pool, const Labels& own_labels);
  // One for each of Cluster::OwnLabelChoices.
  const std::vector<Launcher*>& AllOf(const NodePool& pool);
  const std::vector<Launcher*>& All();

 private:
  const core::Cluster& readers() const { return readers_ ? *readers_ : cluster_; }

  const core::Cluster& cluster_;
  std::optional<core::Cluster> readers_;  // if any nodes are removed
  LabelColumns columns_;
  std::map<std::pair<const NodePool*, Labels>, Launcher::ResourcesByOffering> resources_;
  std::map<Labels, Launcher> launchers_;  // own labels hold the pool's name
  std::map<const NodePool*, std::vector<Launcher*>> by_pool_;
  std::vector<Launcher*> all_;
};

}  // namespace stowage::outcome
