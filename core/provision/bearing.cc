#include "core/provision/bearing.h"

#include <algorithm>

#include "core/problem/matching.h"
#include "core/problem/replicas.h"

namespace stowage::provision {
namespace {

using core::PodRule;

class BearingFinder {
 public:
  explicit BearingFinder(const ProvisionPass& pass) : pass_(pass), problem_(pass.problem) {}

  Bearings Run(const std::set<std::string>& wanted) {
    ListWanted(wanted);
    for (const PodSet* set : found_.wanted) NoteOwnRules(*set);
    found_.of_set.reserve(problem_.pods.size());
    for (size_t set = 0; set < problem_.pods.size(); ++set) found_.of_set.push_back(BearingOf(set));
    // These have no pod in the snapshot, but will on nodes that are kept in any case.
    for (const DaemonSet& each : problem_.daemon_sets) ByItsRules(each.namespace_name, each.spec);
    for (const SuccessorRoom& each : pass_.state.vacancies) ByItsRules(each.set->namespace_name, each.set->spec);
    for (const auto& [key, required] : keys_read_)
      found_.reader.spec.anti_affinity.push_back({.topology_key = std::string(key), .weight = required ? 0 : 1});
    return std::move(found_);
  }

 private:
  void ListWanted(const std::set<std::string>& wanted) {
    std::set<const PodSet*> sets;
    for (const std::string& pod : wanted) sets.insert(pass_.pending.at(pod));
    found_.pods = std::ssize(wanted);
    for (const PodSet& set : problem_.pods) {
      if (set.role != PodRole::kHeadroom) continue;
      sets.insert(&set);
      found_.pods += std::max(set.PendingCount(), 0);
    }
    found_.wanted.assign(sets.begin(), sets.end());
  }

  void NoteOwnRules(const PodSet& set) {
    has_ports_ |= !set.spec.host_ports.empty();
    has_volumes_ |= !set.spec.volumes.empty();
    for (PodRule& rule : core::RulesOf(problem_.settings, set.namespace_name, set.spec)) {
      NoteKey(rule);
      const bool attracts = rule.by_name() || rule.type == PodRule::Type::kAffinity;
      found_.shares_hosts |= attracts && rule.key == kHostnameLabel;
      found_.counts_hosts |= core::IsMetOverFewHosts(problem_.policy, rule);
      if (rule.type == PodRule::Type::kSpread) NoteDomains(set.spec, rule);
      own_rules_.push_back(std::move(rule));
    }
  }

  void NoteKey(const PodRule& rule) {
    if (!rule.key.empty() && rule.key != kHostnameLabel) found_.keys.emplace(rule.key);
  }

  // What decides whether a spread counts a node.
  void NoteDomains(const PodSpec& spec, const PodRule& spread) {
    if (spread.key == kHostnameLabel) return;
    found_.reads_taints |= spread.honor_node_taints;
    if (!spread.required()) found_.keys.insert(kRegionLabel);
    if (!spread.honor_node_affinity) return;
    for (const auto& [key, value] : spec.node_selector) found_.keys.insert(key);
    for (const Requirements& term : spec.node_affinity) {
      for (const Requirement& each : term) found_.keys.insert(each.key);
    }
  }

  // The namespace goes first, as it rules most sets out without a look at their labels.
  bool Selects(const PodRule& rule, const PodSet& set) const {
    const core::PodSelector& selector = rule.selector;
    const bool stays_home = selector.namespaces.empty() && selector.namespace_labels == nullptr;
    return (!stays_home || selector.home == set.namespace_name) &&
           selector.Selects(problem_, set.namespace_name, set.spec.labels);
  }

  static Bearing Under(const PodRule& rule) {
    // A claim that is on a node takes no further attachment there.
    return rule.key == kHostnameLabel || rule.type == PodRule::Type::kClaim ? Bearing::kByHost : Bearing::kByDomain;
  }

  // Whether a view has a pod of it.
  bool IsInView(size_t index) const {
    const PodSet& set = problem_.pods[index];
    if (std::ranges::any_of(pass_.seating().SeatsOf(index), [](int seat) { return seat >= 0; })) return true;
    bool has_room = false;
    set.ForEachPending([&](const std::string& pod) { has_room |= pass_.state.nominations.contains(pod); });
    return has_room || std::ranges::binary_search(found_.wanted, &set);
  }

  Bearing BearingOf(size_t index) {
    if (!IsInView(index)) return Bearing::kLoad;
    const PodSet& set = problem_.pods[index];
    Bearing bearing = ByItsRules(set.namespace_name, set.spec);
    if ((has_ports_ && !set.spec.host_ports.empty()) || (has_volumes_ && !set.spec.volumes.empty()))
      bearing = std::max(bearing, Bearing::kOnHost);
    for (const PodRule& rule : own_rules_) {
      if (Under(rule) > bearing && Selects(rule, set)) bearing = Under(rule);
    }
    // The policy caps a workload's replicas on each host.
    const auto is_sibling = [&](const PodSet* each) {
      return each->name == set.name && each->namespace_name == set.namespace_name;
    };
    return std::ranges::any_of(found_.wanted, is_sibling) ? Bearing::kByHost : bearing;
  }

  Bearing ByItsRules(const std::string& namespace_name, const PodSpec& spec) {
    Bearing bearing = Bearing::kLoad;
    // Default spreads bind no newcomer, so the settings are left out.
    for (const PodRule& rule : core::RulesOf({}, namespace_name, spec)) {
      if (!rule.binds_newcomers()) continue;
      if (!rule.key.empty()) keys_read_[rule.key] |= rule.required();
      if (!Binds(rule)) continue;
      NoteKey(rule);
      found_.shares_hosts |= rule.by_name() && rule.key == kHostnameLabel;
      bearing = std::max(bearing, Under(rule));
    }
    return bearing;
  }

  // Whether a running pod's rule restricts a wanted pod.
  bool Binds(const PodRule& rule) const {
    if (!rule.by_name()) {
      return rule.required() && std::ranges::any_of(found_.wanted, [&](auto* set) { return Selects(rule, *set); });
    }
    return std::ranges::any_of(own_rules_, [&](const PodRule& own) {
      return own.type == rule.type && own.name == rule.name && own.selector.home == rule.selector.home;
    });
  }

  const ProvisionPass& pass_;
  const Problem& problem_;
  Bearings found_;
  std::vector<PodRule> own_rules_;
  bool has_ports_ = false;
  bool has_volumes_ = false;
  std::map<std::string_view, bool> keys_read_;  // and whether by a required rule
};

}  // namespace

Bearings BearingsOn(const ProvisionPass& pass, const std::set<std::string>& wanted) {
  return BearingFinder(pass).Run(wanted);
}

}  // namespace stowage::provision
