#include "core/problem/cluster.h"

#include "core/problem/catalog_index.h"
#include "core/problem/catalog_query.h"
#include "core/problem/default_pool.h"
#include "core/problem/matching.h"
#include "core/problem/node_labels.h"

namespace stowage::core {
namespace {

std::string HomeRegion(const Problem& problem) {
  if (!problem.home_region.empty()) return problem.home_region;
  for (const Node& node : problem.nodes) {
    const std::string* region = FindLabel(node.labels, kRegionLabel);
    if (region != nullptr && !region->empty()) return *region;
  }
  const std::vector<Offering>& offerings = problem.catalog->inventory().offerings;
  return offerings.empty() ? "" : offerings.front().region;
}

// A catalog that says nothing of a label is taken to meet it, so that a bare one needs no pool.
NodePool DefaultPoolFor(const CatalogIndex& index) {
  NodePool pool = DefaultPool();
  std::erase_if(pool.requirements, [&](const Requirement& each) { return index.Find(each.key) == nullptr; });
  return pool;
}

// Kubernetes sets these itself. Any other key of its domains is free for a pool, as it is in Karpenter.
constexpr std::string_view kKubernetesLabels[] = {kHostnameLabel,
                                                  kZoneLabel,
                                                  kRegionLabel,
                                                  kInstanceTypeLabel,
                                                  kArchLabel,
                                                  kOsLabel,
                                                  "node.kubernetes.io/windows-build"};

// Karpenter and the clouds' add-ons set the labels under their own names; a pool may not invent them.
bool IsReservedLabel(std::string_view key) {
  const size_t slash = key.find('/');
  if (slash == std::string_view::npos) return key == kNodeNameField;
  const std::string domain = "." + std::string(key.substr(0, slash)) + ".";
  const auto has = [&](const char* part) { return domain.find(part) != std::string::npos; };
  if (has(".node-restriction.") || has(".node-role.") || has(".kops.")) return false;
  if (domain.ends_with(".kubernetes.io.") || domain.ends_with(".k8s.io."))
    return std::ranges::count(kKubernetesLabels, key) > 0;
  return has(".kubernetes.") || has(".k8s.") || has(".karpenter.") || has(".stowage.");
}

}  // namespace

bool MayLeaveHome(const NodePool& pool) {
  return pool.labels.contains(kRegionLabel) || pool.labels.contains(kZoneLabel) ||
         std::any_of(pool.requirements.begin(), pool.requirements.end(), [](const Requirement& each) {
           if (each.key == kRegionLabel) return each.op == Operator::kIn || each.op == Operator::kExists;
           return each.key == kZoneLabel && each.op == Operator::kIn;
         });
}

bool HasMinValues(const NodePool& pool) {
  return std::any_of(pool.requirements.begin(), pool.requirements.end(),
                     [](const Requirement& each) { return each.min_values > 1; });
}

Cluster::Cluster(const Problem& problem, const std::vector<std::string>& emptied)
    : problem_(&problem), home_region_(HomeRegion(problem)), workloads_(WorkloadsOf(problem)) {
  const CatalogIndex& index = CatalogIndex::Of(catalog());
  if (problem.pools.empty()) default_pools_.push_back(DefaultPoolFor(index));
  for (const Quota& quota : catalog().inventory().quotas) quotas_.push_back(&quota);
  for (const Quota& quota : problem.quotas) quotas_.push_back(&quota);
  for (const NodeOverlay& overlay : problem.overlays) overlays_.push_back(&overlay);
  std::stable_sort(overlays_.begin(), overlays_.end(), [](auto* a, auto* b) { return a->weight < b->weight; });
  sold_out_.resize(catalog().inventory().offerings.size());
  for (const std::string& id : problem.sold_out) {
    if (const int offering = index.FindOffering(id); offering >= 0) sold_out_[offering] = true;
  }

  for (int at = 0; at < std::ssize(pools()); ++at) pool_by_name_.try_emplace(pools()[at].name, at);

  ListShapingKeys();
  keys_read_ = shaping_keys_;
  const std::set<std::string_view> gone(emptied.begin(), emptied.end());
  for (size_t at = 0; at < workloads_.size(); ++at) {
    const auto evicted = [&](const Pod& pod) {
      return workloads_[at].role != PodRole::kDaemon && gone.contains(pod.node);
    };
    const bool daemon_set = at >= problem.pods.size();
    const bool to_place =
        daemon_set || problem.pods[at].PendingCount() > 0 || std::ranges::any_of(problem.pods[at].pods, evicted);
    if (to_place && !daemon_set) to_place_.push_back(&workloads_[at].spec);
    if (to_place)
      ForEachSelectedLabel(workloads_[at].spec, [&](const auto& key, const auto&) { keys_read_.insert(key); });
    for (const PodRule& rule : workloads_[at].rules) {
      const bool read = !rule.key.empty() && (to_place || rule.binds_newcomers());
      if (read && !keys_read_.contains(rule.key)) keys_read_.emplace(rule.key);
    }
  }
  if (problem.policy.avoid_specialty_types) keys_read_.insert(kSpecialtyLabel);
  for (const NodePool& pool : problem.pools) {
    for (const NodeSpread& spread : pool.spreads) keys_read_.insert(spread.topology_key);
  }
  NoteImpliedLabels();
}

Cluster::Cluster(const Problem& problem, Excerpt excerpt) : Cluster(problem) {
  own_labels_ = std::move(excerpt.own_labels);
  for (const std::string_view key : excerpt.more_keys_read) keys_read_.emplace(key);
  NoteImpliedLabels();
}

void Cluster::ListShapingKeys() {
  const auto read_all = [&](const Requirements& requirements) {
    for (const Requirement& each : requirements) shaping_keys_.insert(each.key);
  };
  for (const DaemonSet& daemon : problem_->daemon_sets)
    ForEachSelectedLabel(daemon.spec, [&](const auto& key, const auto&) { shaping_keys_.insert(key); });
  for (const NodeOverlay& overlay : problem_->overlays) read_all(overlay.requirements);
  for (const Quota* quota : quotas_) read_all(quota->requirements);
  for (const NodePool& pool : problem_->pools) {
    for (const ResourceRule& rule : pool.resources) read_all(rule.requirements);
  }
  for (const NodeClass& node_class : problem_->node_classes) {
    if (!node_class.local_disk_label.empty()) shaping_keys_.insert(node_class.local_disk_label);
  }
}

void Cluster::NoteImpliedLabels() {
  for (const NodePool& pool : problem_->pools) {
    for (const ImpliedLabel& each : pool.implied_labels) {
      implied_keys_.insert(each.key);
      if (each.source.empty() || !keys_read_.contains(each.key)) continue;
      keys_read_.insert(each.source);
      shaping_keys_.insert(each.source);
    }
  }
}

bool Cluster::ShapesNodes(std::string_view key) const {
  return shaping_keys_.contains(key) || implied_keys_.contains(key) || CatalogIndex::Of(catalog()).Find(key) != nullptr;
}

Reach Cluster::SpreadReach() const {
  return {.sold_out = problem_->settings.spreads_count_sold_out_domains,
          .impaired = problem_->settings.spreads_count_impaired_zones};
}

const NodePool* Cluster::FindPool(std::string_view name) const {
  const auto found = pool_by_name_.find(name);
  return found == pool_by_name_.end() ? nullptr : &pools()[found->second];
}

const NodePool* Cluster::PoolOf(const Node& node) const {
  const std::string* name = FindLabel(node.labels, kNodePoolLabel);
  return name == nullptr ? nullptr : FindPool(*name);
}

const Offering* Cluster::OfferingOf(const Node& node) const {
  if (const Offering* listed = catalog().FindOffering(node.offering_id)) return listed;
  const std::string* type = FindLabel(node.labels, kInstanceTypeLabel);
  if (type == nullptr) return nullptr;
  const CatalogIndex& index = CatalogIndex::Of(catalog());
  std::vector<int> offerings = index.OfferingsOfType(*type);
  for (const char* key : {kZoneLabel, kRegionLabel, kOsLabel}) {
    const std::string* value = FindLabel(node.labels, key);
    if (value != nullptr) index.Filter({key, Operator::kIn, {*value}}, value, offerings);
  }
  const std::string* capacity_type = FindLabel(node.labels, kCapacityTypeLabel);
  index.Filter({kCapacityTypeLabel, Operator::kIn, {capacity_type != nullptr ? *capacity_type : kOnDemand}}, nullptr,
               offerings);
  const NodePool* pool = PoolOf(node);
  for (const int candidate : offerings) {
    if (pool != nullptr && offering(candidate).node_class == pool->node_class) return &offering(candidate);
  }
  return offerings.empty() ? nullptr : &offering(offerings.front());
}

const NodeClass* Cluster::NodeClassOf(const NodePool& pool, const Offering& offering) const {
  return FindNodeClass(problem_->node_classes, pool.node_class, catalog(), offering);
}

bool Cluster::IsOwnLabel(std::string_view key) const {
  return !IsReservedLabel(key) && !implied_keys_.contains(key) && CatalogIndex::Of(catalog()).Find(key) == nullptr;
}

std::vector<std::optional<std::string>> Cluster::ValuesFor(const NodePool& pool, const std::string& key) const {
  std::vector<std::optional<std::string>> values;
  std::set<std::optional<std::string>> seen;
  const auto offer = [&](const std::optional<std::string>& value) {
    const auto allows = [&](const Requirement& each) {
      return each.key != key || each.Allows(value ? &*value : nullptr);
    };
    if (std::all_of(pool.requirements.begin(), pool.requirements.end(), allows) && seen.insert(value).second)
      values.push_back(value);
  };
  // A bound is no value to ask for, but its neighbours are.
  const auto offer_mentioned = [&](const std::string& mentioned, const std::vector<std::string>& listed) {
    if (mentioned != key) return;
    for (const std::string& value : listed) offer(value);
    if (const auto bound = listed.size() == 1 ? internal::ParseInteger(listed.front()) : std::nullopt) {
      for (const int step : {1, -1}) {
        const int64_t neighbour = internal::Saturate(internal::Wide{*bound} + step);
        if (neighbour >= 0) offer(std::to_string(neighbour));
      }
    }
  };
  offer(std::nullopt);
  for (const Requirement& each : pool.requirements) offer_mentioned(each.key, each.values);
  if (values.empty()) offer("any");
  if (!keys_read_.contains(key)) {
    values.resize(std::min<size_t>(values.size(), 1));
    return values;
  }
  for (const PodSpec* spec : to_place_) ForEachSelectedLabel(*spec, offer_mentioned);
  return values;
}

std::vector<Labels> Cluster::OwnLabelChoices(const NodePool& pool) const {
  if (!own_labels_.empty()) return own_labels_[pool_by_name_.at(pool.name)];
  Labels fixed = pool.labels;
  fixed[kNodePoolLabel] = pool.name;
  std::vector<Labels> choices = {fixed};
  std::set<std::string_view> seen;
  for (const Requirement& each : pool.requirements) {
    if (fixed.contains(each.key) || !IsOwnLabel(each.key) || !seen.insert(each.key).second) continue;
    const std::vector<std::optional<std::string>> values = ValuesFor(pool, each.key);
    std::vector<Labels> longer;
    for (const Labels& labels : choices) {
      for (const std::optional<std::string>& value : values) {
        longer.push_back(labels);
        if (value) longer.back()[each.key] = *value;
      }
    }
    choices = std::move(longer);
  }
  return choices;
}

std::shared_ptr<const std::vector<int>> Cluster::Listed(const NodePool& pool, const Labels& own_labels,
                                                        Reach reach) const {
  OfferingQuery query{.node_class = pool.node_class, .opt_ins = pool.opt_ins, .out_of_stock = reach.out_of_stock};
  if (!reach.any_region && !MayLeaveHome(pool))
    query.filters.push_back({{kRegionLabel, Operator::kIn, {home_region_}}, home_region_});
  const Labels shared = WithSharedLabels(pool, own_labels);
  const auto require = [&](Requirement requirement, const std::string* fallback) {
    const ImpliedLabel* follower = FindFollower(pool, requirement.key);
    // One that all offerings meet would only keep like pools from sharing their list.
    if (follower == nullptr && CatalogIndex::Of(catalog()).Find(requirement.key) == nullptr &&
        requirement.Allows(fallback))
      return;
    query.filters.push_back({std::move(requirement), fallback == nullptr ? std::nullopt : std::optional(*fallback),
                             follower == nullptr ? std::nullopt : std::optional(*follower)});
  };
  for (const Requirement& each : pool.requirements) require(each, FindLabel(shared, each.key));
  for (const auto& [key, value] : pool.labels) require({key, Operator::kIn, {value}}, &value);
  if (!reach.impaired && !problem_->settings.impaired_zones.empty())
    query.filters.push_back({{kZoneLabel, Operator::kNotIn, problem_->settings.impaired_zones}});
  for (const NodeClass& each : problem_->node_classes) {
    if (each.name == pool.node_class) query.node_classes.push_back(each);
  }
  return CatalogCache::Of(catalog()).Get(std::move(query), catalog());
}

std::vector<int> Cluster::Launchable(const NodePool& pool, const Labels& own_labels, Reach reach) const {
  std::vector<int> offerings = *Listed(pool, own_labels, reach);
  if (!reach.sold_out && !problem_->sold_out.empty()) std::erase_if(offerings, [&](int at) { return SoldOut(at); });
  return offerings;
}

bool Cluster::CanLaunch(const NodePool& pool, const Labels& own_labels, const Offering& offering) const {
  const int index = static_cast<int>(&offering - catalog().inventory().offerings.data());
  return !SoldOut(index) && std::ranges::binary_search(*Listed(pool, own_labels, {}), index);
}

}  // namespace stowage::core
