// The provisioner's claims, and how far the store has caught up with them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/problem/budgets.h"
#include "core/problem/pairing.h"
#include "core/provision/clock.h"
#include "stowage/provisioner.h"

namespace stowage::provision {

// How soon a change to the cluster that has not shown up is asked for again.
inline constexpr absl::Duration kRepeatAfter = absl::Seconds(5);

// A claim whose times, but for `created`, are the provisioner's own.
class TrackedClaim {
 public:
  explicit TrackedClaim(Claim claim) : claim_(std::move(claim)) {}

  const Claim& operator*() const { return claim_; }
  const Claim* operator->() const { return &claim_; }
  // The change is written at the end of the pass.
  Claim& Edit() {
    edited_ = true;
    return claim_;
  }
  void SetPhase(ClaimPhase phase, absl::Time now);
  void StartEvicting();
  // Whether the store holds what those two have set, so that the cluster has followed and a successor would carry on.
  bool durable() const { return stored_revision_ >= phase_revision_; }
  void SetPods(std::vector<std::string> pods);
  // Whether a successor would still keep room on its booting machine for pods that have been taken off it.
  bool stores_old_pods() const { return stored_revision_ < shed_revision_; }
  bool starting() const { return claim_.phase == ClaimPhase::kLaunching || claim_.phase == ClaimPhase::kBooting; }
  // Whether it was the provisioner that decided to drain it.
  bool by_choice() const { return claim_.cause && !core::IsInevitable(*claim_.cause); }
  bool has_deadline() const { return claim_.deadline != absl::InfiniteFuture(); }
  bool must_go() const { return claim_.cause && (!by_choice() || has_deadline()); }
  // Whether the cloud does not show its machine.
  bool Unseen(absl::Time now) const { return claim_.out_of_sight || unfound_since <= now; }
  // Whether its last steps failed too lately for another with this cause. An interruption cannot wait, and an empty
  // node has no pods that could fail to move again.
  bool Rests(RemovalCause cause, absl::Time now) const {
    return rests_until > now && cause != RemovalCause::kInterrupted && cause != RemovalCause::kEmpty;
  }
  std::string IdempotencyKey() const { return claim_.uid + '/' + std::to_string(claim_.attempt); }

  // The rest is lost in a crash, and each default is safe for a claim that was read from the store.
  bool inherited = true;

  bool may_have_machine = true;
  bool listed = false;                                // a listing has shown its machine
  bool missing = false;                               // and a later one has not
  absl::Time unfound_since = absl::InfiniteFuture();  // when a call about it first agreed
  bool ending = false;                                // the cloud has said that it is shutting the machine down
  std::string drift;                                  // as the last listing had it

  bool calling = false;
  int failed_calls = 0;
  absl::Time next_call = absl::InfinitePast();
  absl::Time first_launch_call = absl::InfiniteFuture();
  absl::Time launch_answered = absl::InfinitePast();
  int64_t launched_before_call = 0;  // listings from this call on reflect its machine

  absl::Time on_trial_since = absl::InfiniteFuture();  // its launch is not yet known to have worked or failed
  bool probe = false;                                  // of a pool whose launches are held back
  bool had_node = false;
  bool node_has_labels = false;  // all those of its offering
  absl::Time node_missing_since = absl::InfiniteFuture();
  bool learned_from = false;

  KeptNode judgement;  // what the last search that weighed its node found

  int failed_steps = 0;
  absl::Time rests_until = absl::InfinitePast();
  size_t pods_left = 0;  // when its drain last got further
  absl::Time drain_progress = absl::InfiniteFuture();
  absl::Time emptied = absl::InfiniteFuture();  // of all but daemon pods

 private:
  friend class ClaimBook;
  Claim claim_;
  bool edited_ = false;
  int64_t stored_revision_ = -1;
  int64_t phase_revision_ = 0;
  int64_t shed_revision_ = -1;
  absl::Time written_ = absl::InfinitePast();
};

// Whose a claim's uid is, or the idempotency key of a machine.
enum class Owner {
  kThisCluster,
  kOtherCluster,
  kUnknown,  // it has no mark
};

class ClaimBook {
 public:
  // By name. Good until one is added or dropped, though each claim stays where it is.
  const std::vector<std::reference_wrapper<TrackedClaim>>& all() { return in_order_; }
  // Null if there is none.
  TrackedClaim* Find(std::string_view name);

  // Notes what is stored and which cluster this is, and returns the claims that are new to this book.
  std::vector<TrackedClaim*> Read(const Snapshot& snapshot, uint64_t seed, const Clock& clock);
  Owner OwnerOf(std::string_view uid_or_key) const;
  // Gives the claim a uid, and a name unless it has one that is free.
  TrackedClaim& Add(Claim claim, uint64_t seed, const Clock& clock);
  // Takes effect in Write.
  void Erase(const std::string& name, absl::Time now) { erased_.try_emplace(name, Erased{.seen = now}); }
  // Asks for the writes that the store lacks.
  void Write(const Clock& clock, Actions& actions);

 private:
  // Remembered for a while, so that a snapshot that lags does not bring the claim back.
  struct Erased {
    absl::Time seen;
    absl::Time asked = absl::InfinitePast();
  };

  void Identify(const Snapshot& snapshot, uint64_t seed, absl::Time now);
  TrackedClaim& Insert(Claim claim);
  void Drop(const std::string& name);
  // Where in `in_order_` it is, or would be.
  size_t PlaceOf(const std::string& name) const;
  bool IsAt(size_t place, const std::string& name) const {
    return place < in_order_.size() && in_order_[place].get()->name == name;
  }

  std::map<std::string, TrackedClaim, std::less<>> claims_;
  // A pass goes through them many times, and in a tree it would wait for each before it could find the next.
  std::vector<std::reference_wrapper<TrackedClaim>> in_order_;
  std::map<std::string, Erased> erased_;
  uint64_t made_ = 0;
  std::string mark_;
  bool identified_ = false;  // by a snapshot's `cluster_id`
};

}  // namespace stowage::provision
