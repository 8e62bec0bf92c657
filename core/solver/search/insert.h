// Places one pod at a time, by trying it. Slow, but it obeys every rule, so all else falls back on it.
#pragma once

#include <vector>

#include "core/solver/state/context.h"
#include "core/solver/state/state.h"

namespace stowage::core::solver {

struct InsertStyle {
  bool new_host_only = false;
  // Among equals, the host with the most room, so that the pod's partners can follow it.
  bool roomiest = false;
  // Of the open hosts, only those that hold a partner, so that a unit has new ones to itself.
  bool with_partners_only = false;
  // Passes over one choice in this many, if not 0, so that a repeat can end elsewhere.
  int blink = 0;
  // Set by Rebalance, so that it is not called from within itself.
  bool rebalancing = false;
};

// Puts a pod in spare room, on an enlarged host or on a new one, among the profiles `where`: whichever scores best
// and breaks no more rules than were broken before. False if none does.
bool Insert(State& state, ClassId pod_class, const ProfileSet& where, InsertStyle style, Context& context);

// Inserts the left-out pods of the classes, level by level and in turns, until no more go. `where` may be null.
void InsertAll(State& state, std::vector<ClassId> classes, const ProfileSet* where, InsertStyle style,
               Context& context);

// Closes the host if it is empty, or gives it the cheapest option that holds it and harms no spread.
void Shrink(State& state, HostId host);
// The same for every host that has changed.
void ShrinkSince(State& state, State::Mark mark);

// Mends pool spreads by moving pods to their lowest domains. False, with nothing changed, if it cannot.
bool Rebalance(State& state, Context& context);

}  // namespace stowage::core::solver
