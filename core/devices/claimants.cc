#include "core/devices/claimants.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "core/problem/graph.h"
#include "fmt/format.h"

namespace stowage::devices {
namespace {

// Kubernetes' limit.
constexpr int kMostUsersOfClaim = 256;

bool MayShare(const PodSet& set) { return set.role == PodRole::kManaged || set.role == PodRole::kBare; }

struct NamedClaim {
  const DeviceClaim* claim = nullptr;
  int id = 0;
  int users = 0;  // that are not terminating
  bool runs = false;
  const Node* node = nullptr;  // where it is allocated
  std::string_view reserved_for;
  bool awaits_binding = false;  // of the pod that it is reserved for
  int users_seen = 0;

  // Kubernetes frees a claim's devices when its last pod has gone.
  bool Stays() const {
    return node != nullptr && node->state != NodeState::kDeleting && node->state != NodeState::kInterrupted &&
           (runs || awaits_binding || reserved_for.empty());
  }
  bool TiesPods() const { return users > 1 && !Stays(); }
};

// Pods that must be on one node, for the claims that they share.
struct Sharers {
  std::vector<const DeviceClaim*> claims;
  std::string name;                               // of the first claim
  std::tuple<bool, int64_t, std::string> bearer;  // a running pod, else the most urgent: pending, -priority, name
  bool alike = true;                              // they ask for the same, so it is all one which of them comes first
};

// How one pod differs from its set.
struct Variant {
  std::vector<size_t> claims;  // those of the set's that it brings itself
  std::set<std::string> resources_met;
  std::set<std::string> pins;
  std::optional<int> sharers;
  bool bears = false;
  bool at_once = false;  // its extended resources are allocated with its claims
  bool crowds = false;

  auto operator<=>(const Variant&) const = default;
};

void Pin(const std::string& node, NodeAffinity& affinity) {
  if (affinity.empty()) return affinity.push_back({{kNodeNameField, Operator::kIn, {node}}});
  for (Requirements& term : affinity) {
    if (!term.empty()) term.push_back({kNodeNameField, Operator::kIn, {node}});
  }
}

class ClaimTaker {
 public:
  ClaimTaker(const std::set<std::string>& resources, Problem& problem) : resources_(resources), problem_(problem) {}

  Claimants Run() && {
    FindUsers();
    FindAllocations();
    FindSharers();
    std::vector<PodSet> sets;
    sets.reserve(problem_.pods.size());
    for (PodSet& set : problem_.pods) {
      const std::vector<Demand> of_resources = DemandsOfResources(resources_, set.spec);
      if (set.spec.device_claims.empty() && of_resources.empty()) {
        sets.push_back(std::move(set));
      } else {
        Split(set, of_resources, sets);
      }
    }
    problem_.pods = std::move(sets);
    return std::move(result_);
  }

 private:
  NamedClaim* Find(const PodSet& set, const DeviceClaim& claim) {
    const auto found = claim.name.empty() ? named_.end() : named_.find(set.namespace_name + '/' + claim.name);
    return found == named_.end() ? nullptr : &found->second;
  }

  template <typename Visit>
  void ForEachUse(Visit visit) {
    for (const PodSet& set : problem_.pods) {
      for (const DeviceClaim& claim : set.spec.device_claims) {
        if (NamedClaim* named = MayShare(set) ? Find(set, claim) : nullptr) visit(set, *named);
      }
    }
  }

  void FindUsers() {
    for (PodSet& set : problem_.pods) {
      std::set<std::string> names;
      std::erase_if(set.spec.device_claims,
                    [&](const DeviceClaim& each) { return !each.name.empty() && !names.insert(each.name).second; });
      if (names.empty() || !MayShare(set)) continue;
      for (int i = 0; i < set.replicas; ++i) set.pods.push_back({.name = fmt::format("{}-{}", set.name, i)});
      set.replicas = std::min(set.replicas, 0);
      for (const DeviceClaim& claim : set.spec.device_claims) {
        if (claim.name.empty()) continue;
        NamedClaim& named =
            named_
                .try_emplace(set.namespace_name + '/' + claim.name, NamedClaim{&claim, static_cast<int>(named_.size())})
                .first->second;
        for (const Pod& pod : set.pods) {
          named.users += pod.terminating ? 0 : 1;
          named.runs |= !pod.terminating && !pod.node.empty();
        }
      }
    }
  }

  void FindAllocations() {
    for (const Node& node : problem_.nodes) {
      for (const DeviceAllocation& each : node.allocations) {
        if (const auto found = named_.find(each.claim); found != named_.end()) {
          found->second.node = &node;
          found->second.reserved_for = each.pod;
        } else if (!each.pod.empty()) {
          node_of_own_claims_[each.pod] = &node;
        }
      }
    }
    ForEachUse([](const PodSet& set, NamedClaim& named) {
      if (named.runs || named.reserved_for.empty()) return;
      set.ForEachPending([&](const std::string& pod) { named.awaits_binding |= pod == named.reserved_for; });
    });
  }

  bool AskTheSame(const PodSpec& one, const PodSpec& other) const {
    const auto same_amount = [&](const std::string& name) {
      return one.requests.Get(name) == other.requests.Get(name);
    };
    return one.device_claims == other.device_claims && std::ranges::all_of(resources_, same_amount);
  }

  void FindSharers() {
    components_.emplace(static_cast<int>(named_.size()));
    std::map<const PodSet*, int> first_of_set;
    ForEachUse([&](const PodSet& set, const NamedClaim& named) {
      if (named.TiesPods()) components_->Connect(named.id, first_of_set.try_emplace(&set, named.id).first->second);
    });
    for (const auto& [name, named] : named_) {
      if (!named.TiesPods()) continue;
      Sharers& sharers = sharers_.try_emplace(components_->Root(named.id), Sharers{.name = name}).first->second;
      sharers.claims.push_back(named.claim);
      result_.exact &= sharers.claims.size() == 1;
    }
    std::map<int, const PodSpec*> samples;  // by component
    for (const auto& [set, claim] : first_of_set) {
      const int component = components_->Root(claim);
      const PodSpec& sample = *samples.try_emplace(component, &set->spec).first->second;
      sharers_.at(component).alike &= AskTheSame(set->spec, sample);
      auto& bearer = sharers_.at(component).bearer;
      for (const Pod& pod : set->pods) {
        decltype(Sharers::bearer) own = {pod.node.empty(), -int64_t{set->spec.priority},
                                         set->namespace_name + '/' + pod.name};
        if (!pod.terminating && (std::get<2>(bearer).empty() || own < bearer)) bearer = std::move(own);
      }
    }
  }

  const Node* NodeOfOwnClaims(const PodSet& set, const Pod& pod) const {
    if (node_of_own_claims_.empty()) return nullptr;
    const auto found = node_of_own_claims_.find(set.namespace_name + '/' + pod.name);
    return found == node_of_own_claims_.end() || (!pod.node.empty() && pod.node != found->second->name) ? nullptr
                                                                                                        : found->second;
  }

  static bool AllocatesFor(const Node* node, const Demand& demand) {
    return node != nullptr && node->allocatable.Get(demand.resource) == Quantity();
  }

  // `met` is set if the claims that it brings are allocated on the node where it runs.
  Variant VariantOf(const PodSet& set, const Pod& pod, const std::vector<Demand>& of_resources, bool& met) {
    Variant variant;
    const Node* own_node = NodeOfOwnClaims(set, pod);
    // The scheduler writes the allocation just before it binds.
    const bool being_bound = own_node != nullptr && pod.node.empty();
    if (being_bound) variant.pins.insert(own_node->name);
    for (const Demand& each : of_resources) {
      if (being_bound && AllocatesFor(own_node, each)) variant.resources_met.insert(each.resource);
    }
    met = own_node != nullptr;
    for (size_t at = 0; at < set.spec.device_claims.size(); ++at) {
      NamedClaim* named = MayShare(set) ? Find(set, set.spec.device_claims[at]) : nullptr;
      if (named == nullptr) {
        if (!being_bound) variant.claims.push_back(at);
        continue;
      }
      if (pod.terminating) continue;
      variant.crowds |= ++named->users_seen > kMostUsersOfClaim && pod.node.empty();
      if (named->TiesPods()) {
        variant.sharers = components_->Root(named->id);
        variant.bears = std::get<2>(sharers_.at(*variant.sharers).bearer) == set.namespace_name + '/' + pod.name;
        if (variant.bears && pod.node.empty() && sharers_.at(*variant.sharers).alike) variant.claims.push_back(at);
      } else if (named->Stays() && (named->users > 1 || pod.node.empty())) {
        variant.pins.insert(named->node->name);
      } else {
        variant.claims.push_back(at);
        met |= named->node != nullptr && named->node->name == pod.node;
      }
    }
    // Demands that are weighed apart can each come to weigh a whole node, and then the pod would fit nowhere.
    variant.at_once = pod.node.empty() && !variant.claims.empty() && !of_resources.empty();
    return variant;
  }

  void Tie(const Variant& variant, const Sharers& sharers, PodSpec& spec) {
    const std::string mark = std::string(kStandInPrefix) + sharers.name;
    spec.volumes.push_back({.claim = mark, .topology_key = kHostnameLabel});
    if (variant.bears) {
      spec.labels[mark] = "";
    } else if (std::ranges::count(spec.affinity, 0, &PodAffinityTerm::weight) > 0) {
      spec.unsupported.push_back("a required pod affinity beside the shared ResourceClaim " + sharers.name +
                                 " is not modelled");
    } else {
      spec.affinity.push_back({.topology_key = kHostnameLabel, .selector = Requirements{{mark, Operator::kExists}}});
    }
  }

  // The claims' demand comes first.
  Claimant Start(const PodSet& set, const Variant& variant, const std::vector<Demand>& of_resources,
                 std::vector<PodSet>& sets) {
    Claimant claimant{.set = sets.size()};
    PodSpec& spec = sets.emplace_back(PodSet{set.name, set.namespace_name, 0, {}, set.spec, set.role}).spec;
    spec.device_claims.clear();
    std::vector<const DeviceClaim*> claims;
    claims.reserve(variant.claims.size());
    for (const size_t at : variant.claims) claims.push_back(&set.spec.device_claims[at]);
    if (!claims.empty()) claimant.needs.push_back({Demand::OfClaims(claims)});
    for (const Demand& each : of_resources) {
      if (variant.resources_met.contains(each.resource)) continue;
      if (variant.at_once) {
        claimant.needs.front().demand.Include(each);
      } else {
        claimant.needs.push_back({each});
      }
    }
    for (const std::string& node : variant.pins) Pin(node, spec.node_affinity);
    if (variant.crowds)
      spec.unsupported.push_back(fmt::format("no more than {} pods can share a ResourceClaim", kMostUsersOfClaim));
    if (!variant.sharers) return claimant;
    const Sharers& sharers = sharers_.at(*variant.sharers);
    Tie(variant, sharers, spec);
    for (const DeviceClaim* claim : sharers.claims) {
      const auto is_it = [&](const DeviceClaim* each) { return each->name == claim->name; };
      if (variant.bears && std::ranges::none_of(claims, is_it)) claimant.needs.push_back({Demand::OfClaims({claim})});
    }
    return claimant;
  }

  void Split(PodSet& set, const std::vector<Demand>& of_resources, std::vector<PodSet>& sets) {
    std::map<Variant, size_t> claimants;
    const auto claimant_of = [&](const Variant& variant) -> Claimant& {
      const auto [entry, added] = claimants.try_emplace(variant, result_.all.size());
      return added ? result_.all.emplace_back(Start(set, variant, of_resources, sets)) : result_.all[entry->second];
    };
    bool met = false;
    if (set.replicas != 0 || set.pods.empty()) {
      const size_t index = claimant_of(VariantOf(set, Pod(), of_resources, met)).set;
      sets[index].replicas = set.replicas;
    }
    for (Pod& pod : set.pods) {
      const Variant variant = VariantOf(set, pod, of_resources, met);
      Claimant& claimant = claimant_of(variant);
      for (size_t at = 0; at < claimant.needs.size() && !pod.node.empty(); ++at) {
        auto& [demand, pods] = claimant.needs[at];
        const bool own_claims = at == 0 && !variant.claims.empty();
        if (own_claims ? met : !demand.resource.empty() && AllocatesFor(NodeOfOwnClaims(set, pod), demand))
          pods.insert(pod.name);
      }
      sets[claimant.set].pods.push_back(std::move(pod));
    }
  }

  const std::set<std::string>& resources_;
  Problem& problem_;
  std::map<std::string, NamedClaim> named_;                           // by "namespace/name"
  absl::flat_hash_map<std::string, const Node*> node_of_own_claims_;  // by pod
  std::optional<core::GrowingComponents> components_;                 // of named claims
  std::map<int, Sharers> sharers_;                                    // by component
  Claimants result_;
};

}  // namespace

std::vector<Demand> DemandsOfResources(const std::set<std::string>& resources, const PodSpec& spec) {
  std::vector<Demand> demands;
  for (const auto& [name, amount] : spec.requests) {
    if (amount <= Quantity() || !resources.contains(name)) continue;
    const int64_t count = (amount.millis() - 1) / 1000 + 1;
    demands.push_back(
        Demand::OfResource(name, static_cast<int>(std::min<int64_t>(count, std::numeric_limits<int16_t>::max()))));
  }
  return demands;
}

Claimants TakeClaims(const std::set<std::string>& resources, Problem& problem) {
  return ClaimTaker(resources, problem).Run();
}

}  // namespace stowage::devices
