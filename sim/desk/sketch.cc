#include "sim/desk/sketch.h"

#include <algorithm>

#include "core/problem/matching.h"

namespace stowage::sim {

Sketch::Sketch(const Menu& menu) : menu_(&menu), cache_(menu.problem()) {
  for (const DaemonSet& daemon : menu.problem().daemon_sets) {
    daemons_.push_back(cache_.AddKind({daemon.name, daemon.namespace_name, 0, {}, daemon.spec, PodRole::kDaemon}));
  }
  // With these, a spread counts the domains that have no node yet, so that none that comes can undo a promise.
  for (const size_t index : menu.Representatives()) {
    AddHost("(not launched " + std::to_string(index) + ')', menu.choices()[index]).dead = true;
  }
}

const PodKind* Sketch::KindOf(const PodSet& set) {
  const std::string workload = set.namespace_name + '/' + set.name;
  for (auto [each, end] = kinds_.equal_range(workload); each != end; ++each) {
    if (each->second.first == set.spec) return each->second.second;
  }
  PodSet own{set.name, set.namespace_name, 0, {}, set.spec, set.role};
  // The filters know no groups, but they keep the users of a claim in one domain.
  if (const Group& group = set.spec.group; !group.name.empty() && !group.topology_key.empty()) {
    own.spec.volumes.push_back({.claim = "(group) " + group.name, .topology_key = group.topology_key});
  }
  filters_.reset();
  return kinds_.emplace(workload, std::pair{set.spec, cache_.AddKind(own)})->second.second;
}

Host& Sketch::AddHost(const std::string& name, const Choice& choice) {
  Node node{.name = name, .labels = choice.shape.labels, .taints = choice.pool->taints};
  node.labels.erase(kHostnameLabel);
  Host& host = cache_.AddHost(node, nullptr);
  host.resources = choice.shape.resources;
  for (const int daemon : choice.daemons) Cache::AddPod(host, daemons_[daemon]);
  filters_.reset();
  return host;
}

void Sketch::RemoveHost(Host& host, const Choice& choice) {
  for (const int daemon : choice.daemons) Cache::RemovePod(host, daemons_[daemon], /*terminating=*/false);
  cache_.RemoveHost(host);
  filters_.reset();
}

Sketch::Site& Sketch::AddSite(const std::string& name, size_t choice, absl::Time launched) {
  return sites[name] = {choice, &AddHost(name, menu_->choices()[choice]), launched};
}

void Sketch::RemoveSite(const std::string& name) {
  const auto found = sites.find(name);
  Site& site = found->second;
  for (auto& [pod_name, pod] : pods) {
    if (pod.site == &site) Move(pod_name, pod, Stage::kPending, nullptr);
  }
  RemoveHost(*site.host, menu_->choices()[site.choice]);
  sites.erase(found);
}

void Sketch::Boot(Site& site, const Resources& hugepages) {
  site.host->resources.BootWith(hugepages);
  site.host->resources.sized_to_requests.clear();
  site.host->has_room.clear();
  filters_.reset();
}

void Sketch::Move(const std::string& name, Tenant& pod, Stage stage, Site* site) {
  const bool was_terminating = std::exchange(pod.stage, stage) == Stage::kTerminating;
  const bool is_terminating = stage == Stage::kTerminating;
  if (pod.site == site && was_terminating == is_terminating) return;
  filters_.reset();
  if (Site* left = std::exchange(pod.site, site)) {
    Cache::RemovePod(*left->host, pod.kind, was_terminating);
    left->pods.erase(name);
  }
  if (site == nullptr) return;
  Cache::AddPod(*site->host, pod.kind);
  if (is_terminating) {
    ++site->host->residents[pod.kind].terminating;
  } else {
    site->pods.insert(name);
  }
}

bool Sketch::Fits(const PodKind* kind, const Site& site) {
  if (site.leaving || site.interrupted || !kind->set.spec.unsupported.empty() || !site.host->HasRoomFor(kind))
    return false;
  if (!filters_ || asked_.kind != kind) filters_.emplace(cache_, asked_ = {kind});
  return filters_->Pass(*site.host);
}

bool Sketch::Fits(const PodKind* kind, size_t index) {
  const Choice& choice = menu_->choices()[index];
  std::vector<std::optional<bool>>& suits = suits_[kind];
  suits.resize(menu_->choices().size());
  if (!suits[index].has_value()) {
    const PodSpec& spec = kind->set.spec;
    suits[index] = spec.unsupported.empty() && HasRoom(choice.shape.resources, choice.load, kind->set) &&
                   core::Admits(spec, choice.shape.labels, choice.pool->taints);
  }
  if (!*suits[index] || (kind->terms.empty() && kind->selected_by.empty())) return *suits[index];
  Host& host = AddHost(core::kUnnamedHost, choice);
  const WaitingPod pod{kind};
  const bool fits = Filters(cache_, pod).Pass(host);
  RemoveHost(host, choice);
  return fits;
}

}  // namespace stowage::sim
