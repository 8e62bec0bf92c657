// The rule that no quota is overdrawn. Pool limits, stock, cloud quotas and commitments are all quotas here.
#pragma once

#include <vector>

#include "core/solver/compile/model.h"
#include "core/solver/rules/faults.h"

namespace stowage::core::solver {

class QuotaLedger {
 public:
  explicit QuotaLedger(const Model& model) : left_(model.quotas.begin(), model.quotas.end()) {}

  void CountPod(const Profile& profile, const Amount* size, int step, Faults& faults) {
    for (const LoadDraw& draw : profile.load_draws)
      Take(draw.quota, Wide{size[draw.dim]} * draw.per_unit * step, faults);
  }
  void CountNode(const NodeOption& option, int step, Faults& faults) {
    for (const NodeDraw& draw : option.draws) Take(draw.quota, Wide{draw.amount} * step, faults);
  }

  // Makes a quota that is not overdrawn too large to bind.
  void Lift(int quota) { left_[quota] = kUnlimited; }

  // Whether there is enough for a node of this option, in place of `instead` if that is not null.
  bool Affords(const NodeOption& option, const NodeOption* instead = nullptr) const {
    return std::ranges::all_of(option.draws, [&](const NodeDraw& draw) {
      return draw.amount <= left_[draw.quota] + (instead != nullptr ? instead->DrawOn(draw.quota) : 0);
    });
  }
  // How many pods of this size there is enough for.
  int Allowance(const Profile& profile, const Amount* size) const {
    Wide pods = kNoCap;
    for (const LoadDraw& draw : profile.load_draws) {
      // A quota can count a pod twice: as a pod and for its pages.
      Wide each = 0;
      for (const LoadDraw& other : profile.load_draws)
        each += other.quota == draw.quota ? Wide{size[other.dim]} * other.per_unit : 0;
      if (each > 0) pods = std::min(pods, std::max<Wide>(left_[draw.quota], 0) / each);
    }
    return static_cast<int>(pods);
  }
  int64_t Left(int quota) const { return internal::Saturate(left_[quota]); }
  int overdrawn() const { return overdrawn_; }

  bool operator==(const QuotaLedger&) const = default;

 private:
  using Wide = internal::Wide;

  void Take(int quota, Wide amount, Faults& faults) {
    const int change = (left_[quota] < amount ? 1 : 0) - (left_[quota] < 0 ? 1 : 0);
    left_[quota] -= amount;
    overdrawn_ += change;
    faults.Charge(0, false, change);
  }

  std::vector<Wide> left_;
  int overdrawn_ = 0;
};

}  // namespace stowage::core::solver
