#include "core/outcome/supply.h"

#include <numeric>

#include "core/problem/matching.h"

namespace stowage::outcome {
namespace {

bool BearsOnPlace(std::string_view key) { return key == kRegionLabel || key == kZoneLabel; }

std::set<std::string> KeysThatShapeNodes(const core::Cluster& cluster) {
  std::set<std::string> keys = {kOsLabel};
  const auto read = [&](const Requirements& requirements) {
    for (const Requirement& each : requirements) keys.insert(each.key);
  };
  for (const DaemonSet& daemon : cluster.problem().daemon_sets) {
    core::ForEachSelectedLabel(daemon.spec, [&](const std::string& key, const auto& /*values*/) { keys.insert(key); });
  }
  for (const NodeOverlay* overlay : cluster.overlays()) {
    if (!overlay->capacity.empty()) read(overlay->requirements);
  }
  for (const NodePool& pool : cluster.pools()) {
    for (const ResourceRule& rule : pool.resources) read(rule.requirements);
  }
  for (const NodeClass& node_class : cluster.problem().node_classes) keys.insert(node_class.local_disk_label);
  for (const NodePool& pool : cluster.pools()) {
    for (const ImpliedLabel& each : pool.implied_labels) {
      if (keys.contains(each.key)) keys.insert(each.source);
    }
  }
  return keys;
}

}  // namespace

NodeKinds::NodeKinds(const core::Cluster& cluster) {
  const CatalogIndex& index = CatalogIndex::Of(cluster.catalog());
  const Inventory& inventory = cluster.catalog().inventory();
  std::vector<const CatalogIndex::Column*> columns;
  for (const std::string& key : KeysThatShapeNodes(cluster)) {
    if (const CatalogIndex::Column* column = index.Find(key)) columns.push_back(column);
  }
  const auto alike = [&](int a, int b) {
    const Offering& one = inventory.offerings[a];
    const Offering& other = inventory.offerings[b];
    return std::all_of(columns.begin(), columns.end(), [&](auto* c) { return c->value_of[a] == c->value_of[b]; }) &&
           one.node_class == other.node_class && one.capacity == other.capacity && one.allocatable == other.allocatable;
  };
  std::vector<std::vector<int>> kinds_of_type(inventory.instance_types.size());
  of_offering.resize(inventory.offerings.size());
  for (int offering = 0; offering < static_cast<int>(of_offering.size()); ++offering) {
    std::vector<int>& known = kinds_of_type[index.TypeOf(offering)];
    auto kind = std::find_if(known.begin(), known.end(), [&](int each) { return alike(example[each], offering); });
    if (kind == known.end()) {
      kind = known.insert(kind, static_cast<int>(example.size()));
      example.push_back(offering);
    }
    of_offering[offering] = *kind;
  }
}

Supply::Supply(Outcome& outcome, const NodeKinds& kinds, Launcher& launcher, SharedUsage usage)
    : outcome_(&outcome),
      kinds_(&kinds),
      launcher_(&launcher),
      usage_(std::move(usage)),
      own_labels_(core::WithSharedLabels(launcher.pool(), launcher.own_labels())),
      offerings_(
          cluster().Launchable(pool(), own_labels_, {.out_of_stock = true, .sold_out = true, .impaired = true})) {
  core::NameHost(core::kUnnamedHost, own_labels_);
}

const std::vector<Exclusion>& Supply::exclusions() {
  if (exclusions_) return *exclusions_;
  std::vector<std::string> keys = {kRegionLabel};
  for (const Requirement& each : pool().requirements) {
    const bool known = BearsOnPlace(each.key) || std::find(keys.begin(), keys.end(), each.key) != keys.end();
    if (!known && !cluster().IsOwnLabel(each.key)) keys.push_back(each.key);
  }
  std::vector<Exclusion> found;
  for (const std::string& key : keys) {
    NodePool wider = pool();
    std::erase_if(wider.requirements, [&](const Requirement& each) {
      return key == kRegionLabel ? BearsOnPlace(each.key) : each.key == key;
    });
    const std::vector<int> listed = cluster().Launchable(wider, own_labels_, {.any_region = key == kRegionLabel});
    Exclusion exclusion{.key = key};
    std::set_difference(listed.begin(), listed.end(), offerings_.begin(), offerings_.end(),
                        std::back_inserter(exclusion.offerings));
    if (!exclusion.offerings.empty()) found.push_back(std::move(exclusion));
  }
  return exclusions_.emplace(std::move(found));
}

std::set<std::string, std::less<>> Supply::ValuesOf(std::string_view key, const std::vector<int>& offerings) const {
  const CatalogIndex::Label label = LabelFor(key);
  std::vector<char> seen(label.ids());
  for (const int offering : offerings) seen[label.IdOf(offering)] = 1;
  std::set<std::string, std::less<>> values;
  for (int id = 0; id < static_cast<int>(seen.size()); ++id) {
    if (seen[id] != 0 && label.Value(id) != nullptr) values.insert(*label.Value(id));
  }
  return values;
}

const EmptyNode& Supply::NodeOf(int kind) {
  nodes_.resize(kinds_->example.size());
  if (nodes_[kind]) return *nodes_[kind];
  const int offering = kinds_->example[kind];
  const Look& look = launcher_->LookOf(offering);
  return nodes_[kind].emplace(EmptyNode{launcher_->ResourcesOf(offering), look.daemons, look.daemon_demand});
}

std::vector<int64_t>& Supply::SpareColumn(const std::string& resource) {
  return spare_.try_emplace(resource, kinds_->example.size(), -1).first->second;
}

void Supply::CountUse() {
  const Usage& usage = *usage_ ? **usage_ : usage_->emplace(*outcome_);
  pool_use_ = usage.Of(pool());
  for (const Quota* quota : cluster().quotas()) {
    Quantity& left = quota_left_.emplace_back(quota->amount);
    std::vector<bool>& draws = drawing_.emplace_back(kinds_->of_offering.size());
    if (quota->discount) continue;
    const QuotaUse use = usage.Of(*quota);
    left -= use.bought + use.running;
    std::vector<int> drawing(draws.size());
    std::iota(drawing.begin(), drawing.end(), 0);
    for (const Requirement& each : quota->requirements) LabelFor(each.key).Keep(each, drawing);
    for (const int offering : drawing) draws[offering] = true;
  }
  for (const NodeSpread& spread : pool().spreads) spread_tallies_.push_back(TallyAfter(*outcome_, pool(), spread));
}

// Nodes elsewhere would make room for more here, so this only tells whether the next launch is allowed.
Cap Supply::NodeSpreadCap(int spread, int offering) {
  const NodeSpread& rule = pool().spreads[spread];
  const NodeSpreadTally& tally = spread_tallies_[spread];
  const std::string* domain = LabelFor(rule.topology_key)(offering);
  const int64_t more = tally.AmountOf(NodeOf(kinds_->of_offering[offering]).resources.capacity, 1);
  const bool open = !rule.required ||
                    (domain != nullptr && tally.HasShare(*domain) && tally.SkewOf(*domain, more).size <= rule.max_skew);
  return {Cap::kNodeSpread, spread, open ? core::kNoLimit : 0};
}

Cap Supply::TightestCap(int offering) {
  if (caps_.empty()) CountUse();
  if (const auto known = caps_.find(offering); known != caps_.end()) return known->second;
  Cap tightest{.left = core::kNoLimit};
  const auto consider = [&](const Cap& cap) {
    if (cap.draw > 0 && cap.launches() < tightest.launches()) tightest = cap;
  };
  const Offering& listed = cluster().offering(offering);
  const EmptyNode& node = NodeOf(kinds_->of_offering[offering]);
  if (listed.available) {
    const std::map<int, int64_t>& bought = (*usage_)->bought();
    consider({Cap::kStock, offering, *listed.available - (bought.contains(offering) ? bought.at(offering) : 0)});
  }
  if (cluster().SoldOut(offering)) consider({Cap::kSoldOut, offering, 0});
  if (cluster().Impaired(listed)) consider({Cap::kImpaired, offering, 0});
  if (pool().replicas) consider({Cap::kStaticPool, 0, *pool().replicas - pool_use_.staying});
  int limit = 0;
  for (const auto& [name, amount] : pool().limits) {
    const Quantity draw = name == kNodes ? Quantity::Units(1) : node.resources.capacity.Get(name);
    const Quantity left = amount - pool_use_.capacity.Get(name);
    // A pool that is past a limit launches nothing, not even a node without the resource.
    consider({Cap::kLimit, limit++, left.millis(), left < Quantity() ? 1 : draw.millis()});
  }
  for (int at = 0; at < std::ssize(drawing_); ++at) {
    if (!drawing_[at][offering]) continue;
    const Quota& quota = *cluster().quotas()[at];
    const Quantity draw = core::QuotaDraw(quota, node.resources.capacity) +
                          quota.per_pod * (static_cast<int64_t>(node.daemons.size()) + 1);
    consider({Cap::kQuota, at, quota_left_[at].millis(), draw.millis()});
  }
  for (int spread = 0; spread < static_cast<int>(pool().spreads.size()); ++spread) {
    consider(NodeSpreadCap(spread, offering));
  }
  return caps_[offering] = tightest;
}

}  // namespace stowage::outcome
