#include "core/solver/compile/offer_sheet.h"

#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "core/problem/catalog_cache.h"
#include "core/problem/catalog_index.h"
#include "core/problem/matching.h"
#include "core/problem/node_labels.h"

namespace stowage::core::solver {
namespace {

// All that a sheet depends on. Limits, replicas and quotas have their amounts taken out, as those change at each call.
struct SheetQuery {
  Labels own_labels;                  // those that shape a node
  std::vector<int> offerings;         // that count for spreads
  std::vector<int> launchable;        // those of them that can be launched now
  std::vector<Dimension> dimensions;  // with no units
  std::set<std::string, std::less<>> keys_read;
  NodePool pool;  // with only what shapes its nodes
  std::vector<DaemonSet> daemon_sets;
  std::vector<bool> tolerating;  // by daemon set, the pool's taints
  std::vector<NodeClass> node_classes;
  std::vector<NodeOverlay> overlays;
  std::vector<Quota> quotas;
  Policy policy;

  bool operator==(const SheetQuery&) const = default;
  OfferSheet Answer(const std::shared_ptr<const Catalog>& catalog) const;
  size_t Bytes(const OfferSheet& sheet) const;
};

class SheetWriter {
 public:
  SheetWriter(const SheetQuery& query, const Cluster& cluster)
      : query_(query), cluster_(cluster), index_(CatalogIndex::Of(cluster.catalog())), limits_(LimitsOf(query.pool)) {
    std::set<std::string, std::less<>> keys = query.keys_read;
    keys.insert({kRegionLabel, kCapacityTypeLabel});
    for (const std::string& key : keys) {
      if (const CatalogIndex::Column* column = index_.Find(key)) columns_.emplace_back(key, column);
    }
  }

  OfferSheet Write() && {
    for (const int offering : query_.offerings)
      AddOffering(LabelSetOf(offering, std::ranges::binary_search(query_.launchable, offering)), offering);
    sheet_.most_drawn.resize(NextQuota());
    for (const OfferSheet::Body& body : sheet_.bodies) {
      for (const NodeDraw& draw : body.draws)
        sheet_.most_drawn[draw.quota] = std::max(sheet_.most_drawn[draw.quota], draw.amount);
    }
    sheet_.by_price.resize(sheet_.offers.size());
    std::iota(sheet_.by_price.begin(), sheet_.by_price.end(), 0);
    std::ranges::stable_sort(sheet_.by_price, {}, [&](int offer) { return sheet_.offers[offer].price; });
    return std::move(sheet_);
  }

 private:
  // What is known of a label set while the sheet is written.
  struct Tally {
    Resources daemon_requests;
    std::vector<int> quotas;  // that match it
    bool has_offers = false;
  };

  int NextQuota() const { return static_cast<int>(cluster_.quotas().size() + limits_.size() + sheet_.stocked.size()); }

  int LabelSetOf(int offering, bool launchable) {
    key_.assign(1, launchable ? 1 : 0);
    for (const auto& [name, column] : columns_) key_.push_back(column->value_of[offering]);
    const auto [at, added] = label_set_ids_.try_emplace(key_, static_cast<int>(sheet_.label_sets.size()));
    if (added) AddLabelSet(offering, launchable);
    return at->second;
  }

  void AddLabelSet(int offering, bool launchable) {
    LabelSet label_set{.labels = query_.own_labels, .takes_pods = launchable};
    for (const auto& [name, column] : columns_) {
      if (const std::string* value = column->At(offering)) label_set.labels[name] = *value;
    }
    AddImpliedLabels(query_.pool, label_set.labels);
    label_set.labels[kHostnameLabel] = label_set.labels[kNodeNameField] = kUnnamedHost;
    label_set.daemons = DaemonsAwaited(cluster_.problem(), label_set.labels, {});
    std::erase_if(label_set.daemons, [&](int daemon) { return !query_.tolerating[daemon]; });
    Tally& tally = tallies_.emplace_back();
    for (const int daemon : label_set.daemons)
      tally.daemon_requests += DemandWithVolumes(query_.daemon_sets[daemon].spec);
    for (int q = 0; q < std::ssize(cluster_.quotas()); ++q) {
      if (Matches(cluster_.quotas()[q]->requirements, label_set.labels)) tally.quotas.push_back(q);
    }
    sheet_.label_sets.push_back(std::move(label_set));
  }

  // A type's offerings stand side by side in most catalogs, and most pools shape them all alike.
  void ShapeNode(int label_set, int index) {
    const NodePool& pool = query_.pool;
    const Offering& offering = cluster_.offering(index);
    const auto may_shape = [&](const auto& label) {
      return label.first == kOsLabel || query_.keys_read.contains(label.first);
    };
    const bool plain = offering.capacity.empty() && offering.allocatable.empty() &&
                       std::ranges::none_of(offering.labels, may_shape) && offering.node_class.empty() &&
                       rules_read_only_types_ && cluster_.overlays().empty();
    const bool same_node = plain && last_type_ == index_.TypeOf(index);
    if (!same_node) resources_ = ResourcesOf(cluster_, pool, offering, sheet_.label_sets[label_set].labels);
    if (!same_node || sheet_.label_sets[label_set].daemons != sheet_.label_sets[last_label_set_].daemons) {
      holds_daemons_ = resources_.Shortfalls(tallies_[label_set].daemon_requests).empty();
      spare_ = SpareOf(query_.dimensions, resources_, tallies_[label_set].daemon_requests);
    }
    last_type_ = plain ? index_.TypeOf(index) : -1;
    last_label_set_ = label_set;
  }

  // What a node draws on a quota for a resource that its pods decide: itself if it is sized to them.
  void AddLoadDraws(const std::string& resource, int label_set, NodeDraw& draw) {
    if (!Contains(resources_.sized_to_requests, resource)) return;
    draw.amount += tallies_[label_set].daemon_requests.Get(resource).millis();
    for (int d = 0; d < std::ssize(query_.dimensions) && !tallies_[label_set].has_offers; ++d) {
      if (query_.dimensions[d].name == resource) sheet_.label_sets[label_set].load_draws.push_back({draw.quota, d, 1});
    }
  }

  NodeDraws DrawsOf(int label_set, int index) {
    NodeDraws draws;
    int limit_quota = static_cast<int>(cluster_.quotas().size());
    for (const auto& [resource, amount] : limits_) {
      draws.push_back({limit_quota++, QuotaDraw({.resource = resource}, resources_.capacity).millis()});
      AddLoadDraws(resource, label_set, draws.back());
    }
    if (cluster_.offering(index).available) {
      draws.push_back({NextQuota(), 1000});
      sheet_.stocked.push_back(index);
    }
    for (const int q : tallies_[label_set].quotas) {
      const Quota& quota = *cluster_.quotas()[q];
      if (quota.discount) continue;
      const Quantity daemons = quota.per_pod * std::ssize(sheet_.label_sets[label_set].daemons);
      draws.push_back({q, (QuotaDraw(quota, resources_.capacity) + daemons).millis()});
      AddLoadDraws(quota.resource, label_set, draws.back());
      if (quota.per_pod > Quantity() && !tallies_[label_set].has_offers)
        sheet_.label_sets[label_set].load_draws.push_back({q, kPodsDim, quota.per_pod.millis()});
    }
    return draws;
  }

  int BodyWith(NodeDraws draws) {
    OfferSheet::Body body{spare_, resources_.capacity.Get(kCpu).units(), std::move(draws)};
    if (sheet_.bodies.empty() || body != sheet_.bodies.back()) sheet_.bodies.push_back(std::move(body));
    return static_cast<int>(sheet_.bodies.size()) - 1;
  }

  void AddOffering(int label_set, int index) {
    ShapeNode(label_set, index);
    if (!holds_daemons_) return;
    const Offering& offering = cluster_.offering(index);
    const Money price = PriceOf(cluster_, offering, sheet_.label_sets[label_set].labels);
    const int64_t list_price = std::max(price, offering.price_per_hour).nanos();
    const NodeDraws draws = DrawsOf(label_set, index);
    sheet_.offers.push_back({index, -1, label_set, BodyWith(draws), price.nanos(), list_price});
    tallies_[label_set].has_offers = true;
    for (const int q : tallies_[label_set].quotas) {
      const Quota& quota = *cluster_.quotas()[q];
      if (!quota.discount) continue;
      NodeDraws committed = draws;
      committed.push_back({q, QuotaDraw(quota, resources_.capacity).millis()});
      sheet_.offers.push_back(
          {index, q, label_set, BodyWith(std::move(committed)), quota.discount->Apply(price).nanos(), list_price});
    }
  }

  const SheetQuery& query_;
  const Cluster& cluster_;
  const CatalogIndex& index_;
  const std::vector<Resources::Entry> limits_;
  const bool rules_read_only_types_ = std::ranges::all_of(query_.pool.resources, [](const ResourceRule& rule) {
    return std::ranges::count(rule.requirements, kInstanceTypeLabel, &Requirement::key) ==
           std::ssize(rule.requirements);
  });
  OfferSheet sheet_;
  std::vector<std::pair<std::string, const CatalogIndex::Column*>> columns_;
  absl::flat_hash_map<std::vector<int>, int> label_set_ids_;
  std::vector<int> key_;
  std::vector<Tally> tallies_;  // by label set
  // Of the last offering.
  NodeResources resources_;
  Spare spare_;
  bool holds_daemons_ = false;
  int last_type_ = -1;
  int last_label_set_ = 0;
};

OfferSheet SheetQuery::Answer(const std::shared_ptr<const Catalog>& catalog) const {
  const Problem problem{.catalog = catalog,
                        .pools = {pool},
                        .daemon_sets = daemon_sets,
                        .node_classes = node_classes,
                        .overlays = overlays,
                        .quotas = quotas,
                        .policy = policy};
  const Cluster cluster(problem);
  return SheetWriter(*this, cluster).Write();
}

size_t SheetQuery::Bytes(const OfferSheet& sheet) const {
  constexpr size_t kPerLabel = 160;
  constexpr size_t kPerObject = 2048;
  size_t labels = own_labels.size() + pool.implied_labels.size() + pool.readings.size();
  for (const LabelSet& label_set : sheet.label_sets) labels += label_set.labels.size();
  const size_t objects = 1 + daemon_sets.size() + node_classes.size() + overlays.size() + quotas.size();
  return labels * kPerLabel + objects * kPerObject + BytesOf(offerings) + BytesOf(launchable) +
         BytesOf(sheet.label_sets) + BytesOf(sheet.bodies) + BytesOf(sheet.offers) + BytesOf(sheet.by_price) +
         BytesOf(sheet.stocked) + BytesOf(sheet.most_drawn);
}

// Without what only names the pool or picks its offerings and pods, in which like pools differ.
NodePool ShapingPart(NodePool pool) {
  pool.name.clear();
  pool.requirements.clear();
  pool.labels.clear();
  pool.taints.clear();
  pool.startup_taints.clear();
  pool.weight = 0;
  pool.disruption = {};
  pool.limits = pool.limits * 0;
  if (pool.replicas) pool.replicas = 0;
  return pool;
}

}  // namespace

std::vector<Resources::Entry> LimitsOf(const NodePool& pool) {
  std::vector<Resources::Entry> limits;
  if (pool.replicas) limits.emplace_back(kNodes, Quantity::Units(*pool.replicas));
  limits.insert(limits.end(), pool.limits.begin(), pool.limits.end());
  return limits;
}

std::shared_ptr<const OfferSheet> OfferSheetFor(const Draft& draft, const NodePool& pool, const Labels& own_labels,
                                                bool within_limits) {
  const Cluster& cluster = draft.cluster;
  const Problem& problem = draft.problem;
  SheetQuery query{.own_labels = own_labels,
                   .offerings = cluster.Launchable(pool, own_labels, cluster.SpreadReach()),
                   .keys_read = cluster.keys_read(),
                   .pool = ShapingPart(pool),
                   .daemon_sets = problem.daemon_sets,
                   .overlays = problem.overlays,
                   .quotas = problem.quotas,
                   .policy = problem.policy};
  std::erase_if(query.own_labels, [&](const auto& label) { return !cluster.ShapesNodes(label.first); });
  const bool more_count = !problem.sold_out.empty() || !problem.settings.impaired_zones.empty();
  if (within_limits) query.launchable = more_count ? cluster.Launchable(pool, own_labels) : query.offerings;
  for (const Dimension& each : draft.dimensions) query.dimensions.push_back({each.name, each.sized_pages});
  for (const DaemonSet& daemon : problem.daemon_sets)
    query.tolerating.push_back(ToleratesAll(daemon.spec, pool.taints));
  for (const NodeClass& each : problem.node_classes) {
    if (each.name == pool.node_class) query.node_classes.push_back(each);
  }
  for (Quota& quota : query.quotas) quota.amount = Quantity();
  return CatalogCache::Of(*problem.catalog).Get(std::move(query), problem.catalog);
}

}  // namespace stowage::core::solver
