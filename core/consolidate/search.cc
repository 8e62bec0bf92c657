#include "core/consolidate/search.h"

#include <fmt/format.h>

namespace stowage::consolidate {
namespace {

// More pods in one solve pack no better, and take longer to fail.
constexpr int64_t kEnoughPods = 3'000;

// Of so many. At least a share, so that the number of batches grows more slowly than the cluster.
int64_t MostPodsAtOnce(int64_t pods) { return std::max(kEnoughPods, pods / 8); }

template <typename Predicate>
std::vector<NodeId> NodesWhere(const std::vector<SavingEstimate>& estimates, Predicate holds) {
  std::vector<NodeId> nodes;
  for (const SavingEstimate& each : estimates) {
    if (std::invoke(holds, each)) nodes.push_back(each.node);
  }
  return nodes;
}

std::vector<NodeId> Slice(const std::vector<NodeId>& list, size_t first, size_t count) {
  return {list.begin() + static_cast<ptrdiff_t>(first),
          list.begin() + static_cast<ptrdiff_t>(std::min(first + count, list.size()))};
}

// Tries blocks of nodes quickly, each once, until those that fail in a row have used up a share of the effort's work.
class BlockTries {
 public:
  // `mover` outlives this.
  BlockTries(Mover& mover, int64_t work, Money least_gain)
      : mover_(&mover), work_(work / kShares), least_gain_(least_gain), limit_(mover.work() + work_) {}

  // The first `most` blocks of this size.
  void Run(const std::vector<NodeId>& nodes, size_t size, size_t most = std::numeric_limits<size_t>::max()) {
    for (size_t first = 0; first < nodes.size() && first / size < most && mover_->work() <= limit_; first += size) {
      const std::vector<NodeId> block = Slice(nodes, first, size);
      if (!tried_.insert(block).second || !mover_->Remove(block, Effort::kFast, least_gain_)) continue;
      changed_ = true;
      RenewWork();
    }
  }
  void RenewWork() { limit_ = mover_->work() + work_; }
  bool changed() const { return changed_; }

 private:
  static constexpr int64_t kShares = 3;

  Mover* mover_;
  int64_t work_;
  Money least_gain_;
  int64_t limit_;
  std::set<std::vector<NodeId>> tried_;
  bool changed_ = false;
};

}  // namespace

Verdict Search::Blocker(NodeId node) const {
  const LayoutNode& each = layout_->node(node);
  if (!each.eligibility.blocker.reason.empty()) return each.eligibility.blocker;
  if (mover_->refusals().empty()) return {};
  // A plan may not place a group in part, and moving a member is placing it.
  const auto is_refused = [&](PodId pod) { return mover_->refusals().contains(pod); };
  for (const PodId pod : layout_->MovablePods(node)) {
    if (layout_->WorkloadOf(pod).spec.group.min_count > 0) continue;
    for (const IndexedRule& rule : rules_->own[layout_->pod(pod).workload]) {
      if (rule.type != RuleType::kGroup) continue;
      for (const WorkloadId member : rules_->targets[rule.target].workloads) {
        if (std::ranges::none_of(layout_->workloads()[member].pods, is_refused)) continue;
        return {"GROUP", fmt::format("pod {} is in group {}, which has members without a place", layout_->NameOf(pod),
                                     rule.name)};
      }
    }
  }
  return {};
}

Verdict Search::Denial(NodeId node) const {
  const LayoutNode& each = layout_->node(node);
  return each.planned ? Verdict() : layout_->allowance().Denial(*each.pool, each.eligibility, mover_->CauseOf(node));
}

std::vector<NodeId> Search::Candidates() const {
  std::vector<NodeId> nodes = layout_->Alive();
  std::erase_if(nodes, [&](NodeId id) {
    const LayoutNode& node = layout_->node(id);
    if (unit_ == SavingIn::kFreeNodes && !node.free()) return true;
    return !Blocker(id).reason.empty() || node.eligibility.due || node.pool->replicas || !InBudget(id);
  });
  return nodes;
}

std::vector<SavingEstimate> Search::Estimates(const std::vector<NodeId>& nodes) {
  if (nodes.empty()) return {};
  return screens_.try_emplace(unit_, *layout_, mover_->topology_keys(), unit_).first->second.Of(nodes);
}

const std::vector<SavingEstimate>& Search::CandidateEstimates() {
  const std::pair now(layout_->moves(), unit_);
  if (std::exchange(estimated_at_, now) != now) estimates_ = Estimates(Candidates());
  return estimates_;
}

int64_t Search::WorkAllowed() const {
  constexpr std::array<int64_t, 3> kWorkByEffort = {30'000, 100'000, 600'000};
  return kWorkByEffort.at(static_cast<size_t>(layout_->options().solve.effort));
}

// Each change is followed by another try of every tactic, and a large cluster has no end of lucky, tiny gains.
Money Search::LeastGain(const std::vector<SavingEstimate>& estimates) const {
  constexpr std::array<int64_t, 3> kPartsByEffort = {2'000, 2'000, 50'000};
  const auto any = [](const SavingEstimate&) { return true; };
  Money cost;
  for (const NodeId id : mover_->WithinBudgets(NodesWhere(estimates, any))) cost += CostIn(unit_, layout_->node(id));
  return Money::Nanos(cost.nanos() / kPartsByEffort.at(static_cast<size_t>(layout_->options().solve.effort)));
}

bool Search::RemoveOrSplit(const std::vector<NodeId>& batch, Effort effort, int64_t work_limit) {
  if (batch.empty() || mover_->halted() || mover_->work() > work_limit) return false;
  if (mover_->Remove(batch, effort)) return true;
  if (batch.size() == 1) return false;
  const size_t half = (batch.size() + 1) / 2;
  const bool first = RemoveOrSplit(Slice(batch, 0, half), Effort::kFast, work_limit);
  return RemoveOrSplit(Slice(batch, half, half), Effort::kFast, work_limit) || first;
}

bool Search::RemoveDue() {
  for (const bool forced : {true, false}) {
    std::vector<NodeId> batch = layout_->Alive();
    std::erase_if(batch, [&](NodeId id) {
      const std::optional<RemovalCause>& due = layout_->node(id).eligibility.due;
      return !due || core::IsForced(*due) != forced || !Blocker(id).reason.empty() || !InBudget(id);
    });
    const auto urgency = [&](NodeId id) { return std::pair(mover_->CauseOf(id), layout_->node(id).object->created); };
    std::stable_sort(batch.begin(), batch.end(), [&](NodeId a, NodeId b) { return urgency(a) < urgency(b); });
    const int64_t work_limit = forced ? std::numeric_limits<int64_t>::max() : mover_->work() + WorkAllowed();
    if (RemoveOrSplit(batch, layout_->options().solve.effort, work_limit)) return true;
  }
  return false;
}

bool Search::ShrinkStaticPools() {
  bool changed = false;
  for (const NodePool& pool : layout_->cluster().pools()) {
    if (!pool.replicas) continue;
    std::vector<NodeId> nodes = layout_->Alive();
    std::erase_if(nodes, [&](NodeId id) { return !layout_->node(id).CountsFor(pool); });
    int64_t surplus = std::ssize(nodes) - *pool.replicas;
    const auto pods_on = [&](NodeId id) { return layout_->node(id).eligibility.pods; };
    std::stable_sort(nodes.begin(), nodes.end(), [&](NodeId a, NodeId b) { return pods_on(a) < pods_on(b); });
    for (const NodeId id : nodes) {
      if (surplus <= 0 || layout_->node(id).eligibility.due || !Blocker(id).reason.empty()) continue;
      if (!mover_->Remove({id}, Effort::kFast)) continue;
      --surplus;
      changed = true;
    }
  }
  return changed;
}

bool Search::RemoveEmpty() {
  std::vector<NodeId> batch = Candidates();
  std::erase_if(batch, [&](NodeId id) { return !layout_->MovablePods(id).empty(); });
  return RemoveOrSplit(batch, Effort::kFast, mover_->work() + WorkAllowed());
}

// The least used nodes whose pods the rest of their pool has room for, in sum.
std::vector<NodeId> Search::ToFillSpareRoom(const std::vector<SavingEstimate>& estimates) const {
  const Load nothing(layout_->resources().size());
  const auto usable = [&](const LayoutNode& node) {
    Load spare = node.receives(true) && (unit_ == SavingIn::kMoney || node.free()) ? node.spare : nothing;
    for (int64_t& amount : spare) amount = std::max<int64_t>(amount, 0);
    return spare;
  };
  std::vector<Load> spare_by_pool(layout_->cluster().pools().size(), nothing);
  for (const NodeId id : layout_->Alive()) {
    const LayoutNode& node = layout_->node(id);
    if (node.pool != nullptr) AddLoad(usable(node), 1, spare_by_pool[layout_->IndexOf(node.pool)]);
  }
  return NodesWhere(estimates, [&](const SavingEstimate& each) {
    const LayoutNode& node = layout_->node(each.node);
    Load lost = usable(node);
    for (const PodId pod : layout_->MovablePods(each.node)) AddLoad(layout_->WorkloadOf(pod).load, 1, lost);
    Load& spare = spare_by_pool[layout_->IndexOf(node.pool)];
    if (!Fits(lost, spare) || (!each.wasteful() && !each.worth_a_try_alone())) return false;
    AddLoad(lost, -1, spare);
    return true;
  });
}

bool Search::FillSpareRoom() {
  const std::vector<SavingEstimate>& estimates = CandidateEstimates();
  const std::vector<NodeId> outranked = NodesWhere(estimates, &SavingEstimate::outranked);
  const Effort effort = layout_->options().solve.effort;
  if (mover_->Remove(outranked, effort)) return true;
  const std::vector<NodeId> least_used = ToFillSpareRoom(estimates);
  return least_used != outranked && mover_->Remove(least_used, effort);
}

int64_t Search::PodsOn(const std::vector<NodeId>& nodes) const {
  int64_t pods = 0;
  for (const NodeId id : nodes) pods += std::ssize(layout_->MovablePods(id));
  return pods;
}

std::vector<NodeId> Search::MostWasteful(const std::vector<SavingEstimate>& estimates, const NodePool* pool) const {
  std::vector<SavingEstimate> wasteful = estimates;
  std::erase_if(wasteful, [&](const SavingEstimate& each) {
    return !each.wasteful() || (pool != nullptr && layout_->node(each.node).pool != pool);
  });
  int64_t room = MostPodsAtOnce(PodsOn(NodesWhere(wasteful, &SavingEstimate::wasteful)));
  return NodesWhere(wasteful, [&](const SavingEstimate& each) {
    const bool has_room = room > 0;
    room -= PodsOn({each.node});
    return has_room || each.plainly_wasteful();
  });
}

bool Search::ReplaceWasteful() {
  const std::vector<SavingEstimate>& estimates = CandidateEstimates();
  const std::vector<NodeId> wasteful = MostWasteful(estimates, nullptr);
  std::vector<std::vector<NodeId>> batches = {wasteful};
  for (const NodePool& pool : layout_->cluster().pools()) batches.push_back(MostWasteful(estimates, &pool));
  batches.push_back(Slice(wasteful, 0, wasteful.size() / 4));
  const Money least_gain = LeastGain(estimates);
  const int64_t limit = mover_->work() + WorkAllowed() / 4;  // after which the solves are quick ones
  for (auto batch = batches.begin(); batch != batches.end(); ++batch) {
    const bool tried = std::find(batches.begin(), batch, *batch) != batch;
    const Effort effort = mover_->work() <= limit ? layout_->options().solve.effort : Effort::kFast;
    if (!tried && mover_->Remove(*batch, effort, least_gain)) return true;
  }
  return false;
}

bool Search::TryPromising() {
  const std::vector<SavingEstimate>& estimates = CandidateEstimates();
  std::vector<SavingEstimate> by_saving = estimates;
  std::stable_sort(by_saving.begin(), by_saving.end(), [](const SavingEstimate& a, const SavingEstimate& b) {
    return a.saving_alone - a.charge > b.saving_alone - b.charge;
  });
  const std::vector<NodeId> promising = NodesWhere(by_saving, &SavingEstimate::worth_a_try_alone);
  BlockTries tries(*mover_, WorkAllowed(), Money());
  const int64_t most_pods = MostPodsAtOnce(PodsOn(promising));
  for (size_t size = promising.size(); size > 1; size /= 4) {
    if (PodsOn(Slice(promising, 0, size)) <= most_pods) tries.Run(promising, size, 2);
  }
  tries.RenewWork();
  tries.Run(NodesWhere(estimates, &SavingEstimate::outranked), 1);
  tries.Run(promising, 1);
  return tries.changed();
}

bool Search::TryWastefulBlocks() {
  const std::vector<SavingEstimate>& estimates = CandidateEstimates();
  const std::vector<NodeId> wasteful = NodesWhere(estimates, &SavingEstimate::wasteful);
  const Money least_gain = LeastGain(estimates);
  BlockTries tries(*mover_, WorkAllowed(), least_gain);
  for (size_t size = 2; size < wasteful.size() && PodsOn(Slice(wasteful, 0, size)) <= kEnoughPods; size *= 2) {
    tries.Run(wasteful, size, 1);
  }
  if (tries.changed()) return true;
  for (const size_t size : {1, 2, 3}) {
    const auto could_pay = [&](const SavingEstimate& each) {
      return each.waste() * static_cast<double>(size) > least_gain.dollars();
    };
    tries.Run(NodesWhere(estimates, could_pay), size);
  }
  return tries.changed();
}

bool Search::OnFreeNodes(bool (Search::*tactic)()) {
  if (std::ranges::none_of(layout_->Alive(), [&](NodeId id) { return layout_->node(id).free(); })) return false;
  unit_ = SavingIn::kFreeNodes;
  const bool changed = (this->*tactic)();
  unit_ = SavingIn::kMoney;
  return changed;
}

void Search::Report(std::string_view stage) const {
  if (!layout_->options().solve.on_progress) return;
  layout_->options().solve.on_progress({stage, layout_->Price(), std::ssize(mover_->refusals())});
}

void Search::Run() {
  mover_->PlacePending();
  Report("pending");
  Settle();
}

void Search::Settle() {
  // Each tactic is owed another try whenever the layout has changed since its last.
  struct Tactic {
    std::string_view stage;
    std::function<bool()> run;
    int failed_at = -1;
    int64_t work = 0;  // of its last try
    bool last = false;
  };
  std::vector<Tactic> tactics = {{"due", [&] { return RemoveDue() || ShrinkStaticPools(); }}};
  if (layout_->options().seek_savings) {
    tactics.push_back({"empty", [&] { return RemoveEmpty(); }});
    // Filling the nodes that stay comes before replacing them, as it evicts fewer pods.
    tactics.push_back({"large_batches", [&] { return FillSpareRoom(); }});
    tactics.push_back({"large_batches", [&] { return ReplaceWasteful(); }});
    tactics.push_back({"small_batches", [&] { return TryPromising(); }});
    tactics.push_back({"small_batches", [&] { return TryWastefulBlocks(); }});
    // The price comes first, so free nodes keep their spare room until the paid ones have had their try at it.
    for (const auto tactic :
         {&Search::FillSpareRoom, &Search::ReplaceWasteful, &Search::TryPromising, &Search::TryWastefulBlocks}) {
      tactics.push_back({.stage = "free_nodes", .run = [this, tactic] { return OnFreeNodes(tactic); }, .last = true});
    }
  }
  // Removals can free the limits that held pending pods back.
  tactics.push_back({"pending", [&] { return mover_->PlaceRefused(); }, layout_->moves()});
  const auto is_owed = [&](const Tactic& tactic) { return tactic.failed_at != layout_->moves() && !mover_->halted(); };
  const auto exhaust = [&](Tactic& tactic) {
    while (is_owed(tactic)) {
      const int64_t start = mover_->work();
      if (!tactic.run()) tactic.failed_at = layout_->moves();
      tactic.work = mover_->work() - start;
      if (!tactic.last || tactic.work > 0) Report(tactic.stage);
    }
  };
  for (Tactic& tactic : tactics) {
    if (!tactic.last) exhaust(tactic);
  }
  // From here the cheapest goes first, so that a dear one is not tried on a layout that is about to change.
  const auto rank = [&](const Tactic& tactic) { return std::tuple(!is_owed(tactic), tactic.last, tactic.work); };
  while (std::ranges::any_of(tactics, is_owed)) exhaust(*std::ranges::min_element(tactics, {}, rank));
}

std::vector<KeptNode> Search::Kept() {
  IdVector<NodeId, Verdict> verdicts(layout_->problem().nodes.size());
  std::vector<NodeId> unblocked;
  for (const NodeId id : verdicts.ids()) {
    const LayoutNode& node = layout_->node(id);
    if (!node.alive) continue;
    verdicts[id] = Blocker(id);
    if (!verdicts[id].reason.empty()) continue;
    if (!node.eligibility.due && node.pool->replicas && node.note.reason.empty()) {
      verdicts[id] = {"STATIC_POOL", fmt::format("pool {} is set to {} nodes", node.pool->name, *node.pool->replicas)};
    } else if (!node.eligibility.due && !layout_->options().seek_savings) {
      verdicts[id] = {reason::kNotAttempted, "no savings were sought"};
    } else {
      unblocked.push_back(id);
    }
  }
  std::vector<SavingEstimate> estimates;
  for (const SavingIn unit : {SavingIn::kFreeNodes, SavingIn::kMoney}) {
    std::vector<NodeId> nodes = unblocked;
    std::erase_if(nodes, [&](NodeId id) { return layout_->node(id).free() != (unit == SavingIn::kFreeNodes); });
    unit_ = unit;
    std::ranges::copy(Estimates(nodes), std::back_inserter(estimates));
  }
  for (const SavingEstimate& each : estimates) {
    const LayoutNode& node = layout_->node(each.node);
    const bool promising = node.eligibility.due || each.outranked || each.wasteful() || each.worth_a_try_alone();
    Verdict& verdict = verdicts[each.node];
    if (!promising) {
      verdict = {reason::kNoSaving, "it is well used, and nothing on offer is enough cheaper to pay for its evictions"};
    } else if (!InBudget(each.node)) {
      verdict = Denial(each.node);
    } else if (!node.note.reason.empty()) {
      verdict = node.note;
    } else if (mover_->halted()) {
      verdict = {reason::kNotAttempted, "the time limit came first"};
    } else {
      verdict = {reason::kNoSaving, "no batch with it was found that saves enough to pay for its evictions"};
    }
  }
  std::vector<KeptNode> kept;
  for (const NodeId id : verdicts.ids()) {
    const LayoutNode& node = layout_->node(id);
    if (node.alive) kept.push_back(KeptFor(verdicts[id], *node.object, node.eligibility.due));
  }
  return kept;
}

}  // namespace stowage::consolidate
