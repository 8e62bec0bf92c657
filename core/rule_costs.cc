#include "core/rule_costs.h"

#include <numeric>

#include "support/parallel/for_each.h"

namespace stowage::core {
namespace {

using components::Piece;
using solver::RulesAtWork;

constexpr char kSpotFallbacks[] = "spotFallbackTypes";

struct CostlyRule {
  const char* name;
  bool RulesAtWork::*bears;
  void (*lift)(Policy&);
};

constexpr CostlyRule kCostlyRules[] = {
    {"maxPodsPerNode", &RulesAtWork::pod_cap, [](Policy& each) { each.max_pods_per_node = 0; }},
    {"maxReplicaPercent", &RulesAtWork::replica_cap, [](Policy& each) { each.max_replica_percent = 0; }},
    {"avoidSpecialtyTypes", &RulesAtWork::specialties, [](Policy& each) { each.avoid_specialty_types = false; }},
    // Both wishes draw on one allowance, so either would spend what the other gave up.
    {kSpotFallbacks, &RulesAtWork::spot_fallbacks,
     [](Policy& each) { each.spot_fallback_types = each.max_spot_type_percent = 0; }},
    {"nodeSpreadLoadPoints", &RulesAtWork::load_spread, [](Policy& each) { each.node_spread_load_points = 0; }}};

template <typename Predicate>
std::vector<size_t> PiecesWhere(const std::vector<Piece>& pieces, Predicate holds) {
  std::vector<size_t> which;
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (holds(pieces[i].planned.rules_at_work)) which.push_back(i);
  }
  return which;
}

class PolicyPricer {
 public:
  PolicyPricer(const components::Solution& solution, SolveOptions options, Stopper& stopper)
      : pieces_(solution.pieces), options_(std::move(options)), stopper_(stopper) {
    // Two searches of a large problem differ by this much with no rule to tell them apart.
    constexpr size_t kFewNodes = 10;
    const Plan& plan = solution.planned.plan;
    const int percent = options_.effort == Effort::kFast ? 2 : 1;
    if (plan.nodes.size() > kFewNodes) noise_ = Money::Nanos(plan.price_per_hour.nanos() / 100 * percent);
    places_all_ = plan.unschedulable.empty();
    options_.effort = std::min(options_.effort, by_first_plans_ ? Effort::kFast : Effort::kBalanced);
  }

  std::vector<PolicyCost> Run(const std::vector<CostlyRule>& rules) const {
    const std::optional<Money> of_each = SavingOfEach(rules);
    std::vector<PolicyCost> costs;
    costs.reserve(rules.size());
    for (const CostlyRule& rule : rules) costs.push_back({rule.name, of_each.value_or(Money())});
    if (of_each) return costs;
    parallel::ForEach(rules.size(), pieces_.size() == 1 ? parallel::ThreadsOrAll(options_.threads) : 1, [&](size_t at) {
      costs[at].price_per_hour =
          Without({rules[at]}, options_.effort, pieces_.size() == 1 ? 1 : options_.threads).saving;
    });
    return costs;
  }

 private:
  // Over this many components, the luck of quick searches evens out.
  static constexpr size_t kManyPieces = 16;

  struct Outlook {
    Money saving;
    bool may_save = false;  // by its bound
  };

  // Returns use(cluster).
  template <typename Use>
  static auto WithoutRules(const std::vector<CostlyRule>& rules, const Piece& piece, Use use) {
    Problem problem = piece.cluster->problem();
    for (const CostlyRule& rule : rules) rule.lift(problem.policy);
    return use(Cluster(problem, piece.cutting != nullptr ? piece.cutting->excerpt : Excerpt()));
  }

  // Missing if each rule needs a solve of its own. As a rule a bound or one solve without any of them shows that none
  // costs anything.
  std::optional<Money> SavingOfEach(const std::vector<CostlyRule>& rules) const {
    if (pieces_.size() == 1 && places_all_) {
      const Piece& piece = pieces_.front();
      const Money bound = WithoutRules(
          rules, piece, [&](const Cluster& cluster) { return solver::BoundOnAll(cluster, piece.around, stopper_); });
      if (piece.planned.plan.price_per_hour - bound <= noise_) return Money();
    }
    Outlook without_all = Without(rules, Effort::kFast, options_.threads);
    const bool in_doubt = without_all.may_save && (without_all.saving == Money() || rules.size() == 1);
    if (in_doubt && options_.effort != Effort::kFast) without_all = Without(rules, options_.effort, options_.threads);
    return without_all.saving == Money() || rules.size() == 1 ? std::optional(without_all.saving) : std::nullopt;
  }

  Outlook Without(const std::vector<CostlyRule>& rules, Effort effort, int threads) const {
    SolveOptions options = options_;
    options.effort = effort;
    options.threads = threads;
    const auto any_bears = [&](const RulesAtWork& at_work) {
      return std::ranges::any_of(rules, [&](const CostlyRule& rule) { return at_work.*rule.bears; });
    };
    std::vector<Money> savings(pieces_.size());
    std::vector<Money> most_savings(pieces_.size());
    ForEachPiece(pieces_, PiecesWhere(pieces_, any_bears), options, [&](size_t i, const SolveOptions& own) {
      if (stopper_.Stopped()) return;
      const Piece& piece = pieces_[i];
      const solver::Planned other = WithoutRules(rules, piece, [&](const Cluster& cluster) {
        return solver::MakePlan(cluster, piece.around, {}, own, stopper_, solver::Detail::kPrice);
      });
      const Money price = by_first_plans_ ? piece.first_price : piece.planned.plan.price_per_hour;
      if (other.pods_left_out <= (by_first_plans_ ? piece.first_left_out : piece.planned.pods_left_out))
        savings[i] = price - other.plan.price_per_hour;
      most_savings[i] = price - other.plan.lower_bound_per_hour;
    });
    const Money saving = std::accumulate(savings.begin(), savings.end(), Money());
    return {.saving = saving > noise_ ? saving : Money(),
            .may_save = std::accumulate(most_savings.begin(), most_savings.end(), Money()) > noise_};
  }

  const std::vector<Piece>& pieces_;
  const bool by_first_plans_ = pieces_.size() >= kManyPieces;
  SolveOptions options_;
  Stopper& stopper_;
  Money noise_;
  bool places_all_ = false;
};

}  // namespace

std::vector<PolicyCost> PricePolicy(const components::Solution& solution, const SolveOptions& options,
                                    Stopper& stopper) {
  if (solution.planned.plan.nodes.empty() || stopper.Stopped()) return {};
  std::vector<CostlyRule> rules;
  for (const CostlyRule& rule : kCostlyRules) {
    if (!PiecesWhere(solution.pieces, [&](const RulesAtWork& at_work) { return at_work.*rule.bears; }).empty())
      rules.push_back(rule);
  }
  std::vector<PolicyCost> costs;
  if (!rules.empty()) costs = PolicyPricer(solution, options, stopper).Run(rules);
  if (const Money share_cost = solution.planned.spot_share_cost; share_cost > Money()) {
    for (PolicyCost& cost : costs) {
      if (cost.rule == kSpotFallbacks) cost.price_per_hour = std::max(cost.price_per_hour - share_cost, Money());
    }
    costs.push_back({"maxSpotTypePercent", share_cost});
  }
  std::ranges::stable_sort(costs, std::greater<>(), &PolicyCost::price_per_hour);
  return stopper.tripped() ? std::vector<PolicyCost>() : costs;
}

Money PriceNodeSpreads(const components::Solution& solution, const SolveOptions& options, Stopper& stopper) {
  const std::vector<Piece>& pieces = solution.pieces;
  const std::vector<size_t> which = PiecesWhere(pieces, [](const RulesAtWork& at_work) { return at_work.node_spread; });
  std::vector<Money> savings(pieces.size());
  ForEachPiece(pieces, which, options, [&](size_t i, const SolveOptions& own) {
    if (stopper.Stopped()) return;
    const solver::Planned& planned = pieces[i].planned;
    const solver::Planned unspread =
        MakePlan(*pieces[i].cluster, pieces[i].around, {.node_spreads = true}, own, stopper, solver::Detail::kPrice);
    if (unspread.pods_left_out <= planned.pods_left_out)
      savings[i] = std::max(planned.plan.price_per_hour - unspread.plan.price_per_hour, Money());
  });
  return std::accumulate(savings.begin(), savings.end(), Money());
}

}  // namespace stowage::core
