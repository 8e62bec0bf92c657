#include "core/provision/claims.h"

#include <algorithm>
#include <random>

#include "fmt/format.h"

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

}  // namespace

void Tracked::SetPhase(ClaimPhase phase, absl::Time now) {
  if (claim_.phase == phase) return;
  Edit().phase = phase;
  claim_.phase_since = now;
  phase_revision_ = claim_.revision + 1;
  failed_calls = 0;
  next_call = absl::InfinitePast();
}

Tracked* ClaimBook::Find(std::string_view name) {
  const auto found = claims_.find(name);
  return found == claims_.end() ? nullptr : &found->second;
}

std::vector<Tracked*> ClaimBook::Read(const std::vector<Claim>& stored, absl::Time now) {
  for (auto& [name, tracked] : claims_) tracked.stored_revision_ = -1;
  std::vector<Tracked*> added;
  for (const Claim& claim : stored) {
    if (const auto erased = erased_.find(claim.name); erased != erased_.end()) {
      erased->second.seen = now;
      continue;
    }
    Tracked* tracked = Find(claim.name);
    if (tracked == nullptr) {
      tracked = added.emplace_back(&claims_.emplace(claim.name, claim).first->second);
      tracked->launch_answered = now;
    } else if (claim.revision > tracked->claim_.revision) {
      tracked->claim_.revision = claim.revision;  // a predecessor's last write came late; overwrite it
      tracked->edited_ = true;
    }
    tracked->stored_revision_ = claim.revision;
    tracked->claim_.released |= claim.released;
  }
  return added;
}

Tracked& ClaimBook::Add(Claim claim, uint64_t seed, absl::Time now) {
  // The time sets this run's claims apart from a predecessor's.
  const auto nanos = static_cast<uint64_t>(absl::ToUnixNanos(now));
  do {
    std::seed_seq entropy = {seed, seed >> 32, nanos, nanos >> 32, ++made_};
    uint32_t words[4];
    entropy.generate(std::begin(words), std::end(words));
    claim.uid = fmt::format("{:08x}{:08x}{:08x}{:08x}", words[0], words[1], words[2], words[3]);
    if (claim.name.empty() || claims_.contains(claim.name) || erased_.contains(claim.name)) {
      claim.name = NameStem(claim.pool) + '-' + claim.uid.substr(0, 10);
    }
  } while (claims_.contains(claim.name) || erased_.contains(claim.name));
  claim.created = claim.phase_since = now;
  Tracked& tracked = claims_.emplace(claim.name, claim).first->second;
  tracked.inherited = false;
  tracked.edited_ = true;
  return tracked;
}

void ClaimBook::Write(absl::Time now, Actions& actions) {
  for (auto& [name, erased] : erased_) {
    claims_.erase(name);
    if (erased.seen < now) continue;
    if (erased.asked + kRepeatAfter <= now) {
      actions.erase.push_back(name);
      erased.asked = now;
    }
    actions.wake_at = std::min(actions.wake_at, erased.asked + kRepeatAfter);
  }
  std::erase_if(erased_, [&](const auto& entry) { return entry.second.seen + absl::Minutes(10) < now; });

  for (auto& [name, tracked] : claims_) {
    if (tracked.edited_) ++tracked.claim_.revision;
    if (tracked.stored_revision_ >= tracked.claim_.revision) continue;
    if (std::exchange(tracked.edited_, false) || tracked.written_ + kRepeatAfter <= now) {
      actions.store.push_back(tracked.claim_);
      tracked.written_ = now;
    }
    actions.wake_at = std::min(actions.wake_at, tracked.written_ + kRepeatAfter);
  }
  // If the writes are cut short, no new claim is left beside the one that it replaces.
  std::stable_partition(actions.store.begin(), actions.store.end(),
                        [](const Claim& claim) { return claim.phase != ClaimPhase::kLaunching; });
}

}  // namespace stowage::provision
