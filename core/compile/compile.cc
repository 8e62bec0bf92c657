#include "core/compile/compile.h"

#include <limits>

#include "core/compile/draft.h"

namespace stowage::core {

namespace {

Model CompileAllBut(const Cluster& cluster, Relaxations without, const std::set<size_t>& barred) {
  Draft draft{.cluster = cluster, .problem = cluster.problem(), .without = without, .barred = barred};
  CompileShapes(draft);
  CompileRunningNodes(draft);
  CompileOfferings(draft);
  JudgeSelectors(draft);
  AddLaxViews(draft);
  CompilePoolSpreads(draft);
  CompileTerms(draft);
  CompileProfiles(draft);
  ChooseKinds(draft);
  CompileClasses(draft);
  return std::move(draft.model);
}

// A fallback must keep all that rules between pods read, so one pod's rule can leave a pool short of its `min_values`
// for every pod. These are the sets with such rules that fit nowhere themselves, if any other set fits nowhere either.
std::set<size_t> Spoilers(const Cluster& cluster, const Model& model) {
  std::set<size_t> spoilers;
  bool victims = false;
  for (const PodClass& pod_class : model.classes) {
    if (model.shapes[pod_class.shape].allowed.Any()) continue;
    const auto owns = [](const Link& link) { return link.owner; };
    const bool has_rules = std::any_of(pod_class.host_links.begin(), pod_class.host_links.end(), owns) ||
                           std::any_of(pod_class.domain_links.begin(), pod_class.domain_links.end(), owns);
    if (has_rules && pod_class.gang < 0) spoilers.insert(pod_class.sets.begin(), pod_class.sets.end());
    victims = victims || !has_rules;
  }
  if (!victims || std::none_of(cluster.pools().begin(), cluster.pools().end(), HasMinValues)) spoilers.clear();
  return spoilers;
}

}  // namespace

int Model::CopyKind(int kind) {
  kinds.push_back(Kind(kinds[kind]));
  Amount* copy = room.AddRow();
  std::copy_n(room[kind], dims, copy);
  return static_cast<int>(kinds.size()) - 1;
}

double Model::ShareOfPrice(const Amount* size, const std::vector<int>& among, int64_t Kind::*price) const {
  double least = std::numeric_limits<double>::infinity();
  for (const int kind : among) {
    const Amount* space = room[kind];
    if (!Fits(size, space, dims)) continue;
    // The largest share, as a fraction, so that there is one division for each kind.
    double part = 0;
    double whole = 1;
    for (int d = 0; d < dims; ++d) {
      if (static_cast<double>(size[d]) * whole <= part * static_cast<double>(space[d])) continue;
      part = static_cast<double>(size[d]);
      whole = static_cast<double>(space[d]);
    }
    least = std::min(least, static_cast<double>(std::max<int64_t>(kinds[kind].*price, 1)) * part / whole);
  }
  return least;
}

Model Compile(const Cluster& cluster, Relaxations without) {
  Model model = CompileAllBut(cluster, without, {});
  const std::set<size_t> spoilers = Spoilers(cluster, model);
  return spoilers.empty() ? std::move(model) : CompileAllBut(cluster, without, spoilers);
}

}  // namespace stowage::core
