#include "core/consolidate/mover.h"

#include <fmt/format.h>

#include <cassert>

#include "core/consolidate/recount.h"
#include "core/consolidate/replica_check.h"
#include "core/consolidate/returning.h"

namespace stowage::consolidate {
namespace {

constexpr size_t kManyPods = 200;
constexpr int64_t kMostSlackPerMillion = 50'000;

// Reads a plan into a move. `pod_of` takes the plan's names.
template <typename PodOf>
void ReadPlan(const Layout& layout, Plan& plan, PodOf pod_of, LayoutMove& move, std::map<PodId, Refusal>& refusals) {
  const auto pods_of = [&](const auto& entry) {
    std::vector<PodId> pods;
    for (const std::vector<std::string>* names : {&entry.pods, &entry.headroom}) {
      for (const std::string& name : *names) pods.push_back(pod_of(name));
    }
    return pods;
  };
  for (const Assignment& each : plan.existing_nodes) {
    for (const PodId pod : pods_of(each)) move.shifts.emplace_back(pod, layout.NodeNamed(each.node));
  }
  for (PlannedNode& node : plan.nodes) {
    std::vector<PodId> pods = pods_of(node);
    move.launches.emplace_back(std::move(node), std::move(pods));
  }
  for (const Refusal& refusal : plan.unschedulable) refusals[pod_of(refusal.pod)] = refusal;
}

int TierOf(const Layout& layout, const PlannedNode& node) {
  return layout.TierOf(*layout.cluster().FindPool(node.pool), node.region);
}

}  // namespace

Mover::Mover(Layout& layout, const RuleIndex& rules, core::Stopper& stopper)
    : layout_(&layout), rules_(&rules), stopper_(&stopper), reducer_(layout, rules), check_(layout, rules) {}

std::optional<core::SolvedPart> Mover::Solved(const Problem& problem, const core::Surroundings* around, Effort effort) {
  SolveOptions options = layout_->options().solve;
  options.effort = effort;
  options.time_limit = std::max(stopper_->left(), absl::ZeroDuration());
  options.on_progress = nullptr;
  absl::StatusOr<core::SolvedPart> plan = core::SolvePart(problem, around, options);
  if (plan.ok()) return *std::move(plan);
  // One batch that trips the solver must not keep the cluster from all other savings.
  if (!absl::IsInternal(plan.status()) || &problem == &layout_->problem()) {
    status_.Update(plan.status());
  } else if (!std::exchange(has_skipped_, true)) {
    warnings_.push_back("some nodes were passed over: " + std::string(plan.status().message()));
  }
  return std::nullopt;
}

void Mover::PlacePending() {
  absl::flat_hash_map<std::string, PodId> pod_named;
  for (const PodId pod : layout_->pods().ids()) {
    if (layout_->pod(pod).movable && !layout_->pod(pod).origin) pod_named[layout_->NameOf(pod)] = pod;
  }
  const std::vector<NodePool>& pools = layout_->cluster().pools();
  const auto is_static = [](const NodePool& pool) { return pool.replicas.has_value(); };
  if (pod_named.empty() && std::none_of(pools.begin(), pools.end(), is_static)) return;
  std::optional<core::SolvedPart> solved = Solved(layout_->problem(), nullptr, layout_->options().solve.effort);
  if (!solved) return;
  LayoutMove move;
  ReadPlan(
      *layout_, solved->plan, [&](const std::string& pod) { return pod_named.at(pod); }, move, refusals_);
  warnings_ = std::move(solved->plan.warnings);
  layout_->Apply(std::move(move));
  layout_->Commit();
}

bool Mover::PlaceRefused() {
  const auto is_short = [&](const NodePool& pool) { return pool.replicas && layout_->Staying(pool) < *pool.replicas; };
  const std::vector<NodePool>& pools = layout_->cluster().pools();
  if ((refusals_.empty() && std::none_of(pools.begin(), pools.end(), is_short)) || halted()) return false;
  std::vector<PodId> pending;
  pending.reserve(refusals_.size());
  for (const auto& [pod, refusal] : refusals_) pending.push_back(pod);
  Proposal proposal = Propose({}, pending, layout_->options().solve.effort, false);
  if (proposal.move.shifts.empty() && proposal.move.launches.empty()) return false;
  // The inspector must see the refusals that go with the move.
  refusals_.swap(proposal.refusals);
  if (!Carry(proposal, true)) return true;
  refusals_.swap(proposal.refusals);
  return false;
}

Mover::Proposal Mover::Propose(const std::vector<NodeId>& batch, const std::vector<PodId>& pending, Effort effort,
                               bool alone) {
  Proposal proposal{.savings = std::vector<Money>(layout_->tiers())};
  bool tops_up = batch.empty();
  for (const NodeId node : batch) {
    proposal.move.removals.emplace_back(node, CauseOf(node));
    proposal.savings[layout_->node(node).tier] += layout_->node(node).cost;
    tops_up = tops_up || layout_->node(node).pool->replicas;
  }
  if (pending.empty() && !tops_up) return proposal;
  const Subproblem sub = reducer_.Build(batch, pending, alone);
  work_ += sub.size;
  std::optional<core::SolvedPart> solved = Solved(sub.problem, &sub.around, effort);
  if (!solved) return {.fault = MoveFault()};
  proposal.flees_stock_out = solved->left_dear_nodes;
  proposal.work = sub.size;
  proposal.effort = effort;
  proposal.slack = solved->plan.price_per_hour - solved->plan.lower_bound_per_hour;
  // The bound is loose, and with many pods a quick plan is seldom far off.
  if (pending.size() >= kManyPods) {
    Money cost;
    for (const NodeId node : batch) cost += layout_->node(node).cost;
    proposal.slack = std::min(proposal.slack, PriceChange{.scale = kMostSlackPerMillion}.Apply(cost));
  }
  for (const PlannedNode& node : solved->plan.nodes) {
    const int tier = TierOf(*layout_, node);
    proposal.savings[tier] -= node.price_per_hour;
    if (tier > 0) proposal.slack += node.price_per_hour;
  }
  if (!batch.empty() && std::ranges::all_of(batch, [&](NodeId node) { return layout_->node(node).free(); })) {
    const int64_t launches = std::ssize(solved->plan.nodes);
    proposal.spared = core::kFreeNodeWorth * (std::ssize(batch) - launches);
    // No bound tells how few they could be.
    if (launches > 1) proposal.slack += core::kFreeNodeWorth * (1 + launches / 20);
  }
  const auto pod_of = [](std::string_view pod) {
    return PodId(internal::ParseInteger(pod.substr(pod.rfind('/') + 1)).value_or(0));
  };
  ReadPlan(*layout_, solved->plan, pod_of, proposal.move, proposal.refusals);
  return proposal;
}

Mover::Proposal Mover::ProposeRemoval(const std::vector<NodeId>& batch, Effort effort, bool alone) {
  const bool due = IsDue(batch.front());
  std::vector<PodId> pending;
  for (const NodeId node : batch) std::ranges::copy(layout_->MovablePods(node), std::back_inserter(pending));
  Proposal proposal = Propose(batch, pending, effort, alone);
  if (proposal.fault) return proposal;
  IdVector<PodId, bool> placed(layout_->pods().size());
  for (const auto& [pod, node] : proposal.move.shifts) placed[pod] = true;
  for (const auto& [node, pods] : proposal.move.launches) {
    for (const PodId pod : pods) placed[pod] = true;
  }
  MoveFault fault;
  for (const PodId pod : pending) {
    const NodeId node = layout_->pod(pod).node;
    const bool headroom = layout_->IsHeadroom(pod);
    if (placed[pod] || (headroom && core::IsForced(CauseOf(node)))) continue;
    if (!fault.culprits.empty() && fault.culprits.back() == node) continue;
    fault.culprits.push_back(node);
    Note(node,
         headroom ? Verdict{"HEADROOM", "no other node can keep the room for " + layout_->NameOf(pod)}
                  : Verdict{reason::kNoPlace, fmt::format("pod {} has nowhere else to go: {}", layout_->NameOf(pod),
                                                          proposal.refusals[pod].message)},
         batch.size() == 1);
  }
  if (!fault.culprits.empty()) {
    proposal.fault = std::move(fault);
  } else if (!due) {
    Weigh(proposal);
  }
  return proposal;
}

void Mover::Note(NodeId node, Verdict verdict, bool tried_alone) {
  int& at = tried_alone_at_.try_emplace(node, -1).first->second;
  if (tried_alone) at = layout_->moves();
  if (tried_alone || at != layout_->moves()) layout_->Note(node, std::move(verdict));
}

std::optional<Verdict> Mover::PutOff() const {
  return put_off_at_ == layout_->moves() ? std::optional(put_off_) : std::nullopt;
}

Money Mover::NetSaving(const Proposal& proposal) const {
  Money net = proposal.spared;
  for (const Money each : proposal.savings) net += each;
  for (const auto& [node, cause] : proposal.move.removals) net -= ChargeFor(node);
  return net;
}

bool Mover::Matters(Money gain, Effort effort) const {
  constexpr std::array<int64_t, 3> kPartsOfPriceByEffort = {0, 500, 5'000};
  return gain * kPartsOfPriceByEffort.at(static_cast<size_t>(effort)) > layout_->Price();
}

Mover::Proposal Mover::Refined(Proposal quick, const std::vector<NodeId>& batch, Effort effort, bool alone) {
  constexpr int64_t kQuickSolvesInOne = 5;
  if (effort == Effort::kFast || halted()) return quick;
  const bool leaves_pods_out = quick.fault && !quick.fault->culprits.empty();
  // A move to a more wanted tier need save nothing.
  const auto in_first_tier = [&](NodeId node) { return layout_->node(node).tier == 0; };
  const bool falls_short = quick.fault && std::ranges::all_of(batch, in_first_tier);
  if (!leaves_pods_out && !Matters(quick.slack + (falls_short ? NetSaving(quick) : Money()), effort)) return quick;
  work_ += kQuickSolvesInOne * quick.work;
  return ProposeRemoval(batch, effort, alone);
}

Money Mover::ChargeFor(NodeId node) const {
  const LayoutNode& each = layout_->node(node);
  const ConsolidateOptions& options = layout_->options();
  const Money share = PriceChange{.scale = int64_t{options.min_saving_percent} * 10'000}.Apply(each.cost);
  // Giving up a node that is not bought yet disturbs nobody. Half the share ends the search, and leaves a margin
  // that keeps a second pass, which pays in full, from finding the move worth it.
  if (each.planned) return Money::Nanos(share.nanos() / 2);
  return each.eligibility.pods == 0 ? Money() : share + options.eviction_charge * each.eligibility.pods;
}

void Mover::Weigh(Proposal& proposal) const {
  std::vector<Money> by_tier = proposal.savings;
  Money charge;
  int best_tier = std::numeric_limits<int>::max();
  bool evicts = false;
  for (const auto& [node, cause] : proposal.move.removals) {
    charge += ChargeFor(node);
    evicts = evicts || cause != RemovalCause::kEmpty;
  }
  for (const auto& [node, pods] : proposal.move.launches) best_tier = std::min(best_tier, TierOf(*layout_, node));
  Money saving;
  for (const Money each : by_tier) saving += each;
  // Only a price that a purchase would flee is worth a less wanted tier.
  Money launched;
  for (const auto& [node, pods] : proposal.move.launches) launched += node.price_per_hour;
  if (proposal.flees_stock_out && saving + launched > launched * layout_->problem().policy.stock_out_price_factor) {
    std::ranges::fill(by_tier, Money());
    by_tier.front() = saving;
  }
  const auto decisive = std::find_if(by_tier.rbegin(), by_tier.rend(), [](Money each) { return each != Money(); });
  const Money in_least_wanted = decisive == by_tier.rend() ? Money() : *decisive;
  // Even a free node is given back when it is empty.
  const bool only_gives_back = !evicts && proposal.move.launches.empty();
  const bool needs_fewer_nodes = proposal.spared > charge && std::ranges::min(by_tier) >= Money();
  if (!only_gives_back && !needs_fewer_nodes &&
      (in_least_wanted <= Money() || std::max(saving, in_least_wanted) <= charge)) {
    Verdict verdict{reason::kNoSaving, "its pods cost no less anywhere else"};
    if (saving > Money() && in_least_wanted < Money()) {
      verdict.fault = "what is cheaper is in a less wanted pool or region";
    } else if (saving > Money()) {
      verdict.fault = fmt::format("replacing it saves ${} an hour, and its evictions are charged at ${}",
                                  saving.ToString(), charge.ToString());
    }
    proposal.fault = MoveFault{std::move(verdict)};
    return;
  }
  for (auto& [node, cause] : proposal.move.removals) {
    if (cause == RemovalCause::kUnderutilized && layout_->node(node).tier > best_tier) {
      cause = RemovalCause::kPreferredCapacity;
    }
  }
  by_tier.front() += (needs_fewer_nodes ? proposal.spared : Money()) - charge;
  proposal.gains.assign(by_tier.rbegin(), by_tier.rend());
}

// The removals less those that a launch of the same type would only undo.
std::vector<NodeId> Mover::WithoutTwins(const LayoutMove& move) const {
  std::map<std::tuple<std::string_view, std::string_view, Money>, int> launched;
  for (const auto& [node, pods] : move.launches) ++launched[{node.pool, node.instance_type, node.price_per_hour}];
  std::vector<NodeId> batch;
  for (auto each = move.removals.rbegin(); each != move.removals.rend(); ++each) {
    const LayoutNode& node = layout_->node(each->first);
    const std::string* type = node.Label(kInstanceTypeLabel);
    if (node.planned || type == nullptr || --launched[{node.pool->name, *type, node.cost}] < 0) {
      batch.push_back(each->first);
    }
  }
  std::reverse(batch.begin(), batch.end());
  return batch;
}

// A static pool's node is only ever tried when the pool has too many.
bool Mover::IsDue(NodeId node) const {
  return layout_->node(node).eligibility.due || layout_->node(node).pool->replicas;
}

RemovalCause Mover::CauseOf(NodeId node) const {
  const LayoutNode& each = layout_->node(node);
  return each.eligibility.due.value_or(each.eligibility.pods == 0 && !each.planned ? RemovalCause::kEmpty
                                                                                   : RemovalCause::kUnderutilized);
}

std::vector<NodeId> Mover::WithinBudgets(const std::vector<NodeId>& batch) const {
  RemovalAllowance allowance = layout_->allowance();
  std::vector<NodeId> allowed;
  for (const NodeId id : batch) {
    const LayoutNode& node = layout_->node(id);
    if (!node.alive) continue;
    if (!node.planned) {
      if (!allowance.Denial(*node.pool, node.eligibility, CauseOf(id)).reason.empty()) continue;
      allowance.Count(*node.pool, node.eligibility, CauseOf(id));
    }
    allowed.push_back(id);
  }
  return allowed;
}

std::optional<MoveFault> Mover::Carry(Proposal& proposal, bool due) {
  LayoutMove& move = proposal.move;
  const bool saves = !move.removals.empty() && core::IsSaving(move.removals.front().second);
  const ReturningRoom room = saves ? ReturningRoom(*layout_, *rules_) : ReturningRoom();
  layout_->Apply(std::move(move));
  assert(proposal.savings == RecountSavings(*layout_));
  std::optional<MoveFault> fault = check_.OnStaticPools();
  if (!fault) fault = check_.OnPools(!due);
  if (!fault && !due) fault = check_.OnPods();
  if (!fault && !due) fault = CheckReplicas(*layout_, *rules_);
  if (!fault) fault = room.LostIn(*layout_, *rules_);
  if (!fault && inspector_) {
    if (Verdict verdict = inspector_(); !verdict.reason.empty()) {
      put_off_at_ = layout_->moves();
      put_off_ = verdict;
      fault = MoveFault{std::move(verdict)};
    }
  }
  if (fault) {
    layout_->Undo();
  } else {
    layout_->Commit();
  }
  assert(MatchesRecount(*layout_));
  return fault;
}

std::optional<MoveFault> Mover::TryDue(const std::vector<NodeId>& batch, Effort effort, bool alone) {
  Proposal proposal = ProposeRemoval(batch, effort, alone);
  return proposal.fault ? std::move(proposal.fault) : Carry(proposal, true);
}

std::optional<MoveFault> Mover::TrySaving(const std::vector<NodeId>& batch, Effort effort, bool alone,
                                          Money least_gain) {
  // Fewer twins than one in so many nodes spare too few evictions for a second solve.
  constexpr size_t kNodesForEachTwin = 50;
  Proposal proposal = ProposeRemoval(batch, Effort::kFast, alone);
  const Money quick_saving = NetSaving(proposal);
  proposal = Refined(std::move(proposal), batch, effort, alone);
  if (proposal.fault) return std::move(proposal.fault);
  if (least_gain > Money() && std::ranges::max(proposal.gains) < least_gain) return MoveFault();
  const std::vector<NodeId> fewer = WithoutTwins(proposal.move);
  if (!fewer.empty() && (batch.size() - fewer.size()) * kNodesForEachTwin >= batch.size()) {
    Proposal gentler = ProposeRemoval(fewer, Effort::kFast, alone);
    if (NetSaving(gentler) >= quick_saving) gentler = Refined(std::move(gentler), fewer, effort, alone);
    if (!gentler.fault && gentler.gains >= proposal.gains && !Carry(gentler, false)) return std::nullopt;
  }
  std::optional<MoveFault> fault = Carry(proposal, false);
  // A longer search may meet the preferences, and the whole gain hangs on that.
  const bool may_mend = fault && fault->verdict.reason == reason::kPreferences && proposal.effort < effort;
  if (!may_mend || !Matters(std::ranges::max(proposal.gains), effort)) return fault;
  proposal = ProposeRemoval(batch, effort, alone);
  return proposal.fault ? std::move(fault) : Carry(proposal, false);
}

bool Mover::Remove(std::vector<NodeId> batch, Effort effort, Money least_gain) {
  constexpr int kMostTries = 4;
  batch = WithinBudgets(batch);
  bool alone = false;
  for (int tries = 0; tries < kMostTries && !batch.empty() && !halted(); ++tries) {
    const bool due = IsDue(batch.front());
    std::optional<MoveFault> fault = due ? TryDue(batch, effort, alone) : TrySaving(batch, effort, alone, least_gain);
    if (!fault) return true;
    if (batch.size() == 1) fault->culprits = batch;
    for (const NodeId culprit : fault->culprits) {
      if (!fault->verdict.reason.empty()) Note(culprit, fault->verdict, batch.size() == 1);
    }
    // A node of its own for the pods keeps the pool's spread as it was.
    if (fault->verdict.reason == reason::kNodeSpread && !alone && (due || batch.size() == 1)) {
      alone = true;
      continue;
    }
    const std::set<NodeId> culprits(fault->culprits.begin(), fault->culprits.end());
    if (std::erase_if(batch, [&](NodeId node) { return culprits.contains(node); }) == 0) break;
  }
  return false;
}

}  // namespace stowage::consolidate
