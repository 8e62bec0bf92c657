// Ruin and recreate (Schrimpf and others, 2000): empty a few hosts or take a unit away, and place the pods afresh
// along with some that were left out.
#pragma once

#include <vector>

#include "core/solver/state/backlog.h"
#include "core/solver/state/context.h"

namespace stowage::core::solver {

class Ruin {
 public:
  Ruin(State& state, Context& context);

  // One attempt, on a valid state. Leaves it valid and no worse, and returns whether it is better.
  bool Try();

 private:
  double Waste(HostId host) const;
  std::vector<HostId> ChooseHosts();
  std::vector<ClassId> ChooseLeftOut();
  void AllotAfresh(std::vector<ClassId> classes, std::vector<Demand>& demands);
  void Recreate(std::vector<HostId> hosts, std::vector<ClassId> left_out);
  void MoveUnit(int unit);

  State& state_;
  const Model& model_;
  Context& context_;
  std::vector<double> prices_;  // by dimension
};

}  // namespace stowage::core::solver
