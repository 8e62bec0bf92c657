// Follows each claim's node from registration on, and learns what nodes really offer.
#include <algorithm>

#include "core/provision/stages.h"
#include "fmt/format.h"

namespace stowage::provision {
namespace {

// An image may have been mended since, so what was learned is learned afresh from the nodes that run.
constexpr absl::Duration kLessonsLast = absl::Hours(24);

// What the pool takes off the catalog's figure after any cap on it.
Quantity Deducted(const core::Cluster& rules, const Claim& claim, const Offering& offering, const std::string& name) {
  const NodePool& pool = *rules.FindPool(claim.pool);
  const NodeClass* node_class = offering.node_class.empty() ? rules.NodeClassOf(pool, offering) : nullptr;
  Resources reserved = node_class != nullptr ? node_class->kubelet.system_reserved : Resources();
  reserved.Override(pool.kubelet.system_reserved);
  for (const auto& [pages, amount] : claim.hugepages) reserved[kMemory] += amount;
  return reserved.Get(name);
}

void LearnFrom(Turn& turn, const Claim& claim, const Node& node) {
  if (claim.offerings.empty() || node.drifted) return;
  const core::Cluster& rules = turn.rules();
  const std::optional<core::NodeShape> promise = PromiseOf(rules, claim, claim.offerings.front().id);
  // A node that booted under other rules says nothing of the next one.
  if (!promise || promise->resources.Hugepages(claim.hugepages) != claim.hugepages) return;
  const Offering& offering = *rules.catalog().FindOffering(claim.offerings.front().id);
  for (const auto& [name, listed] : rules.catalog().AllocatableOf(offering)) {
    const Quantity real = node.allocatable.Get(name);
    const Quantity promised = promise->resources.allocatable.Get(name);
    // Memory is the one figure that catalogs guess at; more of anything else comes from a pool's own settings.
    if (real == Quantity() || (real >= promised && name != kMemory)) continue;
    Quantity lesson = listed + real - promised;
    if (real < promised && name != kEphemeralStorage) {
      lesson = std::min(lesson, real + Deducted(rules, claim, offering, name));
    }
    if (turn.state.market.Learn(offering, name, lesson)) {
      turn.Note("LEARNED_ALLOCATABLE", claim.name,
                fmt::format("{} has {} of {} to allocate, not the {} that was expected", offering.instance_type,
                            real.ToString(), name, promised.ToString()));
    }
  }
}

void TimeOut(Turn& turn, Host& host) {
  Tracked& claim = *host.claim;
  const std::string why =
      fmt::format("{} {} within {}", claim->name,
                  host.node == nullptr ? "did not register" : "was not ready with the resources that it was bought for",
                  absl::FormatDuration(turn.options.registration_timeout));
  turn.Warn("REGISTRATION_TIMEOUT", claim->name, why, claim->pods);
  for (const Offering& offering : claim->offerings) turn.state.market.Avoid(offering.id, absl::Minutes(3), turn.now);
  if (host.RunsWorkload()) {
    turn.Strike(claim->pods, why);
    Condemn(turn, host, RemovalCause::kDeleting, absl::InfiniteFuture());
  } else {
    turn.Retire(claim, why);
  }
}

void Follow(Turn& turn, Host& host) {
  Tracked& claim = *host.claim;
  if (host.node != nullptr) {
    claim.node_missing_since = absl::InfiniteFuture();
    if (claim->node != host.node->name) claim.Edit().node = host.node->name;
  }
  if (host.node != nullptr && host.node->state == NodeState::kInterrupted) {
    Condemn(turn, host, RemovalCause::kInterrupted, absl::InfiniteFuture());
  } else if (claim->released || (host.node != nullptr && host.node->state == NodeState::kDeleting &&
                                 !host.In(ClaimPhase::kDraining) && claim.durable())) {
    Condemn(turn, host, RemovalCause::kDeleting, absl::InfiniteFuture());
  } else if (host.In(ClaimPhase::kBooting)) {
    if (!host.Up() && turn.Due(claim->phase_since + turn.options.registration_timeout)) TimeOut(turn, host);
  } else if (host.In(ClaimPhase::kReady) && host.node == nullptr) {
    claim.node_missing_since = std::min(claim.node_missing_since, turn.now);
    if (turn.Due(claim.node_missing_since + turn.options.listing_lag)) {
      turn.Warn("NODE_LOST", claim->name, fmt::format("the node of {} was deleted, so its machine goes", claim->name));
      turn.Retire(claim);
    }
  }
}

}  // namespace

void Condemn(Turn& turn, Host& host, RemovalCause cause, absl::Time deadline) {
  Tracked& claim = *host.claim;
  if (host.In(ClaimPhase::kTerminating)) return;
  if (deadline < claim->deadline) claim.Edit().deadline = deadline;
  if (claim->cause == cause || claim->cause == RemovalCause::kInterrupted) return;
  claim.Edit().cause = cause;
  turn.Note("DRAINING", claim->name, fmt::format("{} is going: {}", claim->name, NameOf(cause)));
  if (host.node == nullptr) return turn.Retire(claim);
  claim.SetPhase(ClaimPhase::kDraining, turn.now);
  turn.state.next_rescue = absl::InfinitePast();
}

void FollowNodes(Turn& turn) {
  const bool forget = turn.state.lessons_expire <= turn.now;
  if (forget) {
    turn.state.lessons_expire = turn.now + kLessonsLast;
    turn.state.market.ForgetLessons();
    turn.RefreshCatalog();
  }
  for (Host& host : turn.hosts) {
    if (host.claim == nullptr || host.In(ClaimPhase::kTerminating)) continue;
    if (forget) host.claim->learned_from = false;
    if (!host.claim->learned_from && host.Up() && turn.state.market.catalog() != nullptr) {
      host.claim->learned_from = true;
      LearnFrom(turn, **host.claim, *host.node);
    }
    Follow(turn, host);
  }
  turn.RefreshCatalog();
}

}  // namespace stowage::provision
