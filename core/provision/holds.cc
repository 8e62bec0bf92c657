#include "core/provision/holds.h"

#include <algorithm>

#include "core/problem/node_classes.h"
#include "core/provision/digest.h"
#include "core/provision/view.h"

namespace stowage::provision {
namespace {

constexpr absl::Duration kLongestPause = absl::Minutes(20);

bool IsInForce(const State& state, int failures) { return failures >= state.options.max_failed_launches; }

absl::Duration PauseAfter(const ProvisionerOptions& options, int failures) {
  const absl::Duration first = options.failed_launch_pause;
  const int doublings = std::clamp(failures - options.max_failed_launches, 0, 20);
  return std::max(first, std::min(first * (1 << doublings), kLongestPause));
}

// With its spec, so that an edit of the workload starts afresh.
std::string KeyOf(const PodSet& set) {
  return fmt::format("{}/{}@{}", set.namespace_name, set.name, Digest::Of(devices::WithoutStandIns(set.spec)));
}

std::string SettingsOf(const ProvisionPass& pass, const std::string& name) {
  const NodePool* pool = pass.FindPool(name);
  return pool == nullptr
             ? ""
             : Digest::Of(devices::WithoutStandIns(*pool), core::ClassesNamed(pool->node_class, pass.node_classes));
}

// When the latest of the pool's launches began that may yet work.
absl::Time LatestTrial(const ProvisionPass& pass, const std::string& pool) {
  absl::Time latest = absl::InfinitePast();
  for (const Worker& worker : pass.workers) {
    if (worker.claim == nullptr || (*worker.claim)->pool != pool) continue;
    if (worker.claim->on_trial_since <= pass.now) latest = std::max(latest, worker.claim->on_trial_since);
  }
  return latest;
}

// Returns whether it is a further failure, and not one beside the last.
bool CountFailure(ProvisionPass& pass, const TrackedClaim& claim, absl::Time began, const std::string& why,
                  LaunchHold& hold) {
  if (began < hold.failed) return false;
  hold = {.failures = hold.failures + 1,
          .failed = pass.now,
          .next_try = began + PauseAfter(pass.options, hold.failures + 1),
          .pool = claim->pool,
          .settings = SettingsOf(pass, claim->pool),
          .message = why,
          .record = claim->name};
  return true;
}

std::string Describe(std::string_view subject, const LaunchHold& hold) {
  return fmt::format("launches for {} have failed {} times in a row; the last: {}", subject, hold.failures,
                     hold.message);
}

void Lift(ProvisionPass& pass, const LaunchHold& hold, std::string_view because) {
  if (!IsInForce(pass.state, hold.failures)) return;
  pass.state.offerings.ForgiveFailures();
  pass.state.solve_now = true;
  pass.state.next_retry = absl::InfinitePast();
  pass.actions.wake_at = pass.now;
  pass.Note("LAUNCHES_RESUMED", "", fmt::format("launches in pool {} go on, as {}", hold.pool, because));
}

// A launch has worked once its node is up and has taken a pod, has none to take, or only waits for a group's others.
void NoteSuccesses(ProvisionPass& pass) {
  State& state = pass.state;
  const auto lift = [&](std::map<std::string, LaunchHold>& holds, const std::string& key) {
    if (const auto hold = holds.extract(key)) Lift(pass, hold.mapped(), "one has worked");
  };
  std::optional<std::set<const Worker*>> awaited;
  for (const Worker& worker : pass.workers) {
    if (worker.claim == nullptr || worker.claim->on_trial_since > pass.now || !worker.Up()) continue;
    if (!awaited) awaited = AwaitedWorkers(pass);
    if (worker.In(ClaimPhase::kReady) && !worker.RunsWorkload() && awaited->contains(&worker)) continue;
    absl::Time& last = state.last_good_launch.try_emplace((*worker.claim)->pool, absl::InfinitePast()).first->second;
    last = std::max(last, std::exchange(worker.claim->on_trial_since, absl::InfiniteFuture()));
    lift(state.pool_holds, (*worker.claim)->pool);
    for (const BoundPod& each : worker.pods) {
      if (!state.workload_holds.empty()) lift(state.workload_holds, KeyOf(*each.set));
    }
  }
}

// Returns whether the hold is over.
bool Review(ProvisionPass& pass, const LaunchHold& hold) {
  const TrackedClaim* record = pass.state.claims.Find(hold.record);
  if (record != nullptr && (*record)->released) {
    Lift(pass, hold, "the claim that failed last was deleted");
  } else if (hold.settings != SettingsOf(pass, hold.pool)) {
    pass.state.offerings.ForgiveFailures();
    Lift(pass, hold, "it or its node class was edited");
  } else if (pass.provider_changed) {
    pass.state.offerings.ForgiveFailures();
    Lift(pass, hold, "the provider was set up anew");
  } else {
    // Nothing has wanted a try for a long while.
    return LatestTrial(pass, hold.pool) == absl::InfinitePast() &&
           pass.Due(std::max(hold.next_try, hold.failed) + kLongestPause);
  }
  return true;
}

void StoreHolds(ProvisionPass& pass) {
  std::map<std::string_view, LaunchFailure> records;
  const auto record = [&](const LaunchHold& hold) -> LaunchFailure& {
    LaunchFailure& failure = records[hold.record];
    failure.next_try = std::max(failure.next_try, hold.next_try);
    failure.settings = hold.settings;
    failure.message = hold.message;
    return failure;
  };
  for (const auto& [pool, hold] : pass.state.pool_holds) record(hold).pool_failures = hold.failures;
  for (const auto& [workload, hold] : pass.state.workload_holds) {
    LaunchFailure& failure = record(hold);
    failure.workloads.push_back(workload);
    failure.workload_failures = std::max(failure.workload_failures, hold.failures);
  }
  for (TrackedClaim& claim : pass.state.claims.all()) {
    const auto found = records.find(claim->name);
    if (found == records.end() && !claim->failure) continue;
    const std::optional<LaunchFailure> failure = found != records.end() ? std::optional(found->second) : std::nullopt;
    if (claim->failure != failure) claim.Edit().failure = failure;
  }
}

}  // namespace

void RestoreHolds(State& state, const Claim& stored) {
  if (!stored.failure) return;
  const LaunchFailure& failure = *stored.failure;
  const auto restore = [&](std::map<std::string, LaunchHold>& holds, const std::string& key, int failures) {
    if (const auto known = holds.find(key); failures <= (known != holds.end() ? known->second.failures : 0)) return;
    // The clock may have been set back since.
    const absl::Time next_try = std::min(failure.next_try, state.clock.now() + PauseAfter(state.options, failures));
    holds[key] = {failures, stored.phase_since, next_try, stored.pool, failure.settings, failure.message, stored.name};
  };
  restore(state.pool_holds, stored.pool, failure.pool_failures);
  for (const std::string& key : failure.workloads) restore(state.workload_holds, key, failure.workload_failures);
}

void ReviewHolds(ProvisionPass& pass) {
  NoteSuccesses(pass);
  for (auto* holds : {&pass.state.pool_holds, &pass.state.workload_holds}) {
    std::erase_if(*holds, [&](const auto& entry) { return Review(pass, entry.second); });
  }
  StoreHolds(pass);
}

void NoteFailure(ProvisionPass& pass, TrackedClaim& claim, const std::vector<std::string>& pods,
                 const std::string& why) {
  State& state = pass.state;
  const absl::Time began = std::min(state.clock.Own(claim->created), pass.now);
  claim.on_trial_since = absl::InfiniteFuture();
  std::map<const PodSet*, std::vector<std::string>> by_set;
  for (const std::string& pod : pods) {
    if (const auto found = pass.pending.find(pod); found != pass.pending.end()) by_set[found->second].push_back(pod);
  }
  const auto stop = [&](std::string_view subject, const LaunchHold& hold, std::vector<std::string> names) {
    pass.Warn("LAUNCHES_STOPPED", claim->name,
              fmt::format("{}; one is tried every {}", Describe(subject, hold),
                          absl::FormatDuration(PauseAfter(pass.options, hold.failures))),
              std::move(names));
  };
  // Workloads that are known to fail must not close a pool that serves others.
  const bool expected = !claim.probe && !by_set.empty() && std::ranges::all_of(by_set, [&](const auto& entry) {
    return IsInForce(state, FailuresOf(state, *entry.first));
  });
  const auto good = state.last_good_launch.find(claim->pool);
  bool told = false;
  if (!expected && (good == state.last_good_launch.end() || good->second < began)) {
    LaunchHold& hold = state.pool_holds[claim->pool];
    told = CountFailure(pass, claim, began, why, hold) && IsInForce(state, hold.failures);
    if (told) stop("pool " + claim->pool, hold, pods);
  }
  for (auto& [set, names] : by_set) {
    LaunchHold& hold = state.workload_holds[KeyOf(*set)];
    if (CountFailure(pass, claim, began, why, hold) && IsInForce(state, hold.failures) && !told) {
      stop(set->namespace_name + '/' + set->name, hold, std::move(names));
    }
  }
}

void FailLaunch(ProvisionPass& pass, TrackedClaim& claim, const std::string& why) {
  std::vector<std::string> pods;
  for (const std::string& pod : claim->pods) {
    const auto found = pass.state.nominations.find(pod);
    if (found != pass.state.nominations.end() && found->second.launched_for && found->second.worker == claim->name) {
      pods.push_back(pod);
    }
  }
  NoteFailure(pass, claim, pods, why);
  pass.Retire(claim);
}

int FailuresOf(const State& state, const PodSet& workload) {
  const auto found = state.workload_holds.find(state.workload_holds.empty() ? "" : KeyOf(workload));
  return found == state.workload_holds.end() ? 0 : found->second.failures;
}

int FailuresOf(const State& state, const std::string& pool) {
  const auto found = state.pool_holds.find(pool);
  return found == state.pool_holds.end() ? 0 : found->second.failures;
}

bool IsHeld(const State& state, const std::string& pool) { return IsInForce(state, FailuresOf(state, pool)); }

bool IsHeld(ProvisionPass& pass, const PodSet& workload) {
  if (!IsInForce(pass.state, FailuresOf(pass.state, workload))) return false;
  const LaunchHold& hold = pass.state.workload_holds.at(KeyOf(workload));
  // Where the pool is held back too, it may be to blame, and other pools get their chance.
  return !IsHeld(pass.state, hold.pool) && !pass.Due(hold.next_try);
}

std::map<std::string, std::string> HeldPools(const State& state) {
  std::map<std::string, std::string> held;
  for (const auto& [pool, hold] : state.pool_holds) {
    if (IsInForce(state, hold.failures)) held[pool] = Describe("it", hold);
  }
  return held;
}

std::vector<std::string> PoolsToProbe(ProvisionPass& pass) {
  std::vector<std::string> pools;
  for (const auto& [pool, hold] : pass.state.pool_holds) {
    if (IsInForce(pass.state, hold.failures) &&
        pass.Due(std::max(hold.next_try, LatestTrial(pass, pool) + kLongestPause))) {
      pools.push_back(pool);
    }
  }
  return pools;
}

}  // namespace stowage::provision
