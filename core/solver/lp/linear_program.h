// A linear program that grows by columns and is solved again from where it stood. It minimises, over x >= 0.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace stowage::core::solver {

class LinearProgram {
 public:
  struct Entry {
    int row;
    double coefficient;
  };

  // Null in a build without a solver.
  static std::unique_ptr<LinearProgram> Create(int rows);
  virtual ~LinearProgram() = default;

  virtual void RequireAtLeast(int row, double least) = 0;
  // Columns are numbered in the order in which they are added.
  virtual void AddColumn(double cost, const std::vector<Entry>& entries, double most) = 0;
  virtual void Forbid(int column) = 0;
  // False if it found no optimum.
  virtual bool Solve() = 0;

  virtual double Objective() const = 0;
  virtual double Value(int column) const = 0;
  virtual double Dual(int row) const = 0;
  // Of the last Solve.
  virtual int64_t Pivots() const = 0;
};

}  // namespace stowage::core::solver
