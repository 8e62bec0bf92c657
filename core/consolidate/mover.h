// Tries to remove a batch of nodes: solves for their pods, weighs the saving and keeps the move if it is sound.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/consolidate/move_check.h"
#include "core/consolidate/subproblem.h"
#include "core/problem/stopper.h"
#include "core/solve_part.h"

namespace stowage::consolidate {

class Mover {
 public:
  // Says why the layout, with a move in hand, may not be kept. An empty reason accepts it.
  using Inspector = std::function<Verdict()>;

  // The references outlive this.
  Mover(Layout& layout, const RuleIndex& rules, core::Stopper& stopper);

  void InspectEachMove(Inspector inspector) { inspector_ = std::move(inspector); }

  // Places the pods that are pending in the problem, and tops static pools up.
  void PlacePending();
  // Tries again for those that found no place, and for static pools that are short. Returns whether it got further.
  bool PlaceRefused();
  // Returns whether any of the nodes went. Those that are due to go need save nothing, and come in batches of their
  // own. The batch is cut down, from its end, to what the budgets allow.
  // A saving that gains less than `least_gain` beyond its charges is passed up.
  bool Remove(std::vector<NodeId> batch, Effort effort, Money least_gain = Money());
  // The live nodes of the batch that the budgets let go together, the first ones first.
  std::vector<NodeId> WithinBudgets(const std::vector<NodeId>& batch) const;

  // The cause under which the node would count against its pool's budgets.
  RemovalCause CauseOf(NodeId node) const;
  // The error that ended the search, if any. After one, nothing more is tried.
  const absl::Status& status() const { return status_; }
  bool halted() const { return !status_.ok() || stopper_->Stopped(); }
  // Grows with the size of each solve, the same on any computer.
  int64_t work() const { return work_; }
  const std::map<PodId, Refusal>& refusals() const { return refusals_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  // Why a move that the layout as it stands would allow had to wait for another pass, if one had to.
  std::optional<Verdict> PutOff() const;
  const explain::Names& topology_keys() const { return reducer_.topology_keys(); }

 private:
  struct Proposal {
    LayoutMove move;
    std::map<PodId, Refusal> refusals;
    std::optional<MoveFault> fault;
    std::vector<Money> savings;  // by tier
    Money spared;                // the worth of the nodes that it does without, if it removes only free ones
    Money slack;                 // how much more a better solve might save, or keep out of the less wanted tiers
    int64_t work = 0;            // of a quick solve
    Effort effort = Effort::kFast;
    bool flees_stock_out = false;  // so that only the price counts, and not the tier
    // Once it is weighed: the savings, the least wanted tier first. The charges come off the last.
    std::vector<Money> gains;
  };

  std::optional<core::SolvedPart> Solved(const Problem& problem, const core::Surroundings* around, Effort effort);
  Proposal Propose(const std::vector<NodeId>& batch, const std::vector<PodId>& pending, Effort effort, bool alone);
  Proposal ProposeRemoval(const std::vector<NodeId>& batch, Effort effort, bool alone);
  // Solves again with `effort` if that could matter to the cluster's price.
  Proposal Refined(Proposal quick, const std::vector<NodeId>& batch, Effort effort, bool alone);
  bool Matters(Money gain, Effort effort) const;
  // After its charges.
  Money NetSaving(const Proposal& proposal) const;
  // Carries out the removal of the batch, or of a part of it that gains as much. Otherwise says why not.
  std::optional<MoveFault> TrySaving(const std::vector<NodeId>& batch, Effort effort, bool alone, Money least_gain);
  std::optional<MoveFault> TryDue(const std::vector<NodeId>& batch, Effort effort, bool alone);
  // Says why the node stays, unless it was tried alone on this layout, which says more.
  void Note(NodeId node, Verdict verdict, bool tried_alone);
  bool IsDue(NodeId node) const;
  void Weigh(Proposal& proposal) const;
  Money ChargeFor(NodeId node) const;
  std::vector<NodeId> WithoutTwins(const LayoutMove& move) const;
  // Takes the move out of the proposal.
  std::optional<MoveFault> Carry(Proposal& proposal, bool due);

  Layout* layout_;
  const RuleIndex* rules_;
  core::Stopper* stopper_;
  Reducer reducer_;
  MoveCheck check_;
  Inspector inspector_;
  absl::Status status_;
  bool has_skipped_ = false;
  int64_t work_ = 0;
  std::map<NodeId, int> tried_alone_at_;  // the move
  int put_off_at_ = -1;
  Verdict put_off_;
  std::map<PodId, Refusal> refusals_;
  std::vector<std::string> warnings_;
};

}  // namespace stowage::consolidate
