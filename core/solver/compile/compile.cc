#include "core/solver/compile/compile.h"

#include <limits>

#include "core/solver/compile/draft.h"

namespace stowage::core::solver {
namespace {

Model CompileAllBut(const Cluster& cluster, const Relaxations& without, const Surroundings& around,
                    const std::set<size_t>& barred, Stopper* stopper) {
  Draft draft{.cluster = cluster,
              .problem = cluster.problem(),
              .without = without,
              .around = around,
              .barred = barred,
              .stopper = stopper};
  CompileShapes(draft);
  CompileRunningNodes(draft);
  CompileOfferings(draft);
  JudgeSelectors(draft);
  AddLaxCopies(draft);
  CompilePoolSpreads(draft);
  CompileTerms(draft);
  CompileProfiles(draft);
  ChooseOptions(draft);
  CompileClasses(draft);
  if (draft.cut_short) draft.model.static_shortfalls.clear();
  return std::move(draft.model);
}

// Whether a running node has room for the class, and no pod that it refuses.
bool Welcomes(const Model& model, OptionId option, const PodClass& pod_class) {
  const Residents& residents = model.node_residents[model.options[option].node];
  const auto refuses = [&](const TermRole& role) {
    const Term& term = model.terms[role.term];
    return role.owner && term.type == Term::Type::kCap && term.weight == 0 && Contains(residents, role.term);
  };
  return Fits(model.sizes[pod_class.shape], model.room[option], model.dims) &&
         std::ranges::none_of(pod_class.host_roles, refuses);
}

bool FitsSomewhere(const Model& model, const PodClass& pod_class) {
  const auto takes = [&](ProfileId id) {
    const Profile& profile = model.profiles[id];
    return !profile.existing ||
           std::ranges::any_of(profile.options, [&](OptionId option) { return Welcomes(model, option, pod_class); });
  };
  return model.shapes[pod_class.shape].allowed.Where(takes).Any();
}

bool GetsNewNodes(const Model& model, const PodClass& pod_class) {
  return model.shapes[pod_class.shape].allowed.Where([&](ProfileId id) { return !model.profiles[id].existing; }).Any();
}

int PodsThatGetNewNodes(const Model& model) {
  int pods = 0;
  for (const PodClass& pod_class : model.classes) pods += GetsNewNodes(model, pod_class) ? pod_class.count : 0;
  return pods;
}

// The sets that fit nowhere and own a rule between pods, if any other set can get no new node.
std::set<size_t> Spoilers(const Model& model, bool host_rules_only) {
  std::set<size_t> spoilers;
  bool victims = false;
  for (const PodClass& pod_class : model.classes) {
    const bool fits = FitsSomewhere(model, pod_class);
    const bool has_rules = std::ranges::any_of(pod_class.host_roles, &TermRole::owner) ||
                           (!host_rules_only && std::ranges::any_of(pod_class.domain_roles, &TermRole::owner));
    if (!fits && has_rules && pod_class.group < 0) {
      spoilers.insert(pod_class.sets.begin(), pod_class.sets.end());
    } else if (!GetsNewNodes(model, pod_class)) {
      victims = true;
    }
  }
  return victims ? spoilers : std::set<size_t>();
}

}  // namespace

OptionId Model::CopyOption(OptionId option) {
  Amount* copy = room.AddRow();
  std::copy_n(room[option], dims, copy);
  return options.Add(options[option]);
}

IdVector<TermId, bool> Model::TermsWithResidents() const {
  IdVector<TermId, bool> has(terms.size());
  for (const Residents& residents : node_residents) {
    for (const TermId term : residents) has[term] = true;
  }
  for (const Profile& profile : profiles) {
    for (const TermId term : profile.daemons) has[term] = true;
  }
  return has;
}

double Model::ShareOfPrice(const Amount* size, const std::vector<OptionId>& among, int64_t NodeOption::*price) const {
  double least = std::numeric_limits<double>::infinity();
  for (const OptionId option : among) {
    const Amount* space = room[option];
    if (!Fits(size, space, dims)) continue;
    // The largest share, as a fraction, so that there is one division for each option.
    double part = 0;
    double whole = 1;
    for (int d = 0; d < dims; ++d) {
      if (static_cast<double>(size[d]) * whole <= part * static_cast<double>(space[d])) continue;
      part = static_cast<double>(size[d]);
      whole = static_cast<double>(space[d]);
    }
    least = std::min(least, static_cast<double>(std::max<int64_t>(options[option].*price, 1)) * part / whole);
  }
  return least;
}

Model Compile(const Cluster& cluster, const Relaxations& without, const Surroundings& around, Stopper* stopper) {
  Model model = CompileAllBut(cluster, without, around, {}, stopper);
  if (std::ranges::none_of(cluster.pools(), HasMinValues)) return model;
  // A fallback must keep all that rules between pods read, so the rule of a pod that is refused anyway can leave a
  // pool short of its `min_values` for other pods too.
  for (const std::set<size_t>& spoilers : {Spoilers(model, true), Spoilers(model, false)}) {
    if (spoilers.empty()) continue;
    Model freed = CompileAllBut(cluster, without, around, spoilers, stopper);
    if (PodsThatGetNewNodes(freed) > PodsThatGetNewNodes(model)) model = std::move(freed);
  }
  return model;
}

}  // namespace stowage::core::solver
