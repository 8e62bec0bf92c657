// The linear program over node patterns (Gilmore and Gomory, 1961), solved by column generation: how many nodes of
// each option, each filled how, cover the items for the least money?
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "core/solver/bound/knapsack.h"
#include "core/solver/lp/linear_program.h"

namespace stowage::core::solver {

class PatternProgram {
 public:
  enum class Spreads {
    kEven,    // each domain of a pool's spread gets its share, which a purchase aims for
    kForced,  // only what the hard ones force on every plan, which a bound may count on
  };
  // Some of the items' pods need not be covered.
  struct Leeway {
    std::vector<std::pair<int, int>> by_item;
    int in_all = 0;
  };
  struct Setup {
    std::vector<OptionId> options;
    int64_t NodeOption::*price = &NodeOption::cost;
    Spreads pool_spreads = Spreads::kEven;
    // What leaving a pod out costs: the same for each, so as to place the most, or else in line with its value.
    bool count_pods = false;
    std::vector<Leeway> leeways;
  };
  struct Column {
    OptionId option;
    Pattern pattern;
    double nodes = 0;
    bool forbidden = false;
  };

  // Reads the counts of `items`, and the quotas and pool spreads of `state`, now and at each Refresh.
  PatternProgram(const State& state, const Items& items, Setup setup, Context& context);

  // False in a build without a solver, or after the solver has failed.
  bool ok() const { return program_ != nullptr; }
  void Refresh();
  // Adds columns and solves, up to `rounds` times.
  void Optimize(int rounds, int64_t patience);
  const std::vector<Column>& columns() const { return columns_; }
  // In nano-dollars; no bound, but what the columns so far can do.
  double Objective() const { return program_->Objective() * unit_; }

  // A true lower bound on the price of covering the items, in nano-dollars, from duals made feasible. It keeps the
  // better columns that it meets. The running nodes of these options take what they can for nothing.
  double ProveBound(const std::vector<OptionId>& free_options, int splits);

 private:
  struct Source {
    OptionId option;
    std::vector<int> limits;
    double promise = 0;      // how its relaxed fill last compared with its price
    double credibility = 1;  // how much of a relaxed fill a real one last reached
  };
  struct SideRow {
    int quota = -1;
    SpreadSlot slot = {-1, -1};
    double scale = 1;
  };

  void ListSideRows();
  void AddLeeways();
  void Seed();
  void FindTwins();
  // With its twins, as a spread can use a pattern only if the other domains have its like.
  void AddPattern(OptionId option, const Pattern& pattern);
  void AddColumn(OptionId option, Pattern pattern);
  // The coefficient in a side row of a node without pods, and of one pod of an item on it.
  double NodeEntry(const SideRow& row, const NodeOption& option) const;
  double PodEntry(const SideRow& row, const NodeOption& option, int item) const;
  double SpreadEntry(const SideRow& row, const NodeOption& option) const;
  double SideLimit(const SideRow& row) const;
  double ForcedLimit(const SideRow& row) const;
  // Sets the knapsack to the source at these duals. Returns its price with side rows, and the limit on its worth.
  std::pair<double, double> Appraise(const Source& source, const std::vector<double>& duals);
  std::vector<LinearProgram::Entry> Entries(OptionId option, const Pattern& pattern) const;
  bool Improves(OptionId option, const Pattern& pattern) const;
  int Generate(const std::vector<double>& duals, bool all_sources, int64_t patience);
  bool Solve();
  // Lowers the duals of spreads until no empty node pays for itself.
  void CurbSpreads(std::vector<double>& duals) const;
  // Lowers the duals until no fill of the source is worth more than its price.
  void Deflate(const Source& source, int splits, std::vector<double>& duals);

  const State& state_;
  const Model& model_;
  const Items& items_;
  Setup setup_;
  Context& context_;
  Knapsack knapsack_;
  std::unique_ptr<LinearProgram> program_;
  int first_pattern_ = 0;  // among the program's columns
  double unit_ = 1;        // nano-dollars in one unit of cost
  std::vector<Source> sources_;
  std::vector<SideRow> side_rows_;
  IdVector<ProfileId, std::vector<int>> side_rows_of_profile_;
  std::map<OptionId, std::vector<OptionId>> twins_;  // of the same price and room, under a pool's spread
  std::vector<Column> columns_;
  std::set<std::vector<int>> known_;
  std::vector<double> duals_;
  std::vector<double> steady_duals_;
  std::vector<double> values_;
};

}  // namespace stowage::core::solver
