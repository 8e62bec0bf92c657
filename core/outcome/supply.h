// What one pool could launch beside a plan, and what stands in the way. Everything is worked out on first use.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/outcome/node_spread.h"
#include "core/outcome/usage.h"

namespace stowage::outcome {

// Numbers the catalog's offerings so that those of one kind make the same node, as far as resources and daemons go.
struct NodeKinds {
  explicit NodeKinds(const core::Cluster& cluster);

  std::vector<int> of_offering;
  std::vector<int> example;  // an offering, by kind
};

// A new node with only its daemon pods.
struct EmptyNode {
  const core::NodeResources& resources;
  const std::vector<int>& daemons;  // indexes into Problem::daemon_sets
  const Resources& used;
};

// Something that caps launches. The later a kind is listed, the more easily a user lifts it.
struct Cap {
  enum Kind { kStock, kSoldOut, kImpaired, kStaticPool, kNodeSpread, kQuota, kLimit };
  Kind kind = kStock;
  int item = 0;      // which offering, spread, quota or limit
  int64_t left = 0;  // of the cap
  int64_t draw = 1;  // by one node

  int64_t launches() const { return left == core::kNoLimit ? core::kNoLimit : std::max<int64_t>(left, 0) / draw; }
};

// Offerings that only one of the pool's requirements keeps out. The key is kRegionLabel for all that bear on place.
struct Exclusion {
  std::string key;
  std::vector<int> offerings;
};

class Supply {
 public:
  // Filled by the first of an outcome's supplies to need it.
  using SharedUsage = std::shared_ptr<std::optional<Usage>>;

  // The references outlive this.
  Supply(Outcome& outcome, const NodeKinds& kinds, Launcher& launcher, SharedUsage usage);

  const core::Cluster& cluster() const { return outcome_->cluster; }
  Launcher& launcher() const { return *launcher_; }
  const NodePool& pool() const { return launcher_->pool(); }
  // With a host name that no selector can hold.
  const Labels& own_labels() const { return own_labels_; }
  // With those that are out of stock or in an impaired zone.
  const std::vector<int>& offerings() const { return offerings_; }
  const std::vector<Exclusion>& exclusions();

  CatalogIndex::Label LabelFor(std::string_view key) const {
    return core::LabelOfNewNodes(CatalogIndex::Of(cluster().catalog()), pool(), own_labels_, key);
  }
  std::set<std::string, std::less<>> ValuesOf(std::string_view key, const std::vector<int>& offerings) const;

  const NodeKinds& kinds() const { return *kinds_; }
  const EmptyNode& NodeOf(int kind);
  // What the kind's empty node has to spare. `column` is from SpareColumn(resource).
  std::vector<int64_t>& SpareColumn(const std::string& resource);
  int64_t Spare(std::vector<int64_t>& column, const std::string& resource, int kind) {
    if (column[kind] < 0) column[kind] = NodeOf(kind).resources.Spare(resource, NodeOf(kind).used);
    return column[kind];
  }

  // The cap that allows the fewest launches of the offering beside the plan.
  Cap TightestCap(int offering);
  // These two are known once a cap has been asked for. The second goes by the pool's spreads.
  const PoolUse& pool_use() const { return pool_use_; }
  const NodeSpreadTally& spread_tally(int spread) const { return spread_tallies_[spread]; }

 private:
  void CountUse();
  Cap NodeSpreadCap(int spread, int offering);

  Outcome* outcome_;
  const NodeKinds* kinds_;
  Launcher* launcher_;
  SharedUsage usage_;
  Labels own_labels_;
  std::vector<int> offerings_;
  std::optional<std::vector<Exclusion>> exclusions_;
  std::vector<std::optional<EmptyNode>> nodes_;
  std::map<std::string, std::vector<int64_t>> spare_;

  // Filled by CountUse.
  absl::flat_hash_map<int, Cap> caps_;  // by offering
  PoolUse pool_use_;
  std::vector<Quantity> quota_left_;
  std::vector<std::vector<bool>> drawing_;  // by quota and offering
  std::vector<NodeSpreadTally> spread_tallies_;
};

}  // namespace stowage::outcome
