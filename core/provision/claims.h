// The provisioner's claims, and how far the store has caught up with them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "stowage/provisioner.h"

namespace stowage::provision {

// How soon a change to the cluster that has not shown up is asked for again.
inline constexpr absl::Duration kRepeatAfter = absl::Seconds(5);

class Tracked {
 public:
  explicit Tracked(Claim claim) : claim_(std::move(claim)) {}

  const Claim& operator*() const { return claim_; }
  const Claim* operator->() const { return &claim_; }
  // The change is written at the end of the step.
  Claim& Edit() {
    edited_ = true;
    return claim_;
  }
  void SetPhase(ClaimPhase phase, absl::Time now);
  // Whether the store holds the present phase, so that a successor would carry on with it.
  bool durable() const { return stored_revision_ >= phase_revision_; }
  bool starting() const { return claim_.phase == ClaimPhase::kLaunching || claim_.phase == ClaimPhase::kBooting; }
  std::string IdempotencyKey() const { return claim_.uid + '/' + std::to_string(claim_.attempt); }

  // The rest is lost in a crash, and each default is safe for a claim that was read from the store.
  bool inherited = true;
  bool may_have_machine = true;
  bool listed = false;   // a listing has shown its machine
  bool missing = false;  // and a later one has not
  bool calling = false;
  int failed_calls = 0;
  absl::Time next_call = absl::InfinitePast();
  absl::Time first_launch_call = absl::InfiniteFuture();
  absl::Time launch_answered = absl::InfinitePast();
  int64_t launched_before_call = 0;  // listings from this call on reflect its machine
  absl::Time node_missing_since = absl::InfiniteFuture();
  bool learned_from = false;
  bool in_move = false;
  int failed_moves = 0;
  absl::Time next_move = absl::InfinitePast();

 private:
  friend class ClaimBook;
  Claim claim_;
  bool edited_ = false;
  int64_t stored_revision_ = -1;
  int64_t phase_revision_ = 0;
  absl::Time written_ = absl::InfinitePast();
};

class ClaimBook {
 public:
  using Map = std::map<std::string, Tracked, std::less<>>;
  Map::iterator begin() { return claims_.begin(); }
  Map::iterator end() { return claims_.end(); }
  // Null if there is none.
  Tracked* Find(std::string_view name);

  // Notes what is stored, and returns the claims that are new to this book.
  std::vector<Tracked*> Read(const std::vector<Claim>& stored, absl::Time now);
  // Gives the claim a uid, and a name unless it has one that is free.
  Tracked& Add(Claim claim, uint64_t seed, absl::Time now);
  // Takes effect in Write.
  void Erase(const std::string& name, absl::Time now) { erased_.try_emplace(name, Erased{.seen = now}); }
  // Asks for the writes that the store lacks.
  void Write(absl::Time now, Actions& actions);

 private:
  // Remembered for a while, so that a snapshot that lags does not bring the claim back.
  struct Erased {
    absl::Time seen;
    absl::Time asked = absl::InfinitePast();
  };

  Map claims_;
  std::map<std::string, Erased> erased_;
  uint64_t made_ = 0;
};

}  // namespace stowage::provision
