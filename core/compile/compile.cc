#include "core/compile/compile.h"

#include <limits>

#include "core/compile/draft.h"

namespace stowage::core {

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
  Draft draft{.cluster = cluster, .problem = cluster.problem(), .without = without};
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

}  // namespace stowage::core
