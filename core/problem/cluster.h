// A Problem with its defaults filled in, and the answer to "what may this pool launch?". Plain and stateless: the
// compiler, the verifier and the explainer all start from here.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/problem/pod_rules.h"
#include "core/problem/tier.h"
#include "stowage/catalog.h"
#include "stowage/problem.h"

namespace stowage::core {

// Which offerings a listing takes in, beyond those that can be launched now.
struct Reach {
  bool out_of_stock = false;
  bool sold_out = false;
  bool impaired = false;
  bool any_region = false;
};

// What a problem that was cut from a larger one keeps of it.
struct Excerpt {
  std::vector<std::vector<Labels>> own_labels;  // by pool: the only choices that it has
  std::set<std::string_view> more_keys_read;
};

class Cluster {
 public:
  // `problem` has a catalog, and outlives this. The pods of `emptied` nodes read labels as pending pods do.
  explicit Cluster(const Problem& problem, const std::vector<std::string>& emptied = {});
  Cluster(const Problem& problem, Excerpt excerpt);

  const Problem& problem() const { return *problem_; }
  const Catalog& catalog() const { return *problem_->catalog; }
  const Offering& offering(int index) const { return catalog().inventory().offerings[index]; }
  const std::string& home_region() const { return home_region_; }
  const std::vector<NodePool>& pools() const { return problem_->pools.empty() ? default_pools_ : problem_->pools; }
  // The problem's pod sets, then its daemon sets. Good for as long as the problem's stay as they are.
  const std::vector<Workload>& workloads() const { return workloads_; }
  int WorkloadOfDaemon(int daemon) const { return static_cast<int>(problem_->pods.size()) + daemon; }
  bool Selects(const PodRule& rule, int workload) const {
    return rule.selector.Selects(*problem_, workloads_[workload].namespace_name, workloads_[workload].spec.labels);
  }
  // The catalog's, then the problem's.
  const std::vector<const Quota*>& quotas() const { return quotas_; }
  // Lightest first, so that the heaviest has the last word.
  const std::vector<const NodeOverlay*>& overlays() const { return overlays_; }
  // Every node label that some rule reads, other than pools' own requirements.
  const std::set<std::string, std::less<>>& keys_read() const { return keys_read_; }
  // Whether a node's value of the label can bear on its daemons, resources, price, quotas or other labels.
  bool ShapesNodes(std::string_view key) const;
  // Whether the pool, or a node that has none, wants the region less than home.
  bool IsAway(const NodePool* pool, std::string_view region) const {
    return region != home_region_ && (pool == nullptr || pool->region_policy == RegionPolicy::kHomeFirst);
  }
  Tier TierOf(const NodePool& pool, std::string_view region) const { return {pool.weight, IsAway(&pool, region)}; }
  bool SoldOut(int offering) const { return sold_out_[offering]; }
  bool Impaired(const Offering& offering) const {
    return std::ranges::count(problem_->settings.impaired_zones, offering.zone) > 0;
  }
  // The offerings whose domains count for spreads.
  Reach SpreadReach() const;

  // These return null if there is none.
  const NodePool* FindPool(std::string_view name) const;
  const NodePool* PoolOf(const Node& node) const;
  const Offering* OfferingOf(const Node& node) const;
  const NodeClass* NodeClassOf(const NodePool& pool, const Offering& offering) const;

  // The sets of own labels that the pool's nodes can get: its name, its fixed labels, and one choice for each label
  // that only its requirements mention. Choices that no rule can tell apart are given once.
  std::vector<Labels> OwnLabelChoices(const NodePool& pool) const;
  // Whether a pool's requirement on this key makes a label, rather than choosing among offerings.
  bool IsOwnLabel(std::string_view key) const;

  // The offerings, by index and in order, that the pool can launch with these own labels.
  std::vector<int> Launchable(const NodePool& pool, const Labels& own_labels, Reach reach = {}) const;
  bool CanLaunch(const NodePool& pool, const Labels& own_labels, const Offering& offering) const;

 private:
  void ListShapingKeys();
  void NoteImpliedLabels();
  // As Launchable, but with those that are sold out.
  std::shared_ptr<const std::vector<int>> Listed(const NodePool& pool, const Labels& own_labels, Reach reach) const;
  std::vector<std::optional<std::string>> ValuesFor(const NodePool& pool, const std::string& key) const;

  const Problem* problem_;
  std::string home_region_;
  std::vector<Workload> workloads_;
  std::vector<const PodSpec*> to_place_;
  std::vector<NodePool> default_pools_;
  std::vector<const Quota*> quotas_;
  std::vector<const NodeOverlay*> overlays_;
  std::set<std::string, std::less<>> keys_read_;
  std::set<std::string, std::less<>> shaping_keys_;
  std::set<std::string, std::less<>> implied_keys_;  // of any pool
  std::map<std::string, int, std::less<>> pool_by_name_;
  std::vector<std::vector<Labels>> own_labels_;  // of an excerpt
  std::vector<bool> sold_out_;
};

// Whether the pool has opted in to regions other than home.
bool MayLeaveHome(const NodePool& pool);
bool HasMinValues(const NodePool& pool);

}  // namespace stowage::core
