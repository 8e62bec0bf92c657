// The plans that a bound is on: those that place the same pods as a given one, and do as well on preferences and tiers.
#pragma once

#include <vector>

#include "core/solver/state/state.h"

namespace stowage::core::solver {

// All that a bound reads of the given plan.
struct Premises {
  IdVector<ClassId, int> placed;
  int last_tier = 0;           // the least wanted that it pays for
  bool least_penalty = false;  // each pod pays the least that its selector can, and nothing else offends
  bool keeps_policy = false;

  static Premises Of(const State& state);
  // Whether a bound on these premises holds on the others.
  bool Cover(const Premises& other) const {
    return placed == other.placed && last_tier >= other.last_tier && (!least_penalty || other.least_penalty) &&
           (!keeps_policy || other.keeps_policy);
  }
  bool operator==(const Premises&) const = default;
};

// A rival may go wherever the policy lets a pod, but not into a tier less wanted than the last, nor, with the least
// penalty, where a pod pays more.
class Rivals {
 public:
  // Both outlive this.
  Rivals(const Model& model, const Premises& premises);

  const Model& model() const { return model_; }
  const Premises& premises() const { return premises_; }
  int Placed(ClassId pod_class) const { return premises_.placed[pod_class]; }
  const ProfileSet& Where(ClassId pod_class) const { return where_[model_.classes[pod_class].shape]; }
  // On one host. With the least penalty, no soft cap is passed either.
  int CapOf(ClassId pod_class) const;
  bool Obey(const Term& term) const { return term.weight == 0 || premises_.least_penalty; }
  // With nothing in the dimensions that overstate it.
  void CopyTrueSize(ClassId pod_class, Amount* size) const;

  const std::vector<OptionId>& new_options() const { return new_options_; }
  const std::vector<OptionId>& running_options() const { return running_options_; }

 private:
  const Model& model_;
  const Premises& premises_;
  std::vector<ProfileSet> where_;  // by shape
  std::vector<OptionId> new_options_;
  std::vector<OptionId> running_options_;
};

}  // namespace stowage::core::solver
