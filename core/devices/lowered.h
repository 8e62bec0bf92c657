// A problem with its devices and claims compiled to ordinary resources and rules, which the rest of the core knows.
//
//   const devices::Lowered lowered(problem);
//   Plan plan = SolvePlain(lowered.problem());
//   lowered.Raise(plan);
//
// Whatever fits the lowered problem, the scheduler can allocate in any order. docs/devices.md says when the converse
// holds.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "stowage/consolidate.h"

namespace stowage::devices {

class Survey;
struct Lowering;

// Lets the next lowering of much the same problem skip most of the work.
class LoweringMemory {
 public:
  LoweringMemory();
  ~LoweringMemory();
  Survey& survey() { return *survey_; }

 private:
  std::unique_ptr<Survey> survey_;
};

struct LoweringOptions {
  LoweringMemory* memory = nullptr;        // for one Lowered at a time
  std::shared_ptr<const Catalog> catalog;  // in place of the problem's
  // Nodes whose drivers may yet publish, though they are ready.
  std::function<bool(const Node&)> is_starting;
};

// False for a problem that has been lowered.
bool HasDevices(const Problem& problem);

// Whether the resource only tells the nodes that suit a claim from those that do not, or has no limit on this one.
bool IsUnlimitedStandIn(std::string_view name, Quantity room);
// Takes out what lowering has added.
void DropStandIns(Resources& amounts);
PodSpec WithoutStandIns(PodSpec spec);
NodePool WithoutStandIns(NodePool pool);

class Lowered {
 public:
  // `problem` outlives this, need not be valid, and is not copied unless it has devices.
  explicit Lowered(const Problem& problem, const LoweringOptions& options = {});
  ~Lowered();

  bool has_devices() const { return lowering_ != nullptr; }
  const Problem& problem() const { return lowered_ ? *lowered_ : *given_; }
  // After which `problem` is void, and so are Counted and Relaxed.
  Problem TakeProblem() { return lowered_ ? *std::move(lowered_) : Problem(*given_); }

  // These put a result for the lowered problem in the terms of the given one.
  void Raise(Plan& plan) const;
  void Raise(Consolidation& result) const;
  void Raise(PlannedNode& node) const;
  void Raise(Refusal& refusal) const;
  void Raise(std::vector<Violation>& violations) const;
  std::string Reworded(std::string text) const;
  // What the pod's claims ask for, in words. Empty if it has none.
  std::string ClaimsOf(const std::string& pod) const;

  // For a reader's eyes, the problem with a pod's claims as requests of kDevicesPrefix and its driver.
  Problem Counted() const;
  // The lowered problem without the limits that may be tighter than the scheduler. Missing if it has none.
  std::optional<Problem> Relaxed() const;
  // Allocates each node's devices for the pods that a plan adds, which must keep the other rules.
  std::vector<Violation> CheckDevices(const Plan& plan) const;

 private:
  const Problem* given_;
  std::optional<Problem> lowered_;
  std::unique_ptr<Lowering> lowering_;
};

}  // namespace stowage::devices
