// Merges the label sets that no rule tells apart into profiles.
#include "absl/container/flat_hash_map.h"
#include "core/problem/specialty.h"
#include "core/solver/compile/draft.h"

namespace stowage::core::solver {
namespace {

Residents DaemonResidents(const Draft& draft, const LabelSet& label_set) {
  Residents residents;
  for (const int daemon : label_set.daemons) {
    for (const TermId term : draft.sets[draft.cluster.WorkloadOfDaemon(daemon)].resident_terms)
      residents.push_back(term);
  }
  return residents;
}

// By label set, the specialty of its types if its pool has others too and names none of them; else null.
std::vector<const std::string*> AvoidedSpecialties(const Draft& draft, const Specialties& specialties) {
  std::vector<const std::string*> avoided(draft.label_sets.size());
  std::vector<bool> has_ordinary(draft.cluster.pools().size());
  for (size_t v = 0; v < avoided.size(); ++v) {
    const LabelSet& label_set = draft.label_sets[v];
    if (label_set.existing || label_set.options.empty()) continue;
    const auto offering = [&](OptionId option) { return draft.model.options[option].offering; };
    const auto named = [&](OptionId option) {
      return specialties.Names(draft.cluster.pools()[label_set.pool], offering(option));
    };
    const std::string* kind = specialties.Of(offering(label_set.options.front()));
    if (kind == nullptr) has_ordinary[label_set.pool] = true;
    if (kind != nullptr && std::ranges::none_of(label_set.options, named)) avoided[v] = kind;
  }
  for (size_t v = 0; v < avoided.size(); ++v) {
    if (avoided[v] == nullptr) continue;
    // A pool's minimum may take in all its types.
    const int pool = draft.label_sets[v].pool;
    const bool needs_all = !draft.without.specialty_rule_for.empty() && HasMinValues(draft.cluster.pools()[pool]);
    if (needs_all || !has_ordinary[pool]) avoided[v] = nullptr;
  }
  return avoided;
}

// Sorts label sets into the groups within which a node finds its fallbacks.
class Grouper {
 public:
  explicit Grouper(Draft& draft) : draft_(draft), required_scopes_(draft.model.scopes.size()) {
    for (const Term& term : draft.model.terms) {
      if (term.weight == 0 && term.scope != kHostScope) required_scopes_[term.scope] = true;
    }
  }

  void Assign(size_t v, const std::string* specialty, Profile& profile) {
    const LabelSet& label_set = draft_.label_sets[v];
    SpellDomains(v, /*required=*/false, signature_.Restart());
    profile.soft_domains = Intern(soft_ids_, signature_.text()).first;
    // A pool's minimum comes before preferences, so its fallbacks may lie in another domain of a soft rule.
    const bool crosses = !label_set.existing && HasMinValues(draft_.cluster.pools()[label_set.pool]);
    signature_.Restart() << label_set.existing << label_set.takes_pods << profile.pool << profile.own_labels
                         << profile.tier << (crosses ? -1 : profile.soft_domains)
                         << (specialty != nullptr ? *specialty : "");
    SpellDomains(v, /*required=*/true, signature_);
    if (!label_set.existing) {
      for (const TermId term : profile.daemons) signature_ << 2 << term.index();
      for (const LoadDraw& draw : label_set.load_draws) signature_ << 3 << draw.quota << draw.dim;
      SpellLabel(label_set, kRegionLabel, signature_);
    }
    const std::string* capacity_type = label_set.existing ? nullptr : FindLabel(label_set.labels, kCapacityTypeLabel);
    const int family = Intern(family_ids_, signature_.text()).first;
    profile.profile_group = Intern(group_ids_, std::pair(family, capacity_type != nullptr ? *capacity_type : "")).first;
  }

  void Finish() {
    draft_.model.profile_groups.resize(group_ids_.size());
    for (const auto& [key, group] : group_ids_) {
      const auto spot = group_ids_.find({key.first, kSpot});
      if (key.second != kSpot && spot != group_ids_.end()) draft_.model.profile_groups[group].spot_twin = spot->second;
    }
  }

 private:
  static void SpellLabel(const LabelSet& label_set, std::string_view key, Signature& signature) {
    const std::string* value = FindLabel(label_set.labels, key);
    value == nullptr ? signature << 0 : signature << 1 << *value;
  }

  // What the required rules between pods and nodes read of a label set, or what only the soft ones do.
  void SpellDomains(size_t v, bool required, Signature& signature) const {
    const LabelSet& label_set = draft_.label_sets[v];
    for (size_t scope = 0; scope < required_scopes_.size(); ++scope) {
      if (required_scopes_[scope] == required) signature << draft_.scope_domains[scope][v];
    }
    for (const SpreadSlot& slot : label_set.spread_slots) {
      if ((draft_.model.pool_spreads[slot.spread].weight == 0) == required)
        signature << 1 << slot.spread << slot.domain;
    }
    if (label_set.existing) return;
    for (const std::string_view key : draft_.topology_keys) {
      if (draft_.required_keys.contains(key) == required) SpellLabel(label_set, key, signature);
    }
    for (const NodeSpread& spread : draft_.cluster.pools()[label_set.pool].spreads) {
      if (spread.required == required) SpellLabel(label_set, spread.topology_key, signature);
    }
  }

  Draft& draft_;
  std::vector<bool> required_scopes_;
  Signature signature_;
  absl::flat_hash_map<std::string, int> soft_ids_;
  absl::flat_hash_map<std::string, int> family_ids_;
  std::map<std::pair<int, std::string>, int> group_ids_;  // by family and capacity type
};

// What one selector makes of a label set that admits it.
struct Welcome {
  int selector;
  int penalty;
  bool named;  // it asks for these specialty types
};

// By label set.
std::vector<std::vector<Welcome>> WelcomesOf(const Draft& draft, const Specialties& specialties,
                                             const std::vector<const std::string*>& avoided) {
  std::vector<std::vector<Welcome>> welcomes(draft.label_sets.size());
  for (int s = 0; s < std::ssize(draft.selectors); ++s) {
    for (const auto& [v, penalty] : draft.selectors[s].admissions) {
      const LabelSet& label_set = draft.label_sets[v];
      const bool named =
          avoided[v] != nullptr && specialties.Names(*draft.selectors[s].spec, draft.cluster.pools()[label_set.pool],
                                                     draft.model.options[label_set.options.front()].offering);
      welcomes[v].push_back({s, penalty, named});
    }
  }
  return welcomes;
}

void Admit(Model& model, ProfileId profile, const Welcome& welcome) {
  Selector& selector = model.selectors[welcome.selector];
  selector.admitted.Set(profile);
  if (welcome.named) selector.named.Set(profile);
  if (welcome.penalty == 0) return;
  selector.penalty.resize(model.most_profiles);
  selector.penalty[profile] = welcome.penalty;
}

}  // namespace

void CompileProfiles(Draft& draft) {
  Model& model = draft.model;
  const auto is_idle = [](const LabelSet& label_set) {
    return !label_set.existing && (!label_set.takes_pods || label_set.options.empty());
  };
  std::set<Tier> tiers;
  for (const LabelSet& label_set : draft.label_sets) {
    if (!label_set.existing && !is_idle(label_set)) tiers.insert(draft.TierOf(label_set));
  }
  model.tiers = std::max(static_cast<int>(tiers.size()), 1);
  model.tier_names.assign(tiers.begin(), tiers.end());

  const Specialties specialties(draft.cluster);
  const std::vector<const std::string*> avoided = AvoidedSpecialties(draft, specialties);
  const std::vector<std::vector<Welcome>> welcomes = WelcomesOf(draft, specialties, avoided);
  Grouper grouper(draft);
  absl::flat_hash_map<std::string, ProfileId> profile_ids;
  IdVector<ProfileId, size_t> first_label_sets;
  Signature signature;
  for (size_t v = 0; v < draft.label_sets.size(); ++v) {
    const LabelSet& label_set = draft.label_sets[v];
    if (is_idle(label_set)) continue;
    Profile profile{.existing = label_set.existing,
                    .specialty = avoided[v] != nullptr,
                    .static_pool = !label_set.existing && draft.cluster.pools()[label_set.pool].replicas.has_value(),
                    .pool = label_set.existing ? -1 : label_set.pool,
                    .own_labels = label_set.own_labels,
                    .daemons = DaemonResidents(draft, label_set),
                    .load_draws = label_set.load_draws,
                    .spread_slots = label_set.spread_slots};
    if (!label_set.existing)
      profile.tier = static_cast<int>(std::distance(tiers.begin(), tiers.find(draft.TierOf(label_set))));
    grouper.Assign(v, avoided[v], profile);
    signature.Restart() << profile.profile_group << profile.soft_domains;
    for (const Welcome& each : welcomes[v])
      signature << (int64_t{each.selector} << 33) + 2 * int64_t{each.penalty} + (each.named ? 1 : 0);
    const auto [id, added] = Intern(profile_ids, signature.text());
    if (added) {
      model.profiles.push_back(std::move(profile));
      first_label_sets.push_back(v);
    }
    for (const OptionId option : label_set.options) {
      model.options[option].profile = id;
      model.profiles[id].options.push_back(option);
    }
  }
  grouper.Finish();

  // Each profile may yet get a fragile twin.
  model.most_profiles = 2 * model.profiles.size();
  model.selectors.assign(draft.selectors.size(), {.admitted = model.NoProfiles(), .named = model.NoProfiles()});
  for (const ProfileId p : first_label_sets.ids()) {
    if (!draft.label_sets[first_label_sets[p]].takes_pods) continue;
    for (const Welcome& welcome : welcomes[first_label_sets[p]]) Admit(model, p, welcome);
  }
  for (size_t scope = 0; scope < model.scopes.size(); ++scope) {
    for (const size_t v : first_label_sets) model.scopes[scope].domain_of.push_back(draft.scope_domains[scope][v]);
  }
}

}  // namespace stowage::core::solver
