#include "core/outcome/launcher.h"

#include "core/problem/matching.h"

namespace stowage::outcome {

Launcher::Launcher(const core::Cluster& cluster, const LabelColumns& columns, const NodePool& pool, Labels own_labels,
                   ResourcesByOffering& resources)
    : cluster_(cluster),
      columns_(columns),
      pool_(pool),
      own_labels_(std::move(own_labels)),
      shared_labels_(core::WithSharedLabels(pool, own_labels_)),
      resources_(resources) {}

bool Launcher::CanLaunch(int offering) {
  if (!launchable_) launchable_ = cluster_.Launchable(pool_, own_labels_);
  return std::binary_search(launchable_->begin(), launchable_->end(), offering);
}

const core::NodeShape& Launcher::ShapeOf(int offering) {
  const auto [at, added] = shapes_.try_emplace(offering);
  if (added) at->second = core::ShapeOf(cluster_, pool_, own_labels_, cluster_.offering(offering));
  return at->second;
}

const Look& Launcher::LookOf(int offering) {
  const Look*& known = look_of_[offering];
  if (known != nullptr) return *known;
  std::vector<int32_t> values;
  values.reserve(columns_.size());
  for (const auto& [key, column] : columns_) values.push_back(column->value_of[offering]);
  const auto [at, added] = looks_.try_emplace(std::move(values));
  Look& look = at->second;
  known = &look;
  if (!added) return look;
  for (const auto& [key, column] : columns_) {
    if (const std::string* value = column->At(offering)) look.labels.emplace(*key, *value);
  }
  look.labels.insert(own_labels_.begin(), own_labels_.end());
  core::AddImpliedLabels(pool_, look.labels);
  core::NameHost(core::kUnnamedHost, look.labels);
  look.daemons = core::DaemonsAwaited(cluster_.problem(), look.labels, pool_.taints);
  for (const int daemon : look.daemons) {
    look.daemon_demand += core::DemandWithVolumes(cluster_.problem().daemon_sets[daemon].spec);
  }
  return look;
}

const core::NodeResources& Launcher::ResourcesOf(int offering) {
  std::unique_ptr<core::NodeResources>& known = resources_[offering];
  if (known == nullptr) {
    known = std::make_unique<core::NodeResources>(
        core::ResourcesOf(cluster_, pool_, cluster_.offering(offering), LookOf(offering).labels));
  }
  return *known;
}

std::map<std::string_view, LaunchDomain>& Launcher::DomainsOf(std::string_view key) {
  if (const auto known = domains_.find(key); known != domains_.end()) return known->second;
  if (!counted_by_spreads_) counted_by_spreads_ = cluster_.Launchable(pool_, own_labels_, cluster_.SpreadReach());
  const CatalogIndex::Label label = LabelFor(key);
  std::vector<std::vector<int>> by_value(label.ids());
  for (const int offering : *counted_by_spreads_) by_value[label.IdOf(offering)].push_back(offering);
  std::map<std::string_view, LaunchDomain>& domains = domains_[std::string(key)];
  for (const std::vector<int>& offerings : by_value) {
    const std::string* value = offerings.empty() ? nullptr : label(offerings.front());
    if (value == nullptr) continue;
    std::vector<int>& all = domains[*value].offerings;
    all.insert(all.end(), offerings.begin(), offerings.end());
  }
  return domains;
}

std::vector<Batch>& Launcher::BatchesOf(LaunchDomain& domain) {
  if (!domain.batches.empty()) return domain.batches;
  absl::flat_hash_map<const Look*, size_t> batch_of;
  int previous = -1;
  size_t batch = 0;
  for (const int offering : domain.offerings) {
    const auto same_value = [&](const auto& each) {
      return each.second->value_of[offering] == each.second->value_of[previous];
    };
    if (previous < 0 || !std::ranges::all_of(columns_, same_value)) {
      const Look* look = &LookOf(offering);
      batch = batch_of.try_emplace(look, domain.batches.size()).first->second;
      if (batch == domain.batches.size()) domain.batches.push_back({.look = look});
    }
    domain.batches[batch].offerings.push_back(offering);
    previous = offering;
  }
  return domain.batches;
}

bool Launcher::Holds(Batch& batch, const Resources& demand) {
  const Resources total = demand + batch.look->daemon_demand;
  if (batch.most && !batch.most->Shortfalls(total).empty()) return false;
  for (const int offering : batch.offerings) {
    if (ResourcesOf(offering).Shortfalls(total).empty()) return true;
  }
  if (batch.most) return false;
  // Only the amounts differ within a batch. A node without an attach limit has the most, so those are left out.
  core::NodeResources& most = batch.most.emplace(ResourcesOf(batch.offerings.front()));
  most.allocatable = {};
  for (const int offering : batch.offerings) {
    for (const auto& [name, amount] : ResourcesOf(offering).allocatable) {
      if (!name.starts_with(kAttachLimitPrefix) && amount > most.allocatable.Get(name)) most.allocatable[name] = amount;
    }
  }
  return false;
}

Launchers::Launchers(const core::Cluster& cluster, const std::vector<std::string>& removed_nodes) : cluster_(cluster) {
  if (!removed_nodes.empty()) readers_.emplace(cluster.problem(), removed_nodes);
  for (const auto& [key, column] : CatalogIndex::Of(cluster.catalog()).columns()) {
    if (readers().keys_read().contains(key)) columns_.emplace_back(&key, &column);
  }
}

Launcher& Launchers::For(const NodePool& pool, const Labels& own_labels) {
  if (const auto known = launchers_.find(own_labels); known != launchers_.end()) return known->second;
  Labels shaping = own_labels;
  std::erase_if(shaping, [&](const auto& label) { return !cluster_.ShapesNodes(label.first); });
  Launcher::ResourcesByOffering& resources = resources_[{&pool, std::move(shaping)}];
  return launchers_.try_emplace(own_labels, cluster_, columns_, pool, own_labels, resources).first->second;
}

const std::vector<Launcher*>& Launchers::AllOf(const NodePool& pool) {
  const auto [at, added] = by_pool_.try_emplace(&pool);
  if (added) {
    for (const Labels& own_labels : readers().OwnLabelChoices(pool)) at->second.push_back(&For(pool, own_labels));
  }
  return at->second;
}

const std::vector<Launcher*>& Launchers::All() {
  if (!all_.empty()) return all_;
  for (const NodePool& pool : cluster_.pools()) all_.insert(all_.end(), AllOf(pool).begin(), AllOf(pool).end());
  return all_;
}

}  // namespace stowage::outcome
