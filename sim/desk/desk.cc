#include "sim/desk/desk.h"

#include <algorithm>

#include "fmt/format.h"

namespace stowage::sim {

Desk::Desk(const Referee& referee, std::function<void(Desk&)> decide)
    : referee_(&referee),
      decide_(std::move(decide)),
      menu_(referee.scenario()),
      sketch_(menu_),
      fleet_(referee.scenario().problem, Fleet::Quotas::kAll, absl::ZeroDuration()),
      prices_change_(std::ranges::count(referee.scenario().events, ScenarioEvent::Kind::kPrice, &ScenarioEvent::kind) >
                     0) {}

// Like the two that follow, returns whether there is news for the policy. What it has brought about itself is none, and
// nor is a refusal, or it could be asked again and again while no time passes.
bool Desk::TakeResults(const std::vector<CloudResult>& results) {
  const int64_t version = menu_.version();
  for (const CloudResult& result : results) {
    launches_.erase(result.id);
    for (const Shortage& shortage : result.shortages) menu_.NoteShortage(shortage, now_);
    if (!result.inventory.offerings.empty()) menu_.NotePrices(result.inventory);
  }
  menu_.AdvanceTo(now_);
  return menu_.version() != version;
}

void Desk::DropPromises(Sketch::Site& site) {
  for (const std::string& name : std::set(site.pods)) {
    Sketch::Tenant& pod = sketch_.pods.at(name);
    if (pod.stage < Stage::kBound) sketch_.Move(name, pod, Stage::kPending, nullptr);
  }
}

bool Desk::FollowMachines(const Problem& cluster) {
  std::set<std::string_view> ready;
  for (const Node& node : cluster.nodes) {
    if (node.state == NodeState::kReady) {
      ready.insert(node.name);
    } else {
      actions_.delete_nodes.push_back(node.name);
    }
  }
  bool news = false;
  std::set<std::string_view> present;
  for (const FakeMachine& each : referee_->fleet().machines()) {
    const Machine& machine = each.machine;
    present.insert(machine.name);
    if (!sketch_.sites.contains(machine.name)) {
      sketch_.Boot(sketch_.AddSite(machine.name, menu_.ChoiceOf(each), machine.launched), each.hugepages);
    }
    Sketch::Site& site = sketch_.sites.at(machine.name);
    site.machine_id = machine.id;
    site.leaving = machine.state == MachineState::kTerminating;
    const bool is_ready = ready.contains(machine.name);
    const bool is_interrupted = !site.leaving && each.ends != absl::InfiniteFuture();
    news |= !std::exchange(site.ready, is_ready) && is_ready;
    news |= !std::exchange(site.interrupted, is_interrupted) && is_interrupted;
    const absl::Time too_late = machine.launched + referee_->scenario().provisioner.registration_timeout;
    if (!site.leaving && each.boots > now_ && now_ >= too_late) Remove(machine.name);
    if (site.leaving || site.interrupted) DropPromises(site);
  }
  for (const auto& [call, name] : launches_) present.insert(name);
  std::vector<std::string> gone;
  for (const auto& [name, site] : sketch_.sites) {
    if (present.contains(name)) continue;
    gone.push_back(name);
    news |= !site.machine_id.empty();
  }
  for (const std::string& name : gone) sketch_.RemoveSite(name);
  return news;
}

bool Desk::FollowPods(const Problem& cluster) {
  bool news = false;
  ++steps_;
  std::string name;
  for (const PodSet& set : cluster.pods) {
    for (size_t i = 0; i < set.pods.size() && IsWorkload(set); ++i) {
      const Pod& real = set.pods[i];
      name.assign(set.namespace_name).append("/").append(real.name);
      const auto [entry, is_new] = sketch_.pods.try_emplace(name);
      Sketch::Tenant& pod = entry->second;
      if (is_new) pod = {sketch_.KindOf(set), referee_->cluster().RecordOf(name), now_};
      news |= is_new;
      pod.seen = steps_;
      if (!real.node.empty()) {
        const bool stays = pod.site != nullptr && pod.site->host->name == real.node;
        news |= !stays;
        sketch_.Move(name, pod, real.terminating ? Stage::kTerminating : Stage::kBound,
                     stays ? pod.site : &sketch_.sites.at(real.node));
      } else if (pod.stage == Stage::kPlaced && !referee_->cluster().binder().IsWaiting(name)) {
        sketch_.Move(name, pod, Stage::kPending, nullptr);
      }
    }
  }
  for (auto each = sketch_.pods.begin(); each != sketch_.pods.end();) {
    const bool has_left = each->second.seen != steps_;
    if (has_left) sketch_.Move(each->first, each->second, Stage::kPending, nullptr);
    news |= has_left;
    each = has_left ? sketch_.pods.erase(each) : std::next(each);
  }
  return news;
}

// A group's pods wait for each other.
void Desk::PlaceDuePods() {
  struct Members {
    int count = 0;
    bool some_boot = false;
    bool some_pending = false;
  };
  std::map<std::pair<std::string_view, std::string_view>, Members> groups;
  for (const auto& [name, pod] : sketch_.pods) {
    const PodSet& set = pod.kind->set;
    if (set.spec.group.name.empty() || pod.stage == Stage::kTerminating) continue;
    Members& members = groups[{set.namespace_name, set.spec.group.name}];
    ++members.count;
    members.some_pending |= pod.site == nullptr;
    members.some_boot |= pod.site != nullptr && !pod.site->ready;
  }
  std::vector<std::pair<int64_t, Placement>> due;
  for (auto& [name, pod] : sketch_.pods) {
    if (pod.stage != Stage::kPromised || !pod.site->ready) continue;
    if (const Group& group = pod.kind->set.spec.group; !group.name.empty()) {
      const Members& members = groups[{pod.kind->set.namespace_name, group.name}];
      const bool lacks_some = members.count < group.size || (members.some_pending && group.min_count == 0);
      if (members.some_boot || lacks_some) continue;
    }
    pod.stage = Stage::kPlaced;
    due.emplace_back(pod.promise, Placement{name, pod.site->host->name});
  }
  std::ranges::sort(due, {}, &std::pair<int64_t, Placement>::first);
  for (auto& [promise, placement] : due) actions_.placements.push_back(std::move(placement));
}

void Desk::Decide() {
  decide_(*this);
  // Only now is it known what the new nodes' pods ask for.
  for (CloudCall& call : actions_.calls) {
    if (call.kind != CloudCall::Kind::kLaunch) continue;
    Sketch::Site& site = sketch_.sites.at(call.launch.name);
    call.launch.hugepages = site.host->resources.Hugepages(site.host->load.total());
    sketch_.Boot(site, call.launch.hugepages);
  }
}

Actions Desk::Step(const Snapshot& snapshot, std::vector<CloudResult> results, absl::Time now) {
  const ProvisionerOptions& options = referee_->scenario().provisioner;
  now_ = now;
  actions_ = {};
  fleet_is_fresh_ = false;
  disruptions_.reset();
  bool news = TakeResults(results);
  news |= FollowMachines(snapshot.problem);
  news |= FollowPods(snapshot.problem);
  if (news || now >= next_decision_) {
    next_decision_ = now + options.consolidation_interval;
    Decide();
  }
  PlaceDuePods();
  if (prices_change_ && now >= next_listing_) {
    next_listing_ = now + options.offerings_interval;
    actions_.calls.push_back({.id = ++calls_, .kind = CloudCall::Kind::kListOfferings});
  }
  actions_.wake_at = next_decision_;
  return std::move(actions_);
}

std::vector<std::string> Desk::Pending() const {
  std::vector<std::string> names;
  for (const auto& [name, pod] : sketch_.pods) {
    if (pod.stage == Stage::kPending) names.push_back(name);
  }
  std::ranges::sort(names, {}, [&](const std::string& name) {
    const Sketch::Tenant& pod = sketch_.pods.at(name);
    return std::pair{-int64_t{pod.kind->set.spec.priority}, pod.order};
  });
  return names;
}

std::vector<std::string> Desk::Nodes() const {
  std::vector<std::string> names;
  for (const auto& [name, site] : sketch_.sites) {
    if (!site.leaving) names.push_back(name);
  }
  return names;
}

bool Desk::Fits(const std::string& pod, const std::string& node) {
  const auto tenant = sketch_.pods.find(pod);
  const auto site = sketch_.sites.find(node);
  return tenant != sketch_.pods.end() && site != sketch_.sites.end() && sketch_.Fits(tenant->second.kind, site->second);
}

Fleet& Desk::fleet() {
  if (!std::exchange(fleet_is_fresh_, true)) {
    fleet_.Follow(referee_->fleet().machines());
    fleet_.AdvanceTo(now_);
  }
  return fleet_;
}

bool Desk::Fits(const std::string& pod, size_t index) {
  const auto tenant = sketch_.pods.find(pod);
  if (tenant == sketch_.pods.end() || !sketch_.Fits(tenant->second.kind, index)) return false;
  const Choice& choice = menu_.choices()[index];
  return !fleet().Overrun(*choice.pool, choice.own_labels, *choice.offering);
}

Disruptions& Desk::disruptions() {
  if (disruptions_) return *disruptions_;
  departures_ = referee_->departures();
  return disruptions_.emplace(referee_->scenario(), referee_->cluster(), fleet(), departures_);
}

bool Desk::MayRemove(const std::string& name) {
  const auto site = sketch_.sites.find(name);
  if (site == sketch_.sites.end() || site->second.leaving) return false;
  const Node* node = disruptions().FindNode(name);
  return node == nullptr || !disruptions().FaultOfRemoval(*node);
}

std::string Desk::Launch(size_t index) {
  const Choice& choice = menu_.choices()[index];
  // Of one width, so that they sort by age.
  std::string name;
  while (name.empty() || referee_->HasLaunched(name)) name = fmt::format("node-{:06}", ++launched_);
  const LaunchRequest request{name, name, choice.pool->name, {*choice.offering}, {}, choice.own_labels};
  sketch_.AddSite(name, index, now_);
  Machine machine = MachineFor(request, *choice.offering);
  machine.id = name;
  machine.launched = now_;
  fleet().Add({.machine = std::move(machine), .labels = choice.own_labels});
  launches_[++calls_] = name;
  actions_.calls.push_back({.id = calls_, .kind = CloudCall::Kind::kLaunch, .launch = request});
  return name;
}

void Desk::Place(const std::string& pod, const std::string& node) {
  const auto tenant = sketch_.pods.find(pod);
  const auto site = sketch_.sites.find(node);
  if (tenant == sketch_.pods.end() || tenant->second.stage > Stage::kPromised || site == sketch_.sites.end() ||
      site->second.leaving) {
    return actions_.placements.push_back({pod, node});
  }
  tenant->second.promise = ++promises_;
  sketch_.Move(pod, tenant->second, Stage::kPromised, &site->second);
}

bool Desk::Remove(const std::string& name) {
  const auto found = sketch_.sites.find(name);
  if (found == sketch_.sites.end() || found->second.leaving) return true;
  Sketch::Site& site = found->second;
  if (site.machine_id.empty()) {
    std::erase_if(actions_.calls, [&](const CloudCall& call) { return call.launch.name == name; });
    std::erase_if(launches_, [&](const auto& entry) { return entry.second == name; });
  } else {
    actions_.calls.push_back({.id = ++calls_, .kind = CloudCall::Kind::kTerminate, .machine_id = site.machine_id});
    const Node* node = disruptions().FindNode(name);
    if (node != nullptr && disruptions().Remove(*node)) return false;
  }
  site.leaving = true;
  DropPromises(site);
  return true;
}

}  // namespace stowage::sim
