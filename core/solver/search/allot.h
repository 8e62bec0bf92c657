// Divides pods among topology domains before they have nodes, so that packing need only mind the rules of one host.
#pragma once

#include <functional>
#include <vector>

#include "core/solver/state/backlog.h"
#include "core/solver/state/context.h"

namespace stowage::core::solver {

// Narrows the demands so that, if all of them are placed, the rules over domains hold. Pods that no domain takes are
// left out. The state ends as it began.
std::vector<Demand> Allot(State& state, const std::vector<Demand>& wanted, Context& context);

// Takes the pods for which `lifts` holds off the hosts, as demands that keep them in the domains where they were.
// The pods of a portable unit that shared a host come as a bundle.
std::vector<Demand> Lift(State& state, const std::vector<HostId>& hosts, const std::function<bool(ClassId)>& lifts);

// The left-out pods of the classes, free to go wherever they are allowed and `where`, if not null, lets them.
std::vector<Demand> LeftOutOf(const State& state, const std::vector<ClassId>& classes,
                              const ProfileSet* where = nullptr);

// How good the best of the profiles is for a pod: its penalty, tier and share of a price. Lower is better.
using Appeal = std::tuple<int, int, double>;
Appeal AppealOf(const State& state, ClassId pod_class, const ProfileSet& profiles);

}  // namespace stowage::core::solver
