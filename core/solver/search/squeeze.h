// Gathers the slivers of spare room that are scattered over a fleet, and gives them back: makes a host or two
// cheaper though their pods no longer fit, then moves and swaps pods until every host fits again.
#pragma once

#include <vector>

#include "core/solver/state/context.h"
#include "core/solver/state/state.h"

namespace stowage::core::solver {

class Squeeze {
 public:
  Squeeze(State& state, Context& context);

  // One attempt, on a valid state. Leaves it valid and cheaper, or as it was. Gives up after `patience` steps
  // that bring no progress.
  bool Try(int64_t patience);

 private:
  static constexpr size_t kSample = 8;  // pods of a host that an exchange looks at

  // New options for two hosts. With no `first_option` that host is closed, and with no `second` its option is opened.
  struct Downsizing {
    HostId first;
    OptionId first_option;
    HostId second;
    OptionId second_option;
    int64_t saving = 0;
    double merit = 0;
  };
  struct Exchange {
    int give = -1;
    int also_give = -1;
    int take = -1;
    int also_take = -1;
    double change = 0;  // in overflow
  };

  // Weighted amounts of four dimensions. Lanes past the last dimension hold zero.
  using Block = float __attribute__((vector_size(4 * sizeof(float))));

  void ListHosts();
  HostId RandomNewHost();
  void Consider(Downsizing downsizing, Downsizing& best) const;
  void ConsiderPair(HostId first, Downsizing& best);
  Downsizing ChooseDownsizing();
  bool Empty(HostId host);
  bool Relieve(int64_t patience);
  void Sample(HostId from, HostId to, std::vector<int>& indices);
  // Returns their overflow.
  float MeasureExcess(HostId from, HostId to);
  void Weigh(Exchange exchange, const Block* one, const Block* other, float before, Exchange& best) const;
  Exchange BestExchange(HostId from, HostId to);
  bool Apply(HostId from, HostId to, const Exchange& exchange);
  double Overflow(HostId host) const;
  // Whether two overflows differ only by rounding.
  bool Agree(double predicted, double real) const;
  void TrackOverflow(HostId host);

  State& state_;
  const Model& model_;
  Context& context_;
  std::vector<double> weights_;  // by dimension: one over the size of a typical pod
  const int blocks_;
  std::vector<Block> sizes_;   // by class
  std::vector<double> slack_;  // by dimension, over all hosts
  std::vector<HostId> hosts_;
  std::vector<HostId> new_hosts_;
  std::vector<HostId> overfull_;
  std::vector<int> gives_;
  std::vector<int> takes_;
  // Of the two hosts of an exchange, and of the pods that they trade.
  std::vector<Block> from_excess_;
  std::vector<Block> to_excess_;
  std::vector<Block> given_;
  std::vector<Block> nothing_;
  HostId partner_;  // the downsizing's second host, which is the likeliest to have room
  int64_t penalty_ = 0;
};

}  // namespace stowage::core::solver
