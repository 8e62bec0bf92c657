#include "core/explain/refusals/fit.h"

#include <fmt/format.h>

#include "core/problem/matching.h"

namespace stowage::explain {
namespace {

// How far a pool got with a pod. Taints come last, so that a pool that lacks only a toleration is the nearest.
enum Stage { kNoOfferings, kLabels, kVolumes, kResourceNames, kSize, kDaemons, kTaints };

// The claims are in it for the words' sake.
std::string SelectionKey(const PodSpec& spec) {
  core::Signature key;
  key << spec.node_selector << spec.node_affinity;
  for (const Volume& volume : spec.volumes) {
    if (!volume.node_affinity.empty()) key << volume.claim << volume.node_affinity;
  }
  return key.text();
}

bool Repels(const Problem& problem, const core::Workload& one, const core::Workload& other) {
  return std::any_of(one.rules.begin(), one.rules.end(), [&](const core::PodRule& rule) {
    return rule.Requires(core::PodRule::Type::kAntiAffinity) &&
           rule.selector.Selects(problem, other.namespace_name, other.spec.labels);
  });
}

const HostPort* PortTakenBy(const core::Workload& daemon, const PodSpec& spec) {
  if (spec.host_ports.empty()) return nullptr;
  core::NodeLoad load;
  load.Add(daemon.namespace_name, daemon.spec);
  return load.PortTaken(spec);
}

std::vector<int> KindsAmong(const outcome::NodeKinds& kinds, const std::vector<int>& offerings) {
  std::vector<char> seen(kinds.example.size());
  std::vector<int> found;
  for (const int offering : offerings) {
    const int kind = kinds.of_offering[offering];
    if (std::exchange(seen[kind], 1) == 0) found.push_back(kind);
  }
  return found;
}

}  // namespace

std::vector<Fitter> FittersOf(outcome::Outcome& outcome, const outcome::NodeKinds& kinds) {
  std::vector<Fitter> fitters;
  const auto usage = std::make_shared<std::optional<outcome::Usage>>();
  for (outcome::Launcher* launcher : outcome.launchers.All())
    fitters.emplace_back(Supply(outcome, kinds, *launcher, usage));
  return fitters;
}

Verdict Fitter::LabelMiss(const std::string& field, const Requirement& wanted, const std::vector<int>& rest) const {
  const NodePool& pool = supply_.pool();
  const std::string wants = fmt::format("its {} wants {}", field, Spell(wanted));
  if (wanted.key == kHostnameLabel || wanted.key == kNodeNameField) {
    return {.fault = wants + ", which no new node can be", .fix = "select nodes by another label"};
  }
  Names offered = supply_.ValuesOf(wanted.key, supply_.offerings());
  const auto allows = [&](const std::string& value) { return wanted.Allows(&value); };
  if (std::any_of(offered.begin(), offered.end(), allows)) {
    const Names left = supply_.ValuesOf(wanted.key, rest);
    return {.fault = fmt::format("{}, but what meets its other requirements in pool {} has {}", wants, pool.name,
                                 left.empty() ? "no such label" : text::Listed(left)),
            .fix = "drop one of them"};
  }
  for (const Requirement& each : pool.requirements) {
    const bool chosen = each.key == wanted.key && each.op == Operator::kIn && supply_.cluster().IsOwnLabel(each.key);
    if (chosen) offered.insert(each.values.begin(), each.values.end());
  }
  if (offered.empty()) {
    Names keys;
    for (const auto& [key, column] : CatalogIndex::Of(supply_.cluster().catalog()).columns()) keys.insert(key);
    for (const NodePool& each : supply_.cluster().pools()) {
      for (const auto& [key, value] : each.labels) keys.insert(key);
    }
    for (const auto& [key, value] : supply_.own_labels()) keys.insert(key);
    const std::string guess = keys.contains(wanted.key) ? "" : DidYouMean(wanted.key, keys);
    return {.fault = fmt::format("{}, but no node of pool {} has that label", wants, pool.name),
            .fix = guess.empty() ? "add it to the pool's template labels" : guess};
  }
  std::string guess;
  for (const std::string& value : wanted.values) {
    if (guess.empty() && wanted.op == Operator::kIn) guess = DidYouMean(value, offered);
  }
  return {.fault = fmt::format("{}, but pool {} offers {}", wants, pool.name, text::Listed(offered)), .fix = guess};
}

Selection Fitter::Select(const PodSpec& spec, std::vector<int> offerings, bool explain) const {
  Selection selection{.offerings = std::move(offerings)};
  const auto narrow = [&](const NodeAffinity& terms, const char* code, const std::string& field) {
    if (terms.empty() || selection.offerings.empty()) return;
    std::vector<int> matched;
    int most_passed = -1;
    for (const Requirements& term : terms) {
      if (term.empty()) continue;
      std::vector<int> rest = selection.offerings;
      int passed = 0;
      for (const Requirement& each : term) {
        std::vector<int> next = rest;
        supply_.LabelFor(each.key).Keep(each, next);
        if (next.empty() && explain && passed > most_passed) selection.miss = LabelMiss(field, each, rest);
        rest = std::move(next);
        if (rest.empty()) break;
        ++passed;
      }
      most_passed = std::max(most_passed, passed);
      std::vector<int> both;
      std::set_union(matched.begin(), matched.end(), rest.begin(), rest.end(), std::back_inserter(both));
      matched = std::move(both);
    }
    if (most_passed < 0)
      selection.miss = {.fault = fmt::format("its {} has only empty terms, which match no node", field)};
    selection.miss.reason = code;
    selection.passed += std::max(most_passed, 0);
    selection.offerings = std::move(matched);
  };
  Requirements selector;
  for (const auto& [key, value] : spec.node_selector) selector.push_back({key, Operator::kIn, {value}});
  if (!selector.empty()) narrow({selector}, reason::kNodeSelector, "nodeSelector");
  narrow(spec.node_affinity, reason::kNodeSelector, "node affinity");
  for (const Volume& volume : spec.volumes) {
    narrow(volume.node_affinity, reason::kVolumeTopology, volume.claim.empty() ? "volume" : "volume " + volume.claim);
  }
  return selection;
}

const Selection& Fitter::Selected(const PodSpec& spec, int exclusion) {
  std::pair key{exclusion, SelectionKey(spec)};
  if (const auto known = selections_.find(key); known != selections_.end()) return known->second;
  // Each can be as long as the catalog.
  constexpr size_t kMostRemembered = 256;
  if (selections_.size() == kMostRemembered) selections_.clear();
  const bool own = exclusion < 0;
  Selection selection = Select(spec, own ? supply_.offerings() : supply_.exclusions()[exclusion].offerings, own);
  if (!own) {
    // A hint needs only the cheapest open offering of each kind.
    std::vector<int> cheapest(supply_.kinds().example.size(), -1);
    const auto price = [&](int offering) { return supply_.cluster().offering(offering).price_per_hour; };
    for (const int offering : selection.offerings) {
      int& best = cheapest[supply_.kinds().of_offering[offering]];
      if ((best < 0 || price(offering) < price(best)) && supply_.TightestCap(offering).launches() > 0) best = offering;
    }
    std::erase(cheapest, -1);
    selection.offerings = std::move(cheapest);
  }
  return selections_.emplace(std::move(key), std::move(selection)).first->second;
}

int64_t Fitter::Copies(const Applicant& pod, int kind) {
  int64_t copies = core::kNoLimit;
  for (const auto& [name, amount] : pod.demand) {
    if (amount <= Quantity()) continue;
    copies = std::min(copies, supply_.Spare(supply_.SpareColumn(name), name, kind) / amount.millis());
  }
  return copies;
}

const core::Workload* Fitter::ClashingDaemon(const core::Workload& set, int kind) {
  const core::Cluster& cluster = supply_.cluster();
  for (const int at : supply_.NodeOf(kind).daemons) {
    const core::Workload& daemon = cluster.workloads()[cluster.WorkloadOfDaemon(at)];
    if (PortTakenBy(daemon, set.spec) != nullptr || Repels(cluster.problem(), set, daemon) ||
        Repels(cluster.problem(), daemon, set)) {
      return &daemon;
    }
  }
  return nullptr;
}

std::vector<int> Fitter::Holding(const Applicant& pod, const std::vector<int>& offerings, bool mind_daemons) {
  std::vector<int> kinds = KindsAmong(supply_.kinds(), offerings);
  bool wants_pages = false;
  for (const Resources::Entry& wanted : pod.demand) {
    std::vector<int64_t>& column = supply_.SpareColumn(wanted.first);
    std::erase_if(kinds, [&](int kind) { return supply_.Spare(column, wanted.first, kind) < wanted.second.millis(); });
    wants_pages = wants_pages || wanted.first.starts_with(kHugepagesPrefix);
  }
  std::erase_if(kinds, [&](int kind) {
    const outcome::EmptyNode& node = supply_.NodeOf(kind);
    return (wants_pages && !node.resources.Shortfalls(node.used + pod.demand).empty()) ||
           (mind_daemons && ClashingDaemon(*pod.set, kind) != nullptr);
  });
  std::vector<int> holding;
  if (kinds.empty()) return holding;
  std::vector<char> holds(supply_.kinds().example.size());
  for (const int kind : kinds) holds[kind] = 1;
  std::copy_if(offerings.begin(), offerings.end(), std::back_inserter(holding),
               [&](int offering) { return holds[supply_.kinds().of_offering[offering]] != 0; });
  return holding;
}

Verdict Fitter::UnknownResource(const std::string& name, const std::vector<int>& kinds) {
  Names known;
  for (const int kind : kinds) {
    for (const auto& [each, amount] : supply_.NodeOf(kind).resources.allocatable) {
      if (amount > Quantity() && !known.contains(each)) known.insert(each);
    }
  }
  const bool pages = name.starts_with(kHugepagesPrefix);
  // Another vendor's GPU or another page size is no misspelling.
  std::erase_if(known,
                [&](const std::string& each) { return pages || (name.ends_with("/gpu") && each.ends_with("/gpu")); });
  std::string fix = DidYouMean(name, known);
  if (fix.empty()) {
    fix = fmt::format(
        "declare it in spec.resources of a stowage.dev/v1 NodePool ({{name: {}, {}}}) or in a NodeOverlay{}", name,
        pages ? "fromRequests: true" : "quantity: N", pages ? "" : ", or list it in ignoredResources");
  }
  return {reason::kUnknownResource,
          fmt::format("no node that pool {} can launch for it offers {}", supply_.pool().name, name), fix};
}

Verdict Fitter::SizeMiss(const Applicant& pod, const std::vector<int>& offerings) {
  const std::vector<int> kinds = KindsAmong(supply_.kinds(), offerings);
  // The nearest node is the one that covers the largest share of the request that it covers least.
  std::vector<double> shares(kinds.size(), 1);
  for (const Resources::Entry& wanted : pod.demand) {
    if (wanted.second <= Quantity()) continue;
    std::vector<int64_t>& column = supply_.SpareColumn(wanted.first);
    bool offered = false;
    for (size_t at = 0; at < kinds.size(); ++at) {
      const int64_t spare = supply_.Spare(column, wanted.first, kinds[at]);
      shares[at] = std::min(shares[at], static_cast<double>(spare) / static_cast<double>(wanted.second.millis()));
      offered = offered || spare > 0 || supply_.NodeOf(kinds[at]).resources.allocatable.Get(wanted.first) > Quantity();
    }
    if (!offered && !wanted.first.starts_with(kAttachLimitPrefix)) return UnknownResource(wanted.first, kinds);
  }
  const int kind = kinds[std::max_element(shares.begin(), shares.end()) - shares.begin()];
  const outcome::EmptyNode& node = supply_.NodeOf(kind);
  Names wants;
  Names has;
  bool only_volumes = true;
  for (const std::string& name : node.resources.Shortfalls(node.used + pod.demand)) {
    const Quantity amount = node.resources.Taken(name, pod.demand);
    if (amount <= Quantity()) continue;
    const char* with_pages = amount > pod.demand.Get(name) ? " with its hugepages" : "";
    wants.insert(fmt::format("{} {}{}", name, Amount(name, amount), with_pages));
    has.insert(fmt::format("{} {}", name, Amount(name, Quantity::Millis(node.resources.Spare(name, node.used)))));
    only_volumes = only_volumes && name.starts_with(kAttachLimitPrefix);
  }
  Names taken;
  if (!node.daemons.empty()) taken.insert("daemons");
  if (node.resources.headroom_percent > 0) taken.insert("headroom");
  if (!node.resources.Hugepages({}).empty()) taken.insert("hugepages");
  return {
      only_volumes ? "VOLUME_LIMIT" : reason::kTooLarge,
      fmt::format("it needs {}, but the largest node that pool {} can launch for it, {}, has {}{}", text::Listed(wants),
                  supply_.pool().name, supply_.cluster().offering(supply_.kinds().example[kind]).instance_type,
                  text::Listed(has), taken.empty() ? "" : " after " + text::Listed(taken)),
      only_volumes ? "mount fewer volumes" : "lower its requests"};
}

Fitter::Fit Fitter::Try(const Applicant& pod) {
  const NodePool& pool = supply_.pool();
  const PodSpec& spec = pod.set->spec;
  const bool tolerated = core::ToleratesAll(spec, pool.taints);
  const auto miss = [&](Stage stage, Verdict verdict, int passed = 0) {
    return Fit{.miss = std::move(verdict), .nearness = stage * 1000 + (tolerated ? 500 : 0) + std::min(passed, 499)};
  };
  if (supply_.offerings().empty()) {
    const std::string where = core::MayLeaveHome(pool) ? "" : " in its home region, " + supply_.cluster().home_region();
    return miss(kNoOfferings,
                {reason::kNoOfferings, fmt::format("no offering meets the requirements of pool {}{}", pool.name, where),
                 "check them against the catalog"});
  }
  const Selection& selection = Selected(spec, -1);
  if (selection.offerings.empty()) {
    return miss(selection.miss.reason == reason::kNodeSelector ? kLabels : kVolumes, selection.miss, selection.passed);
  }
  std::vector<int> holding = Holding(pod, selection.offerings, true);
  if (holding.empty()) {
    holding = Holding(pod, selection.offerings, false);
    if (holding.empty()) {
      Verdict verdict = SizeMiss(pod, selection.offerings);
      const Stage stage = verdict.reason == reason::kUnknownResource ? kResourceNames : kSize;
      return miss(stage, std::move(verdict));
    }
    const core::Workload& daemon = *ClashingDaemon(*pod.set, supply_.kinds().of_offering[holding.front()]);
    const std::string who = fmt::format("DaemonSet {}/{}, which runs on every node of pool {} that would hold it",
                                        daemon.namespace_name, daemon.name, pool.name);
    if (const HostPort* port = PortTakenBy(daemon, spec)) {
      return miss(kDaemons,
                  {"HOST_PORT", fmt::format("its host port {}/{} is taken by {}", port->port, port->protocol, who),
                   "use another port"});
    }
    return miss(kDaemons, {"POD_ANTI_AFFINITY", "anti-affinity keeps it from " + who, "narrow the term's selector"});
  }
  if (tolerated) return {.offerings = std::move(holding)};
  Names taints;
  for (const Taint& taint : pool.taints) {
    if (!core::ToleratesAll(spec, {taint})) taints.insert(Spell(taint));
  }
  return miss(kTaints, {reason::kTaint,
                        fmt::format("pool {} would hold it, but has the {} {}", pool.name,
                                    taints.size() == 1 ? "taint" : "taints", text::Listed(taints)),
                        taints.size() == 1 ? "add a toleration for it" : "add a toleration for each"});
}

std::string Fitter::Widening(const Applicant& pod, bool place_only) {
  const NodePool& pool = supply_.pool();
  if (!core::ToleratesAll(pod.set->spec, pool.taints)) return "";
  const core::Cluster& cluster = supply_.cluster();
  for (int at = 0; at < static_cast<int>(supply_.exclusions().size()); ++at) {
    const std::string& key = supply_.exclusions()[at].key;
    if (place_only && key != kRegionLabel) break;
    const std::vector<int> holding = Holding(pod, Selected(pod.set->spec, at).offerings, true);
    if (holding.empty()) continue;
    const Offering& best = cluster.offering(*std::min_element(holding.begin(), holding.end(), [&](int a, int b) {
      return cluster.offering(a).price_per_hour < cluster.offering(b).price_per_hour;
    }));
    if (key != kRegionLabel) {
      return fmt::format("{} {} would do, but pool {}'s requirement on {} rules it out", best.capacity_type,
                         best.instance_type, pool.name, key);
    }
    if (core::MayLeaveHome(pool)) {
      return fmt::format("{} in {} would do, if pool {}'s requirements on region and zone allowed it",
                         best.instance_type, best.zone.empty() ? best.region : best.zone + " of region " + best.region,
                         pool.name);
    }
    return fmt::format("region {} has {}, which would do: to opt in, give pool {} the requirement {} In [{}, {}]",
                       best.region, best.instance_type, pool.name, kRegionLabel, cluster.home_region(), best.region);
  }
  return "";
}

}  // namespace stowage::explain
