// Restates the rules between pods as terms. Each type of rule has one class here, which CompileTerms calls; nothing
// else in the solver knows the types.
#include "core/problem/replicas.h"
#include "core/solver/compile/term_builder.h"

namespace stowage::core::solver {
namespace {

// What the class of each type of rule has to work with.
struct Lowering {
  Draft& draft;
  TermBuilder& terms;
  SelectorIndex& index = terms.index();

  // Calls visit(rule, variant) for the set's rules of a type. Two like preferences of a pod must both count, so each
  // gets its position as a variant.
  template <typename Visitor>
  void ForEachRule(int set, PodRule::Type type, Visitor visit) const {
    int position = 0;
    for (const PodRule& rule : draft.sets[set].workload->rules) {
      if (rule.type != type) continue;
      if (rule.required() || (draft.prefers() && draft.sets[set].pending > 0))
        visit(rule, rule.required() ? 0 : position);
      ++position;
    }
  }
};

struct AntiAffinityTerms : Lowering {
  std::shared_ptr<Requirements> one_value = std::make_shared<Requirements>(1);

  void Add(int set) {
    ForEachRule(set, PodRule::Type::kAntiAffinity, [&](const PodRule& rule, int variant) {
      const Requirements* labels = rule.selector.labels.get();
      if (!rule.required() || labels == nullptr || labels->size() != 1 || labels->front().op != Operator::kIn) {
        return Refuse(set, rule, variant);
      }
      // One term for each value keeps a much-refused app a member of one term, not of thousands.
      PodRule narrow = rule;
      narrow.selector.labels = one_value;
      one_value->front().key = labels->front().key;
      for (const std::string& value : labels->front().values) {
        one_value->front().values.assign(1, value);
        Refuse(set, narrow, variant);
      }
    });
  }

  void Refuse(int set, const PodRule& rule, int variant) {
    const int refused = index.Select(rule);
    if (index.Selected(refused).empty()) return;
    const int scope = terms.ScopeOf(rule.key);
    if (draft.sets[set].resides && rule.required()) terms.Guard(set, scope, refused);
    if (draft.sets[set].pending == 0) return;
    const int limit = index.Contains(refused, set) ? 1 : 0;
    terms.Own(set, {.type = Term::Type::kCap, .scope = scope, .limit = limit, .weight = rule.weight}, refused, variant);
  }
};

struct AffinityTerms : Lowering {
  std::map<std::vector<TermId>, int> affinity_ids;

  void Add(int set) {
    std::set<int> required_scopes;
    int preferences = 0;
    ForEachRule(set, PodRule::Type::kAffinity, [&](const PodRule& rule, int /*variant*/) {
      const int scope = terms.ScopeOf(rule.key);
      if (rule.required()) {
        required_scopes.insert(scope);
        return;
      }
      const int wanted = index.Select(rule);
      const int limit = index.Contains(wanted, set) ? 1 : 0;
      terms.Own(set, {.type = Term::Type::kNear, .scope = scope, .limit = limit, .weight = rule.weight}, wanted,
                ++preferences);
    });
    const std::optional<int> partners = index.Partners(set);
    if (!partners) return;
    // A pod that matches its own terms may be the first, so the count alone never faults it.
    const int limit = index.Contains(*partners, set) ? -1 : 0;
    RequiredAffinity affinity;
    for (const int scope : required_scopes) {
      affinity.terms.push_back(terms.Own(set, {.type = Term::Type::kNear, .scope = scope, .limit = limit}, *partners));
    }
    const auto [id, added] = Intern(affinity_ids, affinity.terms);
    if (added) draft.model.affinities.push_back(std::move(affinity));
    draft.sets[set].affinity = id;
  }
};

struct HostPortTerms : Lowering {
  std::map<int, std::vector<std::pair<int, const HostPort*>>> users;  // by port number
  std::map<std::tuple<int, std::string, std::string>, int> rivals_of_port;

  void Note(int set) {
    for (const HostPort& port : draft.sets[set].workload->spec.host_ports) users[port.port].emplace_back(set, &port);
  }

  void Add(int set) {
    for (const HostPort& port : draft.sets[set].workload->spec.host_ports) {
      const auto [at, added] = rivals_of_port.try_emplace(std::tuple{port.port, port.protocol, port.ip});
      if (added) {
        std::vector<int> rivals;
        for (const auto& [user, other] : users[port.port]) {
          if (port.ConflictsWith(*other) && (rivals.empty() || rivals.back() != user)) rivals.push_back(user);
        }
        at->second = index.Number(std::move(rivals));
      }
      terms.Own(set, {.type = Term::Type::kCap, .limit = 1}, at->second);
    }
  }
};

struct SpreadTerms : Lowering {
  enum class Regions { kAll, kHome, kAway };

  absl::flat_hash_map<std::tuple<int, bool, bool, bool, std::string_view, Regions>, int> scopes;
  absl::flat_hash_map<std::pair<int, int>, std::vector<char>> domains_of_shape;
  std::map<std::pair<std::vector<char>, int>, int> variants;

  void Add(int set) {
    ForEachRule(set, PodRule::Type::kSpread, [&](const PodRule& rule, int variant) {
      const int counted = index.Select(rule);
      if (index.Selected(counted).empty()) return;
      Term term{.type = Term::Type::kSpread,
                .limit = SkewToMeet(draft.problem, rule, index.Selected(counted)),
                .weight = rule.weight};
      const auto own_over = [&](Regions regions) {
        term.scope = ScopeOf(draft.sets[set], rule, regions);
        term.min_domains = rule.min_domains;
        term.always_counts = DomainsOf(term.scope, draft.sets[set].shape);
        terms.Own(set, term, counted, Intern(variants, std::pair{term.always_counts, variant}).first);
      };
      if (rule.key == kHostnameLabel) {
        terms.Own(set, term, counted, variant);
        if (term.limit > rule.max_skew && rule.max_skew == 1) KeepEven(set, term, counted, variant);
      } else if (!rule.required() && draft.selectors[draft.model.shapes[draft.sets[set].shape].selector].stays_home) {
        own_over(Regions::kHome);
        own_over(Regions::kAway);
      } else {
        own_over(Regions::kAll);
      }
    });
  }

  // Of 7 pods over 3 hosts, only one host may have 3.
  void KeepEven(int set, Term term, int counted, int variant) {
    const int hosts = draft.problem.policy.soft_spread_hosts;
    term.grace = static_cast<int>(ReplicasAmong(draft.problem, index.Selected(counted)) % hosts);
    --term.limit;
    if (term.grace > 0 && term.grace < hosts - 1) terms.Own(set, term, counted, variant);
  }

  int ScopeOf(const SetDraft& set, const PodRule& rule, Regions regions) {
    const auto [at, added] =
        scopes.try_emplace(std::tuple{draft.model.shapes[set.shape].selector, rule.required(), rule.honor_node_affinity,
                                      rule.honor_node_taints, rule.key, regions});
    const auto counts = [&](const LabelSet& label_set) {
      return (regions == Regions::kAll || draft.IsAway(label_set) == (regions == Regions::kAway)) &&
             set.workload->SpreadCounts(rule, label_set.labels, *label_set.taints);
    };
    if (added) at->second = terms.ScopeOf(rule.key, counts);
    return at->second;
  }

  // The domains of running nodes, and those where a pool could launch a node for the pod.
  const std::vector<char>& DomainsOf(int scope, int shape) {
    const Model& model = draft.model;
    const auto [at, added] = domains_of_shape.try_emplace(std::pair{scope, shape}, model.scopes[scope].domains);
    std::vector<char>& counts = at->second;
    const SelectorDraft& selector = draft.selectors[model.shapes[shape].selector];
    for (size_t v = 0; v < draft.label_sets.size() && added; ++v) {
      const int domain = draft.scope_domains[scope][v];
      if (domain < 0 || counts[domain] != 0) continue;
      const LabelSet& label_set = draft.label_sets[v];
      counts[domain] = static_cast<char>(
          label_set.existing || (selector.PenaltyAt(v) >= 0 && model.AnyHolds(label_set.options, model.sizes[shape])));
    }
    return counts;
  }
};

// The sets that name one claim or one group, and all that any of them asks of it.
struct Sharers {
  std::vector<int> sets;
  std::set<std::string_view> keys;
  bool single_pod = false;
};

struct SharedNameTerms : Lowering {
  std::map<std::pair<std::string_view, std::string_view>, Sharers> by_name;

  void Note(int set, PodRule::Type type) {
    ForEachRule(set, type, [&](const PodRule& rule, int /*variant*/) {
      Sharers& sharers = by_name[{rule.selector.home, rule.name}];
      if (sharers.sets.empty() || sharers.sets.back() != set) sharers.sets.push_back(set);
      if (!rule.key.empty()) sharers.keys.insert(rule.key);
      sharers.single_pod = sharers.single_pod || rule.single_pod;
    });
  }

  void KeepTogether(const Sharers& sharers) {
    for (const std::string_view key : sharers.keys) {
      terms.OwnAll(sharers.sets, {.type = Term::Type::kTogether, .scope = terms.ScopeOf(key)});
    }
  }
};

struct ClaimTerms : SharedNameTerms {
  void AddAll() {
    for (const auto& [name, claim] : by_name) {
      if (claim.single_pod)
        terms.OwnAll(claim.sets, {.type = Term::Type::kCap, .scope = terms.ScopeOf(""), .limit = 1});
      KeepTogether(claim);
    }
  }
};

struct GroupTerms : SharedNameTerms {
  void AddAll() {
    for (const auto& [name, group] : by_name) {
      int pending = 0;
      int running = 0;
      int size = 0;
      int min_count = 0;
      for (const int member : group.sets) {
        const SetDraft& set = draft.sets[member];
        pending += set.pending;
        for (const RunningPod& pod : set.running) running += pod.terminating ? 0 : 1;
        size = std::max(size, set.workload->spec.group.size);
        min_count = std::max(min_count, set.workload->spec.group.min_count);
      }
      if (pending == 0) continue;
      for (const int member : group.sets)
        draft.sets[member].group = static_cast<int>(draft.model.group_minimums.size());
      const int minimum = min_count > 0 ? min_count - running : pending;
      draft.model.group_minimums.push_back(pending + running < size ? pending + 1 : minimum);
      KeepTogether(group);
    }
  }
};

void SettleResidents(Draft& draft) {
  Model& model = draft.model;
  model.node_residents.resize(draft.problem.nodes.size());
  for (const SetDraft& set : draft.sets) {
    for (const TermId term : set.resident_terms) {
      const bool spread = model.terms[term].type == Term::Type::kSpread;
      for (const RunningPod& pod : set.running) {
        if (!spread || !pod.terminating) model.node_residents[pod.node].push_back(term);
      }
    }
  }
}

}  // namespace

void ListNeededKeys(const Workload& workload, SelectorDraft& selector) {
  // A node that lacks the key of one soft spread counts for none of them.
  std::pair<std::vector<std::string_view>, int> soft_spreads;
  for (const PodRule& rule : workload.rules) {
    if (rule.type != PodRule::Type::kAffinity && rule.type != PodRule::Type::kSpread) continue;
    if (rule.required()) {
      selector.required_keys.push_back(rule.key);
    } else if (rule.type == PodRule::Type::kAffinity) {
      selector.wanted_keys.emplace_back(std::vector{rule.key}, rule.weight);
    } else {
      soft_spreads.first.push_back(rule.key);
      soft_spreads.second += rule.weight;
    }
  }
  selector.soft_spread_weight = soft_spreads.second;
  if (soft_spreads.second > 0) selector.wanted_keys.push_back(std::move(soft_spreads));
}

void CompileTerms(Draft& draft) {
  TermBuilder terms(draft);
  const Lowering lowering{draft, terms};
  AntiAffinityTerms anti_affinities{lowering};
  AffinityTerms affinities{lowering};
  HostPortTerms ports{lowering};
  SpreadTerms spreads{lowering};
  ClaimTerms claims{{lowering}};
  GroupTerms groups{{lowering}};
  for (int set = 0; set < std::ssize(draft.sets); ++set) {
    if (!draft.sets[set].present()) continue;
    ports.Note(set);
    claims.Note(set, PodRule::Type::kClaim);
    groups.Note(set, PodRule::Type::kGroup);
  }
  for (int set = 0; set < std::ssize(draft.sets); ++set) {
    anti_affinities.Add(set);
    if (draft.sets[set].pending == 0) continue;
    affinities.Add(set);
    ports.Add(set);
    spreads.Add(set);
  }
  claims.AddAll();
  groups.AddAll();
  AddReplicaTerms(draft, terms);
  SettleResidents(draft);
}

}  // namespace stowage::core::solver
