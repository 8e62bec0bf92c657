#include "core/solver/bound/rivals.h"

namespace stowage::core::solver {
namespace {

// By selector.
std::vector<int> LeastPenalties(const Model& model) {
  std::vector<int> least;
  least.reserve(model.selectors.size());
  for (const Selector& selector : model.selectors)
    least.push_back(selector.penalty.empty() ? 0 : selector.LeastPenalty(selector.admitted));
  return least;
}

}  // namespace

Premises Premises::Of(const State& state) {
  const Model& model = state.model();
  Premises premises{.keeps_policy = state.faults().penalty < kPolicyWeight};
  for (const HostId host : state.NewHosts())
    premises.last_tier = std::max(premises.last_tier, state.ProfileOf(host).tier);
  const std::vector<int> least = LeastPenalties(model);
  int64_t total = 0;
  for (const ClassId c : model.classes.ids()) {
    premises.placed.push_back(state.Placed(c));
    total += int64_t{least[model.ShapeOfClass(c).selector]} * state.Placed(c);
  }
  premises.least_penalty = total == state.faults().penalty;
  return premises;
}

Rivals::Rivals(const Model& model, const Premises& premises) : model_(model), premises_(premises) {
  const std::vector<int> least = LeastPenalties(model);
  where_.reserve(model.shapes.size());
  for (const Shape& shape : model.shapes) {
    const Selector& selector = model.selectors[shape.selector];
    const auto pays_least = [&](ProfileId profile) { return selector.PenaltyAt(profile) == least[shape.selector]; };
    const bool choosy = premises.least_penalty && !selector.penalty.empty();
    where_.push_back(choosy ? shape.conceivable.Where(pays_least) : shape.conceivable);
  }
  ProfileSet profiles = model.NoProfiles();
  for (const ClassId c : model.classes.ids()) {
    if (Placed(c) > 0) profiles |= Where(c);
  }
  profiles.ForEach([&](ProfileId p) {
    const Profile& profile = model.profiles[p];
    if (profile.existing)
      running_options_.insert(running_options_.end(), profile.options.begin(), profile.options.end());
    for (const OptionId option : profile.bound_options) {
      if (profile.tier <= premises.last_tier || model.options[option].spend == 0 || profile.static_pool)
        new_options_.push_back(option);
    }
  });
}

int Rivals::CapOf(ClassId id) const {
  const PodClass& pod_class = model_.classes[id];
  const int cap = premises_.keeps_policy ? pod_class.policy_host_cap : pod_class.host_cap;
  return std::max(premises_.least_penalty ? pod_class.wanted_host_cap : cap, 1);
}

void Rivals::CopyTrueSize(ClassId pod_class, Amount* size) const {
  std::copy_n(model_.SizeOf(pod_class), model_.dims, size);
  for (const int d : model_.overstated_dims) size[d] = 0;
}

}  // namespace stowage::core::solver
