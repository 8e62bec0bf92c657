#include "core/explain/account/facts.h"

#include <map>

#include "core/devices/lowered.h"
#include "core/explain/refusals/words.h"
#include "core/outcome/pod_spread.h"
#include "core/problem/matching.h"

namespace stowage::account {
namespace {

using explain::Spell;

std::string DomainOf(const outcome::Host& host, std::string_view key) {
  if (key == kHostnameLabel) return "this node";
  const std::string* value = FindLabel(host.labels(), key);
  return value == nullptr ? "a node without that label" : *value;
}

std::string SpellSpread(outcome::PodSpreads& spreads, const core::Workload& owner, const core::PodRule& spread) {
  std::string line = fmt::format(fmt::runtime(spread.required() ? "Its spread over {} (maxSkew {}) holds"
                                                                : "It prefers to spread over {} (maxSkew {})"),
                                 spread.key, spread.max_skew);
  if (spread.key == kHostnameLabel) return line;
  explain::Names counts;
  for (const auto& [domain, count] : spreads.Counted(owner, spread))
    counts.insert(fmt::format("{} ({})", domain, count));
  return counts.empty() ? line : line + "; it counts pods in " + text::Listed(counts);
}

void AddNodeRules(const PodSpec& spec, const outcome::Host& host, std::vector<std::string>& lines) {
  const auto add_match = [&](const std::string& what, const NodeAffinity& terms) {
    const auto met = std::find_if(terms.begin(), terms.end(), [&](const Requirements& term) {
      return !term.empty() && Matches(term, host.labels());
    });
    if (met != terms.end()) lines.push_back(fmt::format("The node meets {}: {}", what, Spell(*met)));
  };
  Requirements selector;
  for (const auto& [key, value] : spec.node_selector) selector.push_back({key, Operator::kIn, {value}});
  add_match("its nodeSelector", {selector});
  add_match("its node affinity", spec.node_affinity);
  for (const Volume& volume : spec.volumes) {
    add_match(volume.claim.empty() ? "its volume" : "its volume " + volume.claim, volume.node_affinity);
  }
  for (const Taint& taint : host.taints()) {
    if (taint.effect != TaintEffect::kPreferNoSchedule) lines.push_back("It tolerates the taint " + Spell(taint));
  }
  for (const NodePreference& each : spec.node_preferences) {
    if (each.requirements.empty()) continue;
    lines.push_back(fmt::format("The node {} its preference for {} (weight {})",
                                Matches(each.requirements, host.labels()) ? "meets" : "does not meet",
                                Spell(each.requirements), each.weight));
  }
}

}  // namespace

std::string SpellRequests(const Resources& requests) {
  explain::Names parts;
  for (const auto& [name, amount] : requests) {
    if (amount > Quantity()) parts.insert(name + ' ' + explain::Amount(name, amount));
  }
  return parts.empty() ? "nothing" : text::Listed(parts, parts.size());
}

std::vector<std::string> RulesMet(outcome::Outcome& outcome, int set, const outcome::Host& host) {
  const outcome::PlacedWorkload& owner = outcome.sets[set];
  const PodSpec& spec = owner.spec;
  std::vector<std::string> lines;
  AddNodeRules(spec, host, lines);
  outcome::PodSpreads spreads(outcome);
  using Type = core::PodRule::Type;
  for (const core::PodRule& rule : owner.rules) {
    if (rule.type == Type::kSpread) lines.push_back(SpellSpread(spreads, owner, rule));
  }
  for (const core::PodRule& rule : owner.rules) {
    if (rule.Requires(Type::kAffinity) || rule.Requires(Type::kAntiAffinity)) {
      lines.push_back(fmt::format("Its {} to pods with {} holds in {}",
                                  rule.type == Type::kAffinity ? "affinity" : "anti-affinity", Spell(rule.selector),
                                  DomainOf(host, rule.key)));
    } else if (rule.type == Type::kGroup && !rule.key.empty()) {
      lines.push_back(fmt::format("Its group {} stays within {}", rule.name, DomainOf(host, rule.key)));
    }
  }
  for (const HostPort& port : spec.host_ports) {
    lines.push_back(fmt::format("Its host port {}/{} is free there", port.port, port.protocol));
  }
  return lines;
}

std::vector<std::string> Contents(const outcome::Outcome& outcome, const outcome::Host& host) {
  std::map<std::string, std::map<std::string, int>> by_kind;
  for (const outcome::Presence& each : host.pods) {
    const outcome::PlacedWorkload& set = outcome.sets[each.set];
    const bool daemon = set.role == PodRole::kDaemon;
    if (each.running > 0) by_kind[daemon ? "Daemon pods" : "Already there"][set.FullName()] += each.running;
    if (each.added > 0) {
      by_kind[set.role == PodRole::kHeadroom ? "Room kept for" : "Placed by the plan"][set.FullName()] += each.added;
    }
  }
  std::vector<std::string> lines;
  for (const auto& [kind, sets] : by_kind) {
    explain::Names parts;
    for (const auto& [name, count] : sets) parts.insert(fmt::format("{} ({})", name, count));
    lines.push_back(kind + ": " + text::Listed(parts, 8));
  }
  if (lines.empty()) return {"No pods"};
  explain::Names use;
  const core::NodeLoad load = outcome.LoadOf(host.pods);
  for (const auto& [name, amount] : load.total()) {
    const std::optional<Quantity> room = host.shape->resources.Room(name);
    if (amount <= Quantity() || !room || *room <= Quantity() || devices::IsUnlimitedStandIn(name, *room)) continue;
    use.insert(fmt::format("{} {} of {} ({}%)", name, explain::Amount(name, amount), explain::Amount(name, *room),
                           internal::Saturate(internal::Wide{amount.millis()} * 100 / room->millis())));
  }
  if (!use.empty()) lines.push_back("In use: " + text::Listed(use, use.size()));
  if (const int percent = host.shape->resources.headroom_percent; percent > 0) {
    lines.push_back(fmt::format("Its pool keeps a further {}% of its allocatable cpu and memory free", percent));
  }
  return lines;
}

std::vector<std::string> Purchase(const outcome::Outcome& outcome, const outcome::Host& host) {
  const PlannedNode& node = *host.planned;
  const Money listed = outcome.cluster.offering(host.offering).price_per_hour;
  std::vector<std::string> lines;
  if (host.pool->replicas) {
    lines.push_back(fmt::format("Pool {} is set to {}, whatever the demand", node.pool,
                                text::Counted(*host.pool->replicas, "node")));
  }
  if (host.shape->price != listed) {
    lines.push_back(fmt::format("An overlay changes its price from the catalog's ${}", listed.ToString()));
  }
  if (!node.commitment.empty()) lines.push_back("Its price takes the discount of commitment " + node.commitment);
  explain::Names types;
  for (const Fallback& each : node.fallbacks) {
    const Offering* offering = outcome.cluster.catalog().FindOffering(each.offering_id);
    types.insert(offering == nullptr ? each.instance_type : offering->instance_type);
  }
  if (!types.empty()) {
    lines.push_back(fmt::format("It can fall back on {}, of {}", text::Counted(std::ssize(node.fallbacks), "offering"),
                                text::Listed(types)));
  }
  const Plan& plan = outcome.plan;
  if (plan.lower_bound_per_hour > Money()) {
    lines.push_back(fmt::format("All the new nodes cost ${} an hour, and the plan's lower bound is ${}",
                                plan.price_per_hour.ToString(), plan.lower_bound_per_hour.ToString()));
  }
  return lines;
}

}  // namespace stowage::account
