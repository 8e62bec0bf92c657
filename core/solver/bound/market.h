// The fluid relaxation for pods that differ in where they may go, solved by multiplicative weights.
//
// Each profile prices the dimensions so that none of its nodes is worth more than it costs, and each pod takes the
// profile where it pays least. What all pods pay is then a lower bound, whatever the prices. From round to round a
// profile charges more for what its pods use up first. Over the later rounds, the pods' choices even out to a division
// that nearly meets the bound.
#pragma once

#include <vector>

#include "core/solver/bound/needs.h"

namespace stowage::core::solver {

class Market {
 public:
  static constexpr int kRounds = 100;

  // `needs` outlive this. Running nodes take what they can for nothing.
  Market(const Model& model, const std::vector<Need>& needs, const std::vector<OptionId>& new_options,
         const std::vector<OptionId>& running_options, int64_t NodeOption::*price);

  // One of the rounds. Returns its bound, in nano-dollars.
  double Trade();
  // Where the need's last part went in that round. None if no option holds its pods.
  ProfileId ChoiceOf(size_t need) const { return choices_[need]; }
  int64_t work_per_round() const { return std::ssize(offers_) * dims_ + std::ssize(prices_of_nodes_) * dims_; }

 private:
  // A profile. Its amounts are shares of all that could come to it.
  struct Stall {
    ProfileId profile;
    std::vector<OptionId> options;
    size_t first_node = 0;  // in rooms_ and prices_of_nodes_
    size_t best_node = 0;   // the one that sets its prices
    double custom = 0;      // a running mean of its load
  };

  void ListOffers(const Model& model);
  void SetPrices(size_t stall);
  std::pair<int, double> Cheapest(size_t part, const double* size) const;
  double Shop();
  void Adjust(size_t stall, double step);

  const std::vector<Need>& needs_;
  const int dims_;
  int round_ = 0;
  std::vector<Stall> stalls_;
  // By stall.
  Table<double> reach_;  // all that could come to it
  Table<double> weights_;
  Table<double> prices_;
  Table<double> loads_;

  Table<double> sizes_;  // by need
  Table<double> rooms_;
  std::vector<double> prices_of_nodes_;
  std::vector<double> free_room_;
  // The stalls that can serve each part of each need, one list after another.
  std::vector<int> offers_;
  std::vector<size_t> first_offers_ = {0};
  std::vector<ProfileId> choices_;
};

}  // namespace stowage::core::solver
