// Price-aware greedy packing: fill a node of every option on paper, buy the best value for money, and repeat that
// pattern while the pods last.
#pragma once

#include <vector>

#include "core/solver/state/backlog.h"
#include "core/solver/state/context.h"

namespace stowage::core::solver {

struct GreedyStyle {
  // Values each pod alike, and prices nodes by the quota that they use, in order to place as many as can be.
  bool frugal = false;
  // Starts each node with the dearest pod, so that awkward pods do not all come last.
  bool anchored = true;
  // How much each item's value is varied at random.
  double noise = 0;
};

class Greedy {
 public:
  Greedy(State& state, Backlog& backlog, GreedyStyle style, Context& context);

  // Puts what it can into a host's spare room.
  void TopUp(HostId host);
  // Buys nodes until no pod is left or none can be placed.
  void BuyNodes();
  // The same for several frugal ones that compete for quotas: whichever places the most pods with them goes next.
  static void BuyInTurns(std::vector<Greedy>& rivals);

 private:
  struct Offer {
    OptionId option;
    double merit = 0;
    double value = 0;
    Pattern pattern;
  };

  // Sets up room_, wanted_ and live_. False if no item may go there.
  bool Begin(ProfileId profile, const Amount* room, const Amount* load);
  // The next item to add and how many, or a count of 0.
  Portion NextPortion();
  void Subtract(Portion portion);
  double FillOnPaper(OptionId option, int anchor, Pattern& pattern);
  double Dearness(const NodeOption& option, const QuotaLedger& quotas) const;
  Offer BestOffer(int anchor);
  bool Buy(const Offer& offer);

  State& state_;
  Backlog& backlog_;
  const Model& model_;
  const Items& items_;
  GreedyStyle style_;
  Context& context_;
  int padded_;
  std::vector<float> sizes_;
  std::vector<float> values_;
  std::vector<float> live_;
  std::vector<int> wanted_;
  std::vector<Amount> room_;
  std::vector<float> inverse_room_;
};

}  // namespace stowage::core::solver
