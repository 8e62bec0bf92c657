// Each fallback can stand in for its node's offering, and together they cover the pool's `min_values`.
#include "core/cluster/matching.h"
#include "core/verify/rules.h"

namespace stowage::verify {
namespace {

// The keys over which required rules tie pods of different nodes together.
std::set<std::string_view> PodTopologyKeys(const Outcome& outcome) {
  std::set<std::string_view> keys;
  for (const Workload& set : outcome.sets) {
    if (set.homes.empty()) continue;
    for (const PodAffinityTerm& term : set.spec.anti_affinity) {
      if (term.weight == 0) keys.insert(term.topology_key);
    }
    if (set.placed == 0) continue;
    for (const PodAffinityTerm& term : set.spec.affinity) {
      if (term.weight == 0) keys.insert(term.topology_key);
    }
    const bool takes_defaults = set.spec.spreads.empty() && !set.spec.labels.empty();
    for (const PodSpread& spread :
         takes_defaults ? outcome.cluster.problem().settings.default_spreads : set.spec.spreads) {
      if (spread.required) keys.insert(spread.topology_key);
    }
    for (const Volume& volume : set.spec.volumes) {
      if (!volume.claim.empty()) keys.insert(volume.topology_key);
    }
    if (!set.spec.group.name.empty()) keys.insert(set.spec.group.topology_key);
  }
  return keys;
}

class FallbackCheck {
 public:
  FallbackCheck(Outcome& outcome, const Host& host, const std::set<std::string_view>& pod_keys)
      : outcome_(outcome), host_(host), launcher_(*host.launcher), pod_keys_(pod_keys) {}

  void Run() {
    std::vector<int> offerings = {host_.offering};
    for (const Fallback& fallback : host_.planned->fallbacks) {
      const int offering = FindOffering(outcome_.cluster, launcher_, fallback, "");
      const std::string fault = offering < 0 ? "the catalog has no such offering" : FaultOf(offering, fallback);
      if (fault.empty()) {
        offerings.push_back(offering);
      } else {
        outcome_.Report("FALLBACKS", "node {} cannot fall back on {}: {}", host_.name,
                        fallback.offering_id.empty() ? fallback.instance_type : fallback.offering_id, fault);
      }
    }
    for (const Requirement& each : host_.pool->requirements) {
      if (each.min_values > 0) CheckMinValues(each, offerings);
    }
  }

 private:
  // What the node's pods make of another look.
  struct Verdict {
    std::string fault;
    std::optional<Resources> demand;  // if its daemon pods are not the node's own
  };

  std::string FaultOf(int offering, const Fallback& fallback) {
    if (!launcher_.CanLaunch(offering)) return "pool " + host_.pool->name + " cannot launch it";
    const Look& look = launcher_.LookOf(offering);
    const auto [at, added] = verdicts_.try_emplace(&look);
    if (added && &look != &launcher_.LookOf(host_.offering)) at->second = Judge(look);
    const Verdict& verdict = at->second;
    if (!verdict.fault.empty()) return verdict.fault;
    const std::vector<std::string> lacking =
        launcher_.ResourcesOf(offering).Shortfalls(verdict.demand ? *verdict.demand : host_.requested);
    if (!lacking.empty()) return "it has too little " + lacking.front();
    const Money price = core::PriceOf(outcome_.cluster, outcome_.cluster.offering(offering), look.labels);
    return IsPrice(fallback.price_per_hour, price, look) ? "" : "it costs " + price.ToString() + " an hour";
  }

  bool IsPrice(Money stated, Money price, const Look& look) const {
    const std::vector<const Quota*>& quotas = outcome_.cluster.quotas();
    return SamePrice(stated, price) || std::any_of(quotas.begin(), quotas.end(), [&](const Quota* quota) {
             return quota->discount && Matches(quota->requirements, look.labels) &&
                    SamePrice(stated, quota->discount->Apply(price));
           });
  }

  Verdict Judge(const Look& look) const {
    const Look& own = launcher_.LookOf(host_.offering);
    const auto differs = [&](std::string_view key) {
      const std::string* before = FindLabel(own.labels, key);
      const std::string* after = FindLabel(look.labels, key);
      return before == nullptr || after == nullptr ? before != after : *before != *after;
    };
    for (const std::string_view key : pod_keys_) {
      if (differs(key)) return {fmt::format("it changes {}, which a pod's rule reads", key)};
    }
    for (const NodeSpread& spread : host_.pool->spreads) {
      if (spread.required && differs(spread.topology_key)) {
        return {fmt::format("it changes {}, over which the pool spreads", spread.topology_key)};
      }
    }
    for (const Presence& each : host_.pods) {
      const Workload& set = outcome_.sets[each.set];
      if (each.added > 0 && !core::Admits(set.spec, look.labels, host_.pool->taints)) {
        return {set.FullName() + " does not accept it"};
      }
    }
    if (look.daemons == own.daemons) return {};
    std::vector<Presence> pods = host_.pods;
    std::erase_if(pods, [](const Presence& each) { return each.added == 0; });
    for (const int daemon : look.daemons) pods.push_back({.set = outcome_.WorkloadOfDaemon(daemon), .running = 1});
    if (const std::optional<int> port = FindPortClash(outcome_, pods)) {
      return {fmt::format("a daemon pod there takes host port {}", *port)};
    }
    return {.demand = outcome_.DemandOf(pods)};
  }

  void CheckMinValues(const Requirement& requirement, const std::vector<int>& offerings) {
    const CatalogIndex::Column* column = CatalogIndex::Of(outcome_.cluster.catalog()).Find(requirement.key);
    std::set<std::string_view> values;
    for (const int offering : offerings) {
      if (const std::string* value = launcher_.LabelOf(offering, requirement.key, column)) values.insert(*value);
    }
    if (std::ssize(values) >= requirement.min_values) return;
    outcome_.Report("MIN_VALUES", "node {} and its fallbacks cover {} values of {}, and pool {} asks for {}",
                    host_.name, values.size(), requirement.key, host_.pool->name, requirement.min_values);
  }

  Outcome& outcome_;
  const Host& host_;
  Launcher& launcher_;
  const std::set<std::string_view>& pod_keys_;
  std::map<const Look*, Verdict> verdicts_;
};

}  // namespace

void CheckFallbacks(Outcome& outcome) {
  const std::set<std::string_view> pod_keys = PodTopologyKeys(outcome);
  for (const Host& host : outcome.hosts) {
    if (host.planned != nullptr) FallbackCheck(outcome, host, pod_keys).Run();
  }
}

}  // namespace stowage::verify
