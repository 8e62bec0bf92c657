// Chooses which batches of nodes to try, until none is worth removing.
//
// What a tactic tries depends only on the layout that it starts from, and the search ends when all have failed on the
// same layout. That is why a second pass over the result changes nothing either.
#pragma once

#include <map>
#include <vector>

#include "core/consolidate/mover.h"
#include "core/consolidate/screens.h"

namespace stowage::consolidate {

class Search {
 public:
  // The references outlive this.
  Search(Layout& layout, const RuleIndex& rules, Mover& mover) : layout_(&layout), rules_(&rules), mover_(&mover) {}

  void Run();
  // The tactics alone, for a layout that has been changed since Run.
  void Settle();
  // Why each of the problem's nodes that is still there stays.
  std::vector<KeptNode> Kept();

 private:
  // What keeps a node whatever it costs, if anything does.
  Verdict Blocker(NodeId node) const;
  // Which budget it would overdraw, if any.
  Verdict Denial(NodeId node) const;
  bool InBudget(NodeId node) const { return Denial(node).reason.empty(); }
  // The nodes that could go for a saving now.
  std::vector<NodeId> Candidates() const;
  std::vector<SavingEstimate> Estimates(const std::vector<NodeId>& nodes);
  // Good until the layout changes.
  const std::vector<SavingEstimate>& CandidateEstimates();

  // These return whether they changed the layout.
  bool RemoveDue();
  bool ShrinkStaticPools();
  bool RemoveEmpty();
  bool FillSpareRoom();
  bool ReplaceWasteful();
  bool TryPromising();
  bool TryWastefulBlocks();
  // Runs one of those on the free nodes, to leave fewer of them.
  bool OnFreeNodes(bool (Search::*tactic)());
  // Tries the batch, and on failure its halves, while the work lasts.
  bool RemoveOrSplit(const std::vector<NodeId>& batch, Effort effort, int64_t work_limit);

  std::vector<NodeId> ToFillSpareRoom(const std::vector<SavingEstimate>& estimates) const;
  // As many wasteful nodes as it pays to solve at once, the least used first. Null stands for every pool.
  std::vector<NodeId> MostWasteful(const std::vector<SavingEstimate>& estimates, const NodePool* pool) const;
  int64_t PodsOn(const std::vector<NodeId>& nodes) const;
  // What a try must gain beyond its charges, unless a screen has found places for its pods.
  Money LeastGain(const std::vector<SavingEstimate>& estimates) const;
  int64_t WorkAllowed() const;
  void Report(std::string_view stage) const;

  Layout* layout_;
  const RuleIndex* rules_;
  Mover* mover_;
  SavingIn unit_ = SavingIn::kMoney;  // of the tactic in hand
  std::map<SavingIn, Screens> screens_;
  std::vector<SavingEstimate> estimates_;
  std::pair<int, SavingIn> estimated_at_ = {-1, SavingIn::kMoney};  // the move
};

}  // namespace stowage::consolidate
