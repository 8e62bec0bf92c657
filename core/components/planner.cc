#include "core/components/planner.h"

#include <numeric>

#include "core/problem/graph.h"
#include "core/problem/spot_share.h"
#include "support/parallel/for_each.h"

namespace stowage::core::components {
namespace {

using solver::MakePlan;
using solver::Planned;

// So few pods are solved exactly, and better so together.
constexpr int64_t kFewPods = 24;

int64_t PendingPods(const Problem& problem) {
  int64_t pods = 0;
  for (const PodSet& set : problem.pods) pods += set.PendingCount();
  return pods;
}

class ComponentPlanner {
 public:
  ComponentPlanner(const Ties& ties, std::vector<Component> components, const SolveOptions& options, Stopper& stopper)
      : ties_(ties),
        cutter_(ties),
        components_(std::move(components)),
        options_(options),
        stopper_(stopper),
        use_(std::make_unique<const RunningUse>(ties.cluster())),
        pods_(PendingPods(ties.cluster().problem())) {}

  // Every component has a quick plan before any has a better one, so that a time limit leaves none out.
  Solution Run() && {
    pieces_.resize(components_.size());
    parallel::ForEach(pieces_.size(), parallel::ThreadsOrAll(options_.threads), [&](size_t i) { Cut(i); });
    if (pieces_.size() == 1) {
      pieces_.front().planned = MakePlan(*pieces_.front().cluster, pieces_.front().around, {}, options_, stopper_);
      return Finish();
    }
    Report("compile");
    PlanFirst(All());
    for (std::vector<size_t> joined = JoinRivals(); !joined.empty(); joined = JoinRivals()) PlanFirst(joined);
    Report("construct");
    if (options_.effort != Effort::kFast) {
      PlanAgain(All());
      Report("search");
    }
    VarySpot();
    return Finish();
  }

 private:
  std::vector<size_t> All() const {
    std::vector<size_t> all(pieces_.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  Solution Finish() {
    Planned whole = Join(ties_, pieces_);
    return {std::move(whole), std::move(pieces_), std::move(use_)};
  }

  void Report(std::string_view stage) const {
    if (!options_.on_progress) return;
    Progress progress = {stage, Money(), stage == "compile" ? pods_ : 0};
    for (const Piece& piece : pieces_) {
      progress.price_per_hour += piece.planned.plan.price_per_hour;
      progress.pods_left_out += std::ssize(piece.planned.plan.unschedulable);
    }
    options_.on_progress(progress);
  }

  void Cut(size_t i) {
    // A few components each get the work that they would alone, and many share it.
    constexpr int64_t kFewComponents = 8;
    constexpr int64_t kLeastWorkPercent = 25;
    Piece& piece = pieces_[i] = {.cutting = cutter_.Cut(components_[i])};
    piece.cluster = &*piece.cutting->cluster;
    piece.around = {
        .running_use = use_.get(),
        .most_nodes_elsewhere = pods_ - components_[i].pods,
        .required_topology_keys = ties_.required_keys(),
        .work_percent = static_cast<int>(std::clamp<int64_t>(
            100 * kFewComponents * components_[i].pods / std::max<int64_t>(pods_, 1), kLeastWorkPercent, 100)),
        .turn = static_cast<int>(i)};
    for (const NodePool& pool : ties_.cluster().pools()) piece.around.most_nodes_elsewhere += pool.replicas.value_or(0);
  }

  void PlanFirst(std::vector<size_t> which) {
    SolveOptions quick = options_;
    quick.effort = Effort::kFast;
    ForEachPiece(pieces_, std::move(which), quick, [&](size_t i, const SolveOptions& options) {
      Piece& piece = pieces_[i];
      piece.planned = MakePlan(*piece.cluster, piece.around, {}, options, stopper_);
      piece.first_price = piece.planned.plan.price_per_hour;
      piece.first_left_out = piece.planned.pods_left_out;
    });
  }

  // The pieces keep their old plans where the new ones would compete, or were cut short and are no better.
  void Replan(const std::vector<size_t>& which) {
    std::vector<std::optional<Planned>> others(pieces_.size());
    ForEachPiece(pieces_, which, options_, [&](size_t i, const SolveOptions& options) {
      if (stopper_.Stopped()) return;
      Piece& piece = pieces_[i];
      Planned planned = MakePlan(*piece.cluster, piece.around, {}, options, stopper_);
      if (planned.plan.status != PlanStatus::kStopped || planned.score < piece.planned.score)
        others[i] = std::exchange(piece.planned, std::move(planned));
    });
    for (bool undone = true; std::exchange(undone, false);) {
      for (const auto& [one, other] : Rivalries()) {
        for (const int i : {one, other}) {
          if (!others[i]) continue;
          pieces_[i].planned = *std::exchange(others[i], std::nullopt);
          undone = true;
        }
      }
    }
  }

  void PlanAgain(std::vector<size_t> which) {
    std::erase_if(which, [&](size_t i) { return pieces_[i].planned.plan.status == PlanStatus::kOptimal; });
    Replan(which);
  }

  // Pairs of pieces that take more of something than there is, or would if one of their nodes fell back.
  Edges Rivalries() const {
    struct Pooled {
      solver::Draw draw;
      std::vector<int> pieces;
    };
    std::map<solver::QuotaOrigin, Pooled> pooled;
    for (int i = 0; i < std::ssize(pieces_); ++i) {
      for (solver::Draw draw : pieces_[i].planned.draws) {
        if (draw.origin.pool >= 0) draw.origin.pool = pieces_[i].cutting->pools[draw.origin.pool];
        Pooled& all = pooled[draw.origin];
        all.draw.there_is = draw.there_is;
        all.draw.taken = internal::Saturate(internal::Wide{all.draw.taken} + draw.taken);
        all.draw.more_by_fallback = std::max(all.draw.more_by_fallback, draw.more_by_fallback);
        all.pieces.push_back(i);
      }
    }
    Edges edges;
    for (const auto& [origin, all] : pooled) {
      if (all.draw.more_by_fallback <= all.draw.there_is - all.draw.taken) continue;
      for (size_t k = 1; k < all.pieces.size(); ++k) edges.emplace_back(all.pieces.front(), all.pieces[k]);
    }
    return edges;
  }

  // Returns the pieces that are new, and have no plan yet.
  std::vector<size_t> JoinRivals() {
    const std::vector<int> joined = ConnectedComponents(static_cast<int>(pieces_.size()), Rivalries());
    std::vector<Component> components;
    std::vector<Piece> pieces;
    std::set<size_t> fresh;
    for (size_t i = 0; i < joined.size(); ++i) {
      if (joined[i] < std::ssize(pieces)) {
        components[joined[i]].Absorb(components_[i]);
        fresh.insert(joined[i]);
      } else {
        components.push_back(std::move(components_[i]));
        pieces.push_back(std::move(pieces_[i]));
      }
    }
    components_ = std::move(components);
    pieces_ = std::move(pieces);
    for (const size_t i : fresh) Cut(i);
    return {fresh.begin(), fresh.end()};
  }

  using NodesByType = std::map<std::string, int, std::less<>>;

  static void CountSpot(const Piece& piece, int step, NodesByType& nodes) {
    for (const PlannedNode& node : piece.planned.plan.nodes) {
      if (node.capacity_type == kSpot) nodes[node.instance_type] += step;
    }
  }

  // The policy's share of one spot type is of the whole purchase. Pieces that have the crowded type are planned again,
  // knowing the others' nodes, until it is crowded no more.
  void VarySpot() {
    for (size_t next = 0; next < pieces_.size() && !stopper_.Stopped();) {
      NodesByType nodes;
      for (const Piece& piece : pieces_) CountSpot(piece, 1, nodes);
      if (nodes.empty()) return;
      const auto& [crowded, most] = *std::ranges::max_element(nodes, {}, &NodesByType::value_type::second);
      int total = 0;
      for (const auto& [type, count] : nodes) total += count;
      int excess = most - MostSpotNodesOfOneType(ties_.cluster().problem().policy, total);
      if (excess <= 0) return;
      std::vector<size_t> which;
      for (; next < pieces_.size() && excess > 0; ++next) {
        Surroundings& around = pieces_[next].around;
        around.spot_nodes_by_type = nodes;
        CountSpot(pieces_[next], -1, around.spot_nodes_by_type);
        // Half of the pieces can each pay twice the premium.
        around.spot_price = pieces_[next].planned.plan.price_per_hour;
        if (around.spot_nodes_by_type[crowded] < most) which.push_back(next);
        excess -= most - around.spot_nodes_by_type[crowded];
      }
      Replan(which);
    }
  }

  const Ties& ties_;
  const Cutter cutter_;
  std::vector<Component> components_;
  std::vector<Piece> pieces_;  // by component
  const SolveOptions& options_;
  Stopper& stopper_;
  std::unique_ptr<const RunningUse> use_;
  const int64_t pods_;
};

}  // namespace

void ForEachPiece(const std::vector<Piece>& pieces, std::vector<size_t> which, const SolveOptions& options,
                  const std::function<void(size_t, const SolveOptions&)>& visit) {
  std::vector<int64_t> pods(pieces.size());
  for (const size_t i : which) pods[i] = PendingPods(pieces[i].cluster->problem());
  const int64_t total = std::reduce(pods.begin(), pods.end());
  std::ranges::stable_sort(which, std::greater<>(), [&](size_t i) { return pods[i]; });
  const int threads = parallel::ThreadsOrAll(options.threads);
  parallel::ForEach(which.size(), threads, [&](size_t k) {
    SolveOptions own = options;
    own.on_progress = nullptr;
    own.threads = pods[which[k]] * threads > total ? threads : 1;
    visit(which[k], own);
  });
}

Solution PlanComponents(const Ties& ties, std::vector<Component> components, const SolveOptions& options,
                        Stopper& stopper) {
  return ComponentPlanner(ties, std::move(components), options, stopper).Run();
}

Solution PlanWhole(const Cluster& cluster, const SolveOptions& options, Stopper& stopper) {
  Solution solution{.planned = MakePlan(cluster, {}, {}, options, stopper)};
  Piece& whole = solution.pieces.emplace_back();
  whole.cluster = &cluster;
  Plan plan = std::exchange(solution.planned.plan, {});
  whole.planned = solution.planned;
  whole.planned.plan.price_per_hour = plan.price_per_hour;
  solution.planned.plan = std::move(plan);
  return solution;
}

Solution PlanCluster(const Cluster& cluster, const SolveOptions& options, Stopper& stopper) {
  constexpr size_t kFewSources = 4;
  const bool has_few_pods = PendingPods(cluster.problem()) <= kFewPods;
  size_t sources = 0;
  for (const NodePool& pool : cluster.pools()) sources += cluster.OwnLabelChoices(pool).size();
  if (sources <= (has_few_pods ? kFewSources : 1)) return PlanWhole(cluster, options, stopper);
  const Ties ties(cluster);
  std::vector<Component> components = ties.components();
  for (; has_few_pods && components.size() > 1; components.pop_back()) components.front().Absorb(components.back());
  // A lone component is still worth cutting out if that leaves most sources behind.
  if (components.empty() || (components.size() == 1 && 2 * components.front().sources.size() > sources))
    return PlanWhole(cluster, options, stopper);
  return PlanComponents(ties, std::move(components), options, stopper);
}

}  // namespace stowage::core::components
