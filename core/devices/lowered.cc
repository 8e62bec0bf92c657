#include "core/devices/lowered.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "core/devices/allocator.h"
#include "core/devices/claimants.h"
#include "core/devices/lowering.h"
#include "core/problem/reasons.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "stowage/catalog.h"

namespace stowage::devices {
namespace {

bool IsStandIn(std::string_view name) { return name.starts_with(kStandInPrefix); }

const Situation& SituationOf(const Lowering& lowering, const PlannedNode& node) {
  const Offering* offering = lowering.catalog == nullptr ? nullptr : lowering.catalog->FindOffering(node.offering_id);
  const auto found =
      lowering.of_types.find({node.pool, offering != nullptr ? offering->instance_type : node.instance_type});
  return *(found == lowering.of_types.end() ? lowering.situations.front() : found->second);
}

const std::vector<int>& DemandsOfPod(const Lowering& lowering, const std::string& pod) {
  static const std::vector<int> none;
  const auto found = lowering.demands_of_pods.find(pod);
  return found == lowering.demands_of_pods.end() ? none : found->second;
}

// The first of the pods that gets no devices, if they come in this order.
const std::string* FirstWithout(const Lowering& lowering, const Board& board, Usage usage,
                                const std::vector<std::string>& pods) {
  for (const std::string& pod : pods) {
    for (const int demand : DemandsOfPod(lowering, pod)) {
      if (!Allocate(board, lowering.demands->all()[demand], usage)) return &pod;
    }
  }
  return nullptr;
}

void CheckNode(const Lowering& lowering, const std::string& node, const Situation& situation,
               const std::vector<std::string>& pods, std::vector<Violation>& found) {
  Usage usage = situation.usage;
  if (const auto earlier = lowering.unallocated.find(node); earlier != lowering.unallocated.end()) {
    for (const int demand : earlier->second) Allocate(*situation.board, lowering.demands->all()[demand], usage);
  }
  if (const std::string* pod = FirstWithout(lowering, *situation.board, usage, pods)) {
    found.push_back(
        {"DEVICES",
         fmt::format("node {} has no devices left for pod {}, if its pods come in the plan's order", node, *pod)});
  }
}

// How many devices a claim takes of the first that suit it, where a part of a shared one counts as such.
Resources CountsOf(const Lowering& lowering, int id) {
  const Demand& demand = lowering.demands->all()[id];
  for (auto at = lowering.situations.begin(); at != lowering.situations.end() && demand.resource.empty(); ++at) {
    const Board& board = *(*at)->board;
    Usage usage = board.Unused();
    const std::optional<std::vector<int>> taken = Allocate(board, demand, usage);
    if (!taken) continue;
    Resources counts;
    for (const int device : std::set(taken->begin(), taken->end())) {
      const Board::Slot& slot = board.devices[device];
      double part = slot.shared ? 0 : usage.holders[device];
      for (const Board::Match& match : slot.matches) {
        for (const auto& [stock, amount] : match.draws)
          part = std::max(
              part, 1 - static_cast<double>(usage.left[stock] + 1) / static_cast<double>(board.stocks[stock] + 1));
      }
      counts[kDevicesPrefix + board.drivers[slot.slice]] += Quantity::Units(1) * part;
    }
    return counts;
  }
  return {};
}

// The "namespace/name" that follows a stand-in's prefix, where a resource's has a number. Empty if there is none.
std::string SharedClaimIn(std::string_view message) {
  const size_t start = message.find(kStandInPrefix);
  if (start == std::string_view::npos) return "";
  const std::string_view rest = message.substr(start + kStandInPrefix.size());
  const std::string_view name = rest.substr(0, rest.find_first_of(" ,;"));
  return name.find('/') == std::string_view::npos ? "" : std::string(name);
}

// Why a selector failed on the devices of some node, if one did.
std::string SelectorError(const Lowering& lowering, const Demand& demand) {
  for (const Situation* situation : lowering.situations) {
    for (const Demand::Request& request : demand.requests) {
      for (const Demand::Choice& choice : request.choices) {
        if (!situation->board->errors[choice.filter].empty()) return situation->board->errors[choice.filter];
      }
    }
  }
  return "";
}

}  // namespace

LoweringMemory::LoweringMemory() : survey_(std::make_unique<Survey>(/*lasting=*/true)) {}
LoweringMemory::~LoweringMemory() = default;

bool HasDevices(const Problem& problem) {
  const auto asks = [&](const auto& each) {
    return !each.spec.device_claims.empty() ||
           (!problem.device_classes.empty() &&
            std::ranges::any_of(each.spec.requests, [](const Resources::Entry& entry) {
              return entry.first.starts_with(kClassResourcePrefix);
            }));
  };
  return std::ranges::any_of(problem.device_classes,
                             [](const DeviceClass& each) { return !each.extended_resource.empty(); }) ||
         std::ranges::any_of(problem.pods, asks) || std::ranges::any_of(problem.daemon_sets, asks) ||
         std::ranges::any_of(problem.nodes, [](const Node& node) { return !node.allocations.empty(); });
}

bool IsUnlimitedStandIn(std::string_view name, Quantity room) {
  return IsStandIn(name) && room.millis() % Quantity::Units(kPlentyOfPods).millis() == 0;
}

void DropStandIns(Resources& amounts) {
  if (std::ranges::none_of(amounts, IsStandIn, &Resources::Entry::first)) return;
  for (const auto& [name, amount] : Resources(amounts)) {
    if (IsStandIn(name)) amounts.Erase(name);
  }
}

PodSpec WithoutStandIns(PodSpec spec) {
  DropStandIns(spec.requests);
  std::erase_if(spec.labels, [](const auto& label) { return IsStandIn(label.first); });
  std::erase_if(spec.volumes, [](const Volume& each) { return IsStandIn(each.claim); });
  std::erase_if(spec.affinity, [](const PodAffinityTerm& each) {
    return each.selector && each.selector->size() == 1 && IsStandIn(each.selector->front().key);
  });
  return spec;
}

NodePool WithoutStandIns(NodePool pool) {
  std::erase_if(pool.resources, [](const ResourceRule& rule) { return IsStandIn(rule.of); });
  return pool;
}

Lowered::Lowered(const Problem& problem, const LoweringOptions& options) : given_(&problem) {
  if (!HasDevices(problem)) return;
  lowering_ = std::make_unique<Lowering>();
  Lower(problem, options, lowered_.emplace(problem), *lowering_);
}

Lowered::~Lowered() = default;

std::string Lowered::Reworded(std::string text) const {
  if (!has_devices() || text.find(kStandInPrefix) == std::string::npos) return text;
  // The longest name that matches is the one that is replaced.
  std::vector<std::pair<std::string, std::string>> words = {{std::string(kStandInPrefix), "ResourceClaim "}};
  for (const StandIns::Resource& each : lowering_->stand_ins.resources) words.emplace_back(each.name, each.words);
  return absl::StrReplaceAll(text, words);
}

std::string Lowered::ClaimsOf(const std::string& pod) const {
  if (!has_devices()) return "";
  std::vector<std::string> parts;
  for (const int demand : DemandsOfPod(*lowering_, pod)) parts.push_back(lowering_->demands->all()[demand].Summary());
  return fmt::format("{}", fmt::join(parts, "; "));
}

void Lowered::Raise(Refusal& refusal) const {
  if (const std::string claim = SharedClaimIn(refusal.message); has_devices() && !claim.empty()) {
    refusal.reason = "SHARED_CLAIM";
    refusal.message =
        fmt::format("it shares the ResourceClaim {}, and no node can take it with the pod that has the devices", claim);
    return;
  }
  const bool for_size = refusal.reason == reason::kUnknownResource || refusal.reason == reason::kTooLarge;
  const size_t fix = refusal.message.rfind("; ");
  if (!has_devices() || !for_size || refusal.message.find(kStandInPrefix) >= fix) {
    refusal.message = Reworded(std::move(refusal.message));
    return;
  }
  std::string hint = fix == std::string::npos ? "" : refusal.message.substr(fix);
  if (hint.find("would do") == std::string::npos) hint.clear();
  for (const int demand : DemandsOfPod(*lowering_, refusal.pod)) {
    const std::string error = SelectorError(*lowering_, lowering_->demands->all()[demand]);
    if (hint.empty() && !error.empty()) hint = "; on some devices a selector fails with " + error;
  }
  refusal.reason = "DEVICES";
  refusal.message = fmt::format("no node that would take it, running or new, has the devices that it asks for ({}){}",
                                ClaimsOf(refusal.pod), hint);
}

void Lowered::Raise(PlannedNode& node) const {
  if (!has_devices()) return;
  DropStandIns(node.allocatable);
  DropStandIns(node.requested);
  const Board& board = *SituationOf(*lowering_, node).board;
  Usage usage = board.Unused();
  std::set<int> claimed;
  for (const std::vector<std::string>* pods : {&node.pods, &node.headroom}) {
    for (const std::string& pod : *pods) {
      for (const int id : DemandsOfPod(*lowering_, pod)) {
        const Demand& demand = lowering_->demands->all()[id];
        const std::optional<std::vector<int>> taken = Allocate(board, demand, usage);
        if (taken && demand.resource.empty()) claimed.insert(taken->begin(), taken->end());
      }
    }
  }
  for (const int device : claimed)
    node.requested[kDevicesPrefix + board.drivers[board.devices[device].slice]] += Quantity::Units(1);
}

void Lowered::Raise(Plan& plan) const {
  if (!has_devices()) return;
  for (PlannedNode& node : plan.nodes) Raise(node);
  for (Refusal& refusal : plan.unschedulable) Raise(refusal);
  for (std::string& warning : plan.warnings) warning = Reworded(std::move(warning));
  if (lowering_->exact) return;
  plan.lower_bound_per_hour = Money();
  if (plan.status == PlanStatus::kOptimal) plan.status = PlanStatus::kFeasible;
}

void Lowered::Raise(Consolidation& result) const {
  if (!has_devices()) return;
  Raise(result.plan);
  for (Step& step : result.steps) Raise(step.plan);
  for (KeptNode& kept : result.kept) kept.message = Reworded(std::move(kept.message));
}

void Lowered::Raise(std::vector<Violation>& violations) const {
  for (Violation& each : violations) {
    if (each.rule == "RESOURCES" && each.message.find(kStandInPrefix) != std::string::npos) each.rule = "DEVICES";
    each.message = Reworded(std::move(each.message));
  }
}

Problem Lowered::Counted() const {
  Problem counted = problem();
  if (!has_devices()) return counted;
  for (PodSet& set : counted.pods) {
    set.spec = WithoutStandIns(std::move(set.spec));
    const std::string first = set.namespace_name + '/' + (set.pods.empty() ? set.name + "-0" : set.pods.front().name);
    for (const int demand : DemandsOfPod(*lowering_, first)) set.spec.requests += CountsOf(*lowering_, demand);
  }
  for (DaemonSet& daemon : counted.daemon_sets) DropStandIns(daemon.spec.requests);
  for (NodePool& pool : counted.pools)
    std::erase_if(pool.resources, [](const ResourceRule& rule) { return IsStandIn(rule.name); });
  for (Node& node : counted.nodes) {
    DropStandIns(node.allocatable);
    if (const auto found = lowering_->of_nodes.find(node.name); found != lowering_->of_nodes.end())
      node.allocatable += found->second->board->Counts();
  }
  return counted;
}

std::optional<Problem> Lowered::Relaxed() const {
  if (!has_devices() || lowering_->exact) return std::nullopt;
  Problem relaxed = problem();
  for (const StandIns::Resource& each : lowering_->stand_ins.resources) {
    if (each.exact) continue;
    for (PodSet& set : relaxed.pods) set.spec.requests.Erase(each.name);
    for (DaemonSet& daemon : relaxed.daemon_sets) daemon.spec.requests.Erase(each.name);
  }
  return relaxed;
}

std::vector<Violation> Lowered::CheckDevices(const Plan& plan) const {
  std::vector<Violation> found;
  if (!has_devices()) return found;
  for (const PlannedNode& node : plan.nodes)
    CheckNode(*lowering_, node.name, SituationOf(*lowering_, node), node.pods, found);
  for (const Assignment& each : plan.existing_nodes) {
    const auto known = lowering_->of_nodes.find(each.node);
    CheckNode(*lowering_, each.node,
              *(known != lowering_->of_nodes.end() ? known->second : lowering_->situations.front()), each.pods, found);
  }
  return found;
}

}  // namespace stowage::devices
