// What a move does to the rules that a solve of its pods does not see: those of the pods that stay, the preferences
// that were met before, and the skew and size that a removal leaves its pool with.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/consolidate/rule_index.h"
#include "core/outcome/pod_spread.h"

namespace stowage::consolidate {

// Why a move cannot be made, and the removed nodes that it might do without.
struct MoveFault {
  Verdict verdict;
  std::vector<NodeId> culprits;
};

class MoveCheck {
 public:
  // Both outlive this.
  MoveCheck(const Layout& layout, const RuleIndex& rules) : layout_(&layout), rules_(&rules) {}

  // These judge the layout's move in hand.
  std::optional<MoveFault> OnPods();
  std::optional<MoveFault> OnPools(bool with_preferences);
  std::optional<MoveFault> OnStaticPools() const;

 private:
  // The domain of each node for some rules, once it is known. Null if they do not count the node.
  using NodeDomains = IdVector<NodeId, std::optional<const std::string*>>;
  // The pods that a rule selects.
  struct SelectedPods {
    outcome::PodsByDomain before;
    outcome::PodsByDomain after;
  };

  NodeDomains& DomainsFor(const IndexedRule& rule);
  const std::string* DomainOf(NodeId id, const IndexedRule& rule, NodeDomains& domains) const;
  SelectedPods CountSelected(const IndexedRule& rule, NodeDomains& domains) const;
  const std::set<std::string_view>& Occupied(const IndexedRule& rule, NodeDomains& domains, bool before);
  outcome::PodSpreadTally Tally(const IndexedRule& rule, outcome::PodsByDomain pods, bool before);
  // How many more pods break the rule after the move than before. For a required rule, none may start to.
  int64_t SpreadGrowth(const IndexedRule& rule, const SelectedPods& pods);
  int64_t AffinityGrowth(const IndexedRule& rule, const SelectedPods& pods);
  void Blame(const IndexedRule& rule, std::vector<NodeId>& culprits) const;
  std::optional<MoveFault> OnPool(const NodePool& pool, const NodeSpread& spread);
  std::optional<MoveFault> OnLoad(const NodePool& pool, const NodeSpread& spread);
  outcome::Launchers& launchers();

  const Layout* layout_;
  const RuleIndex* rules_;
  std::map<std::string, NodeDomains> domains_;  // by key, or by a spread's scope
  absl::flat_hash_map<const IndexedRule*, NodeDomains*> domains_of_rule_;
  // The domains that have a node, before the move in hand and after it.
  std::map<std::pair<const NodeDomains*, bool>, std::set<std::string_view>> occupied_;
  std::optional<outcome::Launchers> launchers_;
  std::optional<outcome::LaunchableDomains> launchable_;
};

}  // namespace stowage::consolidate
