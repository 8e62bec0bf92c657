#include <ClpSimplex.hpp>
#include <CoinError.hpp>

#include "core/solver/lp/linear_program.h"

namespace stowage::core::solver {
namespace {

class ClpProgram final : public LinearProgram {
 public:
  explicit ClpProgram(int rows) {
    simplex_.setLogLevel(0);
    // The callers' coefficients are of like size already.
    simplex_.scaling(0);
    simplex_.resize(rows, 0);
  }

  void RequireAtLeast(int row, double least) override {
    simplex_.setRowBounds(row, least, COIN_DBL_MAX);
    bounds_changed_ = true;
  }

  void AddColumn(double cost, const std::vector<Entry>& entries, double most) override {
    for (const Entry& entry : entries) {
      rows_.push_back(entry.row);
      coefficients_.push_back(entry.coefficient);
    }
    starts_.push_back(static_cast<CoinBigIndex>(rows_.size()));
    costs_.push_back(cost);
    uppers_.push_back(std::min(most, COIN_DBL_MAX));
  }

  void Forbid(int column) override {
    Flush();
    simplex_.setColumnUpper(column, 0);
    bounds_changed_ = true;
  }

  // `initialSolve` would swap the process's SIGINT handler, so only `primal` and `dual` are called.
  bool Solve() override {
    try {
      Flush();
      simplex_.setMaximumIterations(1000 + 50 * simplex_.numberRows());
      bounds_changed_ ? simplex_.dual() : simplex_.primal();
      bounds_changed_ = false;
      return simplex_.isProvenOptimal();
    } catch (const CoinError&) {
      return false;
    }
  }

  double Objective() const override { return simplex_.objectiveValue(); }
  double Value(int column) const override {
    return column < simplex_.numberColumns() ? simplex_.getColSolution()[column] : 0;
  }
  double Dual(int row) const override { return simplex_.getRowPrice()[row]; }
  int64_t Pivots() const override { return simplex_.numberIterations(); }

 private:
  void Flush() {
    if (costs_.empty()) return;
    simplex_.addColumns(static_cast<int>(costs_.size()), nullptr, uppers_.data(), costs_.data(), starts_.data(),
                        rows_.data(), coefficients_.data());
    costs_.clear();
    uppers_.clear();
    rows_.clear();
    coefficients_.clear();
    starts_.resize(1);
  }

  ClpSimplex simplex_;
  bool bounds_changed_ = false;
  std::vector<double> costs_;
  std::vector<double> uppers_;
  std::vector<CoinBigIndex> starts_ = {0};
  std::vector<int> rows_;
  std::vector<double> coefficients_;
};

}  // namespace

// Clp crashes on a model with no rows.
std::unique_ptr<LinearProgram> LinearProgram::Create(int rows) {
  return rows > 0 ? std::make_unique<ClpProgram>(rows) : nullptr;
}

}  // namespace stowage::core::solver
