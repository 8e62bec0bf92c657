#include "core/provision/claims.h"

#include <algorithm>
#include <random>

#include "core/problem/prefetch.h"
#include "core/provision/digest.h"
#include "fmt/format.h"
#include "stowage/internal/cluster_mark.h"

namespace stowage::provision {
namespace {

// A name must serve as a host name and a label's value: at most 63 letters, digits and dashes.
std::string NameStem(std::string_view pool) {
  std::string stem;
  for (const char c : pool.substr(0, 50)) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
    if (plain || !stem.empty()) stem.push_back(plain ? c : '-');
  }
  return stem.empty() ? "node" : stem;
}

template <typename Convert>
Claim WithTimers(Claim claim, Convert convert) {
  claim.phase_since = convert(claim.phase_since);
  claim.deadline = convert(claim.deadline);
  if (claim.failure) claim.failure->next_try = convert(claim.failure->next_try);
  return claim;
}

}  // namespace

void TrackedClaim::SetPhase(ClaimPhase phase, absl::Time now) {
  if (claim_.phase == phase) return;
  Edit().phase = phase;
  claim_.phase_since = now;
  phase_revision_ = claim_.revision + 1;
  failed_calls = 0;
  next_call = absl::InfinitePast();
  drain_progress = emptied = absl::InfiniteFuture();
}

void TrackedClaim::SetPods(std::vector<std::string> pods) {
  if (pods == claim_.pods) return;
  const auto dropped = [&](const std::string& pod) { return std::ranges::count(pods, pod) == 0; };
  if (starting() && std::ranges::any_of(claim_.pods, dropped)) shed_revision_ = claim_.revision + 1;
  Edit().pods = std::move(pods);
}

void TrackedClaim::StartEvicting() {
  if (claim_.evicting) return;
  Edit().evicting = true;
  phase_revision_ = claim_.revision + 1;
}

TrackedClaim* ClaimBook::Find(std::string_view name) {
  const auto found = claims_.find(name);
  return found == claims_.end() ? nullptr : &found->second;
}

size_t ClaimBook::PlaceOf(const std::string& name) const {
  const auto name_of = [](const TrackedClaim& each) -> const std::string& { return each->name; };
  return std::ranges::lower_bound(in_order_, name, {}, name_of) - in_order_.begin();
}

TrackedClaim& ClaimBook::Insert(Claim claim) {
  std::string name = claim.name;
  TrackedClaim& tracked = claims_.emplace(std::move(name), std::move(claim)).first->second;
  in_order_.emplace(in_order_.begin() + PlaceOf(tracked->name), tracked);
  return tracked;
}

void ClaimBook::Drop(const std::string& name) {
  if (!claims_.contains(name)) return;
  in_order_.erase(in_order_.begin() + PlaceOf(name));
  claims_.erase(name);
}

void ClaimBook::Identify(const Snapshot& snapshot, uint64_t seed, absl::Time now) {
  if (!snapshot.cluster_id.empty()) {
    mark_ = Digest::Of(snapshot.cluster_id);
    identified_ = true;
  }
  for (auto claim = snapshot.claims.begin(); claim != snapshot.claims.end() && mark_.empty(); ++claim) {
    mark_ = internal::MarkOf(claim->uid);
  }
  if (mark_.empty()) mark_ = Digest::Of(seed, absl::ToUnixNanos(now));
}

Owner ClaimBook::OwnerOf(std::string_view uid_or_key) const {
  const std::string_view mark = internal::MarkOf(uid_or_key);
  if (mark == mark_) return Owner::kThisCluster;
  // A mark that was made up may not be the only one that this cluster has had.
  return mark.empty() || !identified_ ? Owner::kUnknown : Owner::kOtherCluster;
}

std::vector<TrackedClaim*> ClaimBook::Read(const Snapshot& snapshot, uint64_t seed, const Clock& clock) {
  const absl::Time now = clock.now();
  Identify(snapshot, seed, now);
  for (const std::string& name : snapshot.unreadable_claims) Drop(name);
  for (TrackedClaim& tracked : in_order_) {
    core::Prefetch(tracked->name);
    tracked.stored_revision_ = -1;
    // A successor must find as much time left as there is now.
    tracked.edited_ |= clock.was_set() && (tracked->phase != ClaimPhase::kReady || tracked->failure);
  }
  std::vector<TrackedClaim*> added;
  for (const Claim& claim : snapshot.claims) core::Prefetch(claim.name);
  size_t next = 0;
  for (const Claim& claim : snapshot.claims) {
    if (const auto erased = erased_.find(claim.name); erased != erased_.end()) {
      erased->second.seen = now;
      continue;
    }
    // A store that lists its claims by name saves the search for each.
    if (!IsAt(next, claim.name)) next = PlaceOf(claim.name);
    TrackedClaim* tracked = IsAt(next, claim.name) ? &in_order_[next].get() : nullptr;
    ++next;
    if (tracked == nullptr) {
      Claim own = WithTimers(claim, [&](absl::Time time) { return clock.Own(time); });
      own.phase_since = std::min(own.phase_since, now);
      tracked = added.emplace_back(&Insert(std::move(own)));
      tracked->launch_answered = now;
      tracked->may_have_machine = !core::IsOnlyARecord(claim);
      if (tracked->starting()) tracked->on_trial_since = (*tracked)->phase_since;
    } else if (claim.revision > tracked->claim_.revision) {
      tracked->claim_.revision = claim.revision;  // a predecessor's last write came late; overwrite it
      tracked->edited_ = true;
    }
    tracked->stored_revision_ = claim.revision;
    tracked->claim_.released |= claim.released;
  }
  return added;
}

TrackedClaim& ClaimBook::Add(Claim claim, uint64_t seed, const Clock& clock) {
  const absl::Time now = clock.now();
  // The time sets this run's claims apart from a predecessor's.
  const auto nanos = static_cast<uint64_t>(absl::ToUnixNanos(now));
  do {
    std::seed_seq entropy = {seed, seed >> 32, nanos, nanos >> 32, ++made_};
    uint32_t words[4];
    entropy.generate(std::begin(words), std::end(words));
    const std::string random = fmt::format("{:08x}{:08x}{:08x}{:08x}", words[0], words[1], words[2], words[3]);
    claim.uid = mark_ + '-' + random;
    if (claim.name.empty() || claims_.contains(claim.name) || erased_.contains(claim.name)) {
      claim.name = NameStem(claim.pool) + '-' + random.substr(0, 10);
    }
  } while (claims_.contains(claim.name) || erased_.contains(claim.name));
  claim.created = clock.TimeOfDay(now);
  claim.phase_since = now;
  TrackedClaim& tracked = Insert(std::move(claim));
  tracked.inherited = false;
  tracked.edited_ = true;
  return tracked;
}

void ClaimBook::Write(const Clock& clock, Actions& actions) {
  const absl::Time now = clock.now();
  for (auto& [name, erased] : erased_) {
    Drop(name);
    if (erased.seen < now) continue;
    if (erased.asked + kRepeatAfter <= now) {
      actions.erase.push_back(name);
      erased.asked = now;
    }
    actions.wake_at = std::min(actions.wake_at, erased.asked + kRepeatAfter);
  }
  std::erase_if(erased_, [&](const auto& entry) { return entry.second.seen + absl::Minutes(10) < now; });

  for (TrackedClaim& tracked : in_order_) {
    if (tracked.edited_) ++tracked.claim_.revision;
    if (tracked.stored_revision_ >= tracked.claim_.revision) continue;
    if (std::exchange(tracked.edited_, false) || tracked.written_ + kRepeatAfter <= now) {
      actions.store.push_back(WithTimers(tracked.claim_, [&](absl::Time time) { return clock.TimeOfDay(time); }));
      tracked.written_ = now;
    }
    actions.wake_at = std::min(actions.wake_at, tracked.written_ + kRepeatAfter);
  }
  // If the writes are cut short, no new claim is left beside the one that it replaces.
  std::stable_partition(actions.store.begin(), actions.store.end(),
                        [](const Claim& claim) { return claim.phase != ClaimPhase::kLaunching; });
}

}  // namespace stowage::provision
