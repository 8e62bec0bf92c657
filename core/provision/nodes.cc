// Follows each claim's node from registration on, and learns what nodes really offer.
#include <algorithm>

#include "core/problem/node_room.h"
#include "core/problem/prefetch.h"
#include "core/provision/holds.h"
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

void LearnFrom(ProvisionPass& pass, const Claim& claim, const Node& node) {
  if (claim.offerings.empty() || node.drifted) return;
  const core::Cluster& rules = pass.rules();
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
    // Without an image's defaults, the pool's settings may have capped the promise below the catalog's figure.
    if (real < promised && name != kEphemeralStorage && core::ImageDefaultsOf(rules.catalog(), offering) == nullptr) {
      lesson = std::min(lesson, real + Deducted(rules, claim, offering, name));
    }
    if (pass.state.offerings.Learn(offering, name, lesson)) {
      pass.Note("LEARNED_ALLOCATABLE", claim.name,
                fmt::format("{} has {} of {} to allocate, not the {} that was expected", offering.instance_type,
                            real.ToString(), name, promised.ToString()));
    }
  }
}

void TimeOut(ProvisionPass& pass, Worker& worker) {
  TrackedClaim& claim = *worker.claim;
  if (const Worker* maybe = worker.node == nullptr ? UnidentifiedNode(pass, claim->created, false) : nullptr) {
    return pass.Alarm(
        "REGISTRATION_TIMEOUT", claim->name,
        fmt::format("{} is left running, as it may be node {}, which has no provider id", claim->name, maybe->name()));
  }
  const std::string why = fmt::format(
      "{} {} within {}", claim->name,
      worker.node == nullptr ? "did not register" : "was not ready with the resources that it was bought for",
      absl::FormatDuration(pass.options.registration_timeout));
  pass.Warn("REGISTRATION_TIMEOUT", claim->name, why, claim->pods);
  for (const Offering& offering : claim->offerings) pass.state.offerings.Avoid(offering.id, pass.now, why);
  if (!worker.RunsWorkload() && !worker.HoldsData()) return FailLaunch(pass, claim, why);
  // Other pods have found a use for it, so it stays if anything protects them.
  NoteFailure(pass, claim, claim->pods, why);
  Condemn(pass, worker, RemovalCause::kDrifted, absl::InfiniteFuture());
}

void MissNode(ProvisionPass& pass, TrackedClaim& claim) {
  claim.node_missing_since = std::min(claim.node_missing_since, pass.now);
  if (!pass.Due(claim.node_missing_since + pass.options.listing_lag) || claim->out_of_sight) return;
  const bool has_pods = std::ranges::any_of(pass.problem.pods, [&](const PodSet& set) {
    const auto runs_there = [&](const Pod& pod) { return pod.node == claim->node && !pod.terminating; };
    return set.role != PodRole::kDaemon && !claim->node.empty() && std::ranges::any_of(set.pods, runs_there);
  });
  if (has_pods || !MayCollect(pass)) return;
  pass.Warn("NODE_LOST", claim->name, fmt::format("the node of {} was deleted, so its machine goes", claim->name));
  CountTermination(pass);
  pass.Retire(claim);
}

// A claim that lacks them, as an adopted one does, takes its pool's as they are now.
void FixLifetime(const ProvisionPass& pass, TrackedClaim& claim) {
  if (claim->expire_after || pass.snapshot.faulty_pools.contains(claim->pool)) return;
  if (const NodePool* pool = pass.FindPool(claim->pool)) {
    claim.Edit().expire_after = pool->disruption.expire_after;
    claim.Edit().termination_grace_period = pool->disruption.termination_grace_period;
  }
}

void Follow(ProvisionPass& pass, Worker& worker) {
  TrackedClaim& claim = *worker.claim;
  FixLifetime(pass, claim);
  if (worker.node != nullptr) {
    claim.node_missing_since = absl::InfiniteFuture();
    if (claim->node != worker.node->name) claim.Edit().node = worker.node->name;
  }
  if (worker.node != nullptr && worker.node->state == NodeState::kInterrupted) {
    Condemn(pass, worker, RemovalCause::kInterrupted, absl::InfiniteFuture());
  } else if (claim->released || (worker.LetGo() && !worker.In(ClaimPhase::kDraining) && claim.durable())) {
    Condemn(pass, worker, RemovalCause::kDeleting, absl::InfiniteFuture());
  } else if (worker.In(ClaimPhase::kBooting)) {
    if (!worker.Up() && pass.Due(claim->phase_since + pass.options.registration_timeout)) TimeOut(pass, worker);
  } else if (worker.node == nullptr && !claim.starting() && !claim.must_go()) {
    MissNode(pass, claim);
  }
  if (!worker.In(ClaimPhase::kDraining) || !claim.must_go()) return;
  if (worker.node == nullptr) return pass.Retire(claim);
  const absl::Time deadline = pass.now + claim->termination_grace_period.value_or(absl::InfiniteDuration());
  if (!claim.by_choice() && !IsPaused(pass, claim) && deadline < claim->deadline) claim.Edit().deadline = deadline;
}

// As when claims are restored from another cluster's backup, whose machines they name.
bool IsAnothers(const ProvisionPass& pass, const Worker& worker) {
  return worker.claim->inherited && !worker.claim->had_node &&
         pass.state.claims.OwnerOf((*worker.claim)->uid) == Owner::kOtherCluster;
}

}  // namespace

void Condemn(ProvisionPass& pass, Worker& worker, RemovalCause cause, absl::Time deadline) {
  TrackedClaim& claim = *worker.claim;
  if (worker.In(ClaimPhase::kTerminating)) return;
  if (deadline < claim->deadline) claim.Edit().deadline = deadline;
  if (claim->cause == cause || claim->cause == RemovalCause::kInterrupted) return;
  pass.StartDraining(claim, cause);
  if (worker.node == nullptr) return pass.Retire(claim);
  claim.on_trial_since = absl::InfiniteFuture();
  if (cause == RemovalCause::kInterrupted) claim.StartEvicting();
  pass.state.next_rescue = absl::InfinitePast();
}

void FollowNodes(ProvisionPass& pass) {
  const bool forget = pass.state.lessons_expire <= pass.now;
  if (forget) {
    pass.state.lessons_expire = pass.now + kLessonsLast;
    pass.state.offerings.ForgetLessons();
    pass.RefreshCatalog();
  }
  for (const TrackedClaim& claim : pass.state.claims.all()) core::Prefetch(claim->node);
  for (Worker& worker : pass.workers) {
    if (worker.claim == nullptr) continue;
    worker.claim->had_node |= worker.node != nullptr;
    if (IsAnothers(pass, worker)) {
      pass.Warn("FOREIGN_CLAIM", worker.name(),
                fmt::format("{} was made in another cluster and has no node here, so it is dropped and its machine is "
                            "left running",
                            worker.name()));
      pass.Retire(*worker.claim);
      worker.claim->may_have_machine = false;
      pass.state.claims.Erase(worker.name(), pass.now);
      continue;
    }
    FollowMachine(pass, worker);
    if (worker.In(ClaimPhase::kTerminating)) continue;
    if (forget) worker.claim->learned_from = false;
    if (!worker.claim->learned_from && worker.Up() && pass.state.offerings.catalog() != nullptr) {
      worker.claim->learned_from = true;
      LearnFrom(pass, **worker.claim, *worker.node);
    }
    Follow(pass, worker);
  }
  pass.RefreshCatalog();
}

}  // namespace stowage::provision
