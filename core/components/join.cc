// Puts the plans of components together.
#include "core/components/piece.h"
#include "core/problem/apply.h"

namespace stowage::core::components {
namespace {

// A component's bound may count on its rivals doing as well as it does on preferences and tiers. Where another
// component might do better than it has, a rival of the whole could give up as much here.
Money JoinBounds(const std::vector<Piece>& pieces) {
  const bool penalty_is_least =
      std::ranges::all_of(pieces, [](const Piece& each) { return each.planned.provisos.penalty_is_least; });
  const auto is_unsure = [&](const solver::Provisos& each) { return each.leans_on_penalty && !penalty_is_least; };
  std::optional<Tier> last_in_doubt;
  for (const Piece& piece : pieces) {
    if (piece.planned.plan.status != PlanStatus::kOptimal || is_unsure(piece.planned.provisos))
      last_in_doubt = std::max(last_in_doubt, piece.planned.provisos.last_tier_paid);
  }
  Money bound;
  for (const Piece& piece : pieces) {
    const solver::Provisos& provisos = piece.planned.provisos;
    const bool holds = !is_unsure(provisos) && (!provisos.leans_on_tier || last_in_doubt <= provisos.leans_on_tier);
    bound += holds ? piece.planned.plan.lower_bound_per_hour : provisos.bound_without_them;
  }
  return bound;
}

PlanStatus JoinStatuses(const std::vector<Piece>& pieces) {
  const auto count = [&](PlanStatus status) {
    return std::ranges::count_if(pieces, [&](const Piece& each) { return each.planned.plan.status == status; });
  };
  if (count(PlanStatus::kStopped) > 0) return PlanStatus::kStopped;
  return count(PlanStatus::kFeasible) > 0 ? PlanStatus::kFeasible : PlanStatus::kOptimal;
}

template <typename T>
void MoveAll(std::vector<T>& from, std::vector<T>& to) {
  std::ranges::move(from, std::back_inserter(to));
  from.clear();
}

// In the order of a plan that was made whole.
void NameAndOrder(const Cluster& cluster, Plan& plan) {
  std::ranges::stable_sort(plan.nodes, {}, [&](const PlannedNode& node) {
    return std::pair{cluster.FindPool(node.pool), -node.price_per_hour.nanos()};
  });
  NodeNamer namer(cluster.problem());
  for (PlannedNode& node : plan.nodes) node.name = namer.Next(node.pool);
  absl::flat_hash_map<std::string_view, int> positions;
  for (const Node& node : cluster.problem().nodes) Intern(positions, node.name);
  std::ranges::sort(plan.existing_nodes, {}, [&](const Assignment& each) { return positions[each.node]; });
}

}  // namespace

solver::Planned Join(const Ties& ties, std::vector<Piece>& pieces) {
  solver::Planned whole{.plan = {.status = JoinStatuses(pieces), .lower_bound_per_hour = JoinBounds(pieces)}};
  Plan& plan = whole.plan;
  absl::flat_hash_set<std::string> warned;
  for (Piece& piece : pieces) {
    solver::Planned& part = piece.planned;
    for (const auto& [precedence, pods] : part.pods_left_out) whole.pods_left_out[precedence] += pods;
    whole.pod_cap_may_bind |= part.pod_cap_may_bind;
    whole.spot_share_cost += part.spot_share_cost;
    plan.price_per_hour += part.plan.price_per_hour;
    MoveAll(part.plan.nodes, plan.nodes);
    MoveAll(part.plan.existing_nodes, plan.existing_nodes);
    MoveAll(part.plan.unschedulable, plan.unschedulable);
    for (const std::string& warning : part.plan.warnings) {
      if (warned.insert(warning).second) plan.warnings.push_back(warning);
    }
  }
  NameAndOrder(ties.cluster(), plan);
  PriceCluster(ties.cluster().problem(), ties.prices(), plan);
  return whole;
}

}  // namespace stowage::core::components
