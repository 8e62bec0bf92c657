// Merges interchangeable pods into classes, and finds the classes that must be placed together.
#include "absl/container/flat_hash_map.h"
#include "core/problem/graph.h"
#include "core/solver/compile/draft.h"

namespace stowage::core::solver {
namespace {

Precedence PrecedenceOf(const Draft& draft, const PodSet& pods) {
  if (pods.role == PodRole::kHeadroom) return {1, 0};
  const bool filler = pods.spec.priority < draft.problem.settings.priority_cutoff.value_or(pods.spec.priority);
  return {filler ? 2 : 0, -int64_t{pods.spec.priority}};
}

// The shape, less the profiles that lack a key in which the pods must share a domain, or less all of them if their
// group cannot be had.
int NarrowedShape(Draft& draft, const SetDraft& set, const std::vector<int>& group_pods) {
  Model& model = draft.model;
  Shape shape = model.shapes[set.shape];
  const bool hopeless = set.group >= 0 && group_pods[set.group] < model.group_minimums[set.group];
  shape.allowed = shape.allowed.Where([&](ProfileId profile) {
    return !hopeless && std::ranges::all_of(set.roles, [&](const TermRole& role) {
      const Term& term = model.terms[role.term];
      return term.type != Term::Type::kTogether || term.scope == kHostScope ||
             model.scopes[term.scope].domain_of[profile] >= 0;
    });
  });
  if (shape.allowed == model.shapes[set.shape].allowed) return set.shape;
  model.shapes.push_back(std::move(shape));
  Amount* size = model.sizes.AddRow();
  std::copy_n(model.sizes[set.shape], model.dims, size);
  return static_cast<int>(model.shapes.size()) - 1;
}

void SplitRoles(const Model& model, const std::vector<TermRole>& roles, PodClass& pod_class) {
  for (const TermRole& role : roles) {
    const Term& term = model.terms[role.term];
    (term.scope == kHostScope ? pod_class.host_roles : pod_class.domain_roles).push_back(role);
    const bool caps = term.type == Term::Type::kCap || (term.type == Term::Type::kSpread && term.scope == kHostScope);
    if (!caps || term.grace > 0 || !role.owner || !role.member) continue;
    // A node without the key lies in no domain, and so under no cap.
    if (term.scope != kHostScope && Contains(model.scopes[term.scope].domain_of, -1)) continue;
    pod_class.wanted_host_cap = std::min(pod_class.wanted_host_cap, term.limit);
    if (term.weight == 0 || term.weight == kPolicyWeight)
      pod_class.policy_host_cap = std::min(pod_class.policy_host_cap, term.limit);
    if (term.weight == 0) pod_class.host_cap = std::min(pod_class.host_cap, term.limit);
  }
}

void MergeSets(Draft& draft) {
  Model& model = draft.model;
  std::map<Precedence, int> levels;
  std::vector<int> group_pods(model.group_minimums.size());
  for (size_t s = 0; s < draft.problem.pods.size(); ++s) {
    const SetDraft& set = draft.sets[s];
    if (set.pending == 0) continue;
    levels.try_emplace(PrecedenceOf(draft, draft.problem.pods[s]));
    if (set.group >= 0 && model.shapes[set.shape].allowed.Any()) group_pods[set.group] += set.pending;
  }
  for (auto& [precedence, level] : levels) {
    level = model.levels++;
    model.precedences.push_back(precedence);
    if (precedence.first < 2) ++model.buying_levels;
  }
  absl::flat_hash_map<std::string, ClassId> ids;
  ids.reserve(model.shapes.size());
  model.classes.reserve(model.shapes.size());
  Signature signature;
  for (size_t s = 0; s < draft.problem.pods.size(); ++s) {
    const SetDraft& set = draft.sets[s];
    if (set.pending == 0) continue;
    const int level = levels[PrecedenceOf(draft, draft.problem.pods[s])];
    signature.Restart() << set.shape << level << set.affinity << set.group;
    for (const TermRole& role : set.roles)
      signature << int64_t{role.term.index()} * 4 + (role.owner ? 2 : 0) + (role.member ? 1 : 0);
    const auto [id, added] = Intern(ids, signature.text());
    if (added) {
      PodClass pod_class{.shape = NarrowedShape(draft, set, group_pods),
                         .level = level,
                         .buys = level < model.buying_levels,
                         .affinity = set.affinity,
                         .group = set.group};
      SplitRoles(model, set.roles, pod_class);
      model.classes.push_back(std::move(pod_class));
    }
    model.classes[id].count += set.pending;
    model.classes[id].sets.push_back(static_cast<int>(s));
  }
}

template <typename Visitor>
void ForEachRole(const Model& model, Visitor visit) {
  for (const ClassId c : model.classes.ids()) {
    for (const TermRole& role : model.classes[c].host_roles) visit(c, role);
    for (const TermRole& role : model.classes[c].domain_roles) visit(c, role);
  }
}

// By vertex, whether it lies on a cycle or leads to one.
std::vector<bool> LeadsToCycle(int vertices, Edges edges) {
  const std::vector<int> before = StrongComponents(vertices, edges);
  // With a hub that every cycle leads to and that leads everywhere, these vertices are the hub's component.
  const int hub = vertices;
  for (const auto& [from, to] : Edges(edges)) {
    if (before[from] == before[to]) edges.emplace_back(from, hub);
  }
  for (int vertex = 0; vertex < vertices; ++vertex) edges.emplace_back(hub, vertex);
  const std::vector<int> after = StrongComponents(vertices + 1, edges);
  std::vector<bool> leads(vertices);
  for (int vertex = 0; vertex < vertices; ++vertex) leads[vertex] = after[vertex] == after[hub];
  return leads;
}

void FindAffinityCycles(Model& model) {
  const int affinities = static_cast<int>(model.affinities.size());
  if (affinities == 0) return;
  std::multimap<TermId, int> affinities_of_term;
  for (int id = 0; id < affinities; ++id) affinities_of_term.emplace(model.affinities[id].terms.front(), id);
  std::vector<std::vector<ClassId>> partners(affinities);
  Edges waits;
  ForEachRole(model, [&](ClassId c, const TermRole& role) {
    for (auto [at, end] = affinities_of_term.equal_range(role.term); at != end && role.member; ++at) {
      partners[at->second].push_back(c);
      if (model.classes[c].affinity >= 0) waits.emplace_back(at->second, model.classes[c].affinity);
    }
  });
  const std::vector<bool> cyclic = LeadsToCycle(affinities, waits);
  std::erase_if(waits, [&](const auto& edge) { return !cyclic[edge.second]; });
  const std::vector<int> component = ConnectedComponents(affinities, waits);
  std::map<int, int> ids;
  for (int id = 0; id < affinities; ++id) {
    if (!cyclic[id]) continue;
    RequiredAffinity& affinity = model.affinities[id];
    affinity.cycle = Intern(ids, component[id]).first;
    model.cycles.resize(ids.size());
    for (const TermId term : affinity.terms)
      model.cycles[affinity.cycle].by_host |= model.terms[term].scope == kHostScope;
    for (const ClassId c : partners[id]) {
      model.classes[c].partner_of.push_back(id);
      model.classes[c].cycles.push_back(affinity.cycle);
    }
  }
  for (PodClass& pod_class : model.classes) {
    if (pod_class.affinity >= 0 && cyclic[pod_class.affinity])
      pod_class.cycles.push_back(model.affinities[pod_class.affinity].cycle);
    SortUnique(pod_class.cycles);
  }
}

void FindUnits(Model& model) {
  // The vertices are the classes, then the terms and the groups that tie them.
  const int classes = static_cast<int>(model.classes.size());
  const int first_group = classes + static_cast<int>(model.terms.size());
  Edges ties;
  ForEachRole(model, [&](ClassId c, const TermRole& role) {
    if (model.terms[role.term].attracts()) ties.emplace_back(c.index(), classes + role.term.index());
  });
  for (const ClassId c : model.classes.ids()) {
    if (model.classes[c].group >= 0) ties.emplace_back(c.index(), first_group + model.classes[c].group);
  }
  if (ties.empty()) return;
  std::sort(ties.begin(), ties.end());
  const std::vector<int> component =
      ConnectedComponents(first_group + static_cast<int>(model.group_minimums.size()), ties);
  std::map<int, int> ids;
  for (const auto& [vertex, tie] : ties) {
    const ClassId c(vertex);
    if (model.classes[c].unit >= 0) continue;
    model.classes[c].unit = Intern(ids, component[vertex]).first;
    model.units.resize(ids.size());
    model.units[model.classes[c].unit].classes.push_back(c);
  }
  ForEachRole(model, [&](ClassId c, const TermRole& role) {
    if (!model.terms[role.term].attracts()) return;
    Unit& unit = model.units[model.classes[c].unit];
    const int scope = model.terms[role.term].scope;
    unit.by_host = unit.by_host || scope == kHostScope;
    if (scope != kHostScope) unit.scopes.insert(scope);
  });
}

void FindPortableUnits(Model& model) {
  if (std::ranges::none_of(model.units, &Unit::by_host)) return;
  const IdVector<TermId, bool> resident = model.TermsWithResidents();
  for (Unit& unit : model.units) unit.portable = unit.by_host;
  ForEachRole(model, [&](ClassId c, const TermRole& role) {
    const Term& term = model.terms[role.term];
    if (term.attracts() && term.scope == kHostScope && resident[role.term])
      model.units[model.classes[c].unit].portable = false;
  });
}

void FindPartitions(Model& model) {
  std::map<std::set<int>, int> ids;
  for (PodClass& pod_class : model.classes) {
    if (pod_class.domain_roles.empty()) continue;
    std::set<int> scopes;
    for (const TermRole& role : pod_class.domain_roles) scopes.insert(model.terms[role.term].scope);
    const auto [id, added] = Intern(ids, scopes);
    pod_class.partition = id;
    if (!added) continue;
    std::vector<ProfileSet>& parts = model.partitions.emplace_back();
    std::map<std::vector<int>, int> part_ids;
    for (const ProfileId p : model.profiles.ids()) {
      std::vector<int> domains;
      domains.reserve(scopes.size());
      for (const int scope : scopes) domains.push_back(model.scopes[scope].domain_of[p]);
      const int part = Intern(part_ids, domains).first;
      parts.resize(part_ids.size(), model.NoProfiles());
      parts[part].Set(p);
    }
  }
}

// A dimension that no node limits can overstate nothing.
void SettleCompleteness(Model& model) {
  std::erase_if(model.overstated_dims, [&](int d) {
    return std::ranges::all_of(model.options.ids().ToVector(),
                               [&](OptionId option) { return model.room[option][d] >= kUnlimited; });
  });
  model.complete = model.complete && model.overstated_dims.empty() && model.levels == model.buying_levels;
}

}  // namespace

void CompileClasses(Draft& draft) {
  MergeSets(draft);
  FindAffinityCycles(draft.model);
  FindUnits(draft.model);
  FindPortableUnits(draft.model);
  FindPartitions(draft.model);
  SettleCompleteness(draft.model);
}

}  // namespace stowage::core::solver
