// Resource vectors as the search sees them: rows of integers, one for each dimension that a pending pod asks for.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/problem/id.h"

namespace stowage::core::solver {

using Amount = int64_t;
using Size = absl::InlinedVector<Amount, 4>;
inline constexpr Amount kUnlimited = Amount{1} << 60;
// More pods than any node holds.
inline constexpr int kNoCap = 1 << 28;

// Rows of equal width in one flat array.
template <typename T, typename Row = size_t>
class Table {
 public:
  Table() = default;
  explicit Table(int width, size_t rows = 0) : width_(width), cells_(rows * width) {}

  T* operator[](Row row) { return cells_.data() + Offset(row); }
  const T* operator[](Row row) const { return cells_.data() + Offset(row); }
  // A row of zeros. Pointers to other rows do not survive this.
  T* AddRow() {
    AddRows(1);
    return cells_.data() + cells_.size() - width_;
  }
  void AddRows(size_t rows) { cells_.resize(cells_.size() + rows * width_); }
  void KeepRows(size_t rows) { cells_.resize(rows * width_); }

 private:
  size_t Offset(size_t row) const { return row * width_; }
  template <typename Tag>
  size_t Offset(Id<Tag> row) const {
    return Offset(row.index());
  }

  int width_ = 0;
  std::vector<T> cells_;
};

inline bool Fits(const Amount* size, const Amount* room, int dims) {
  Amount signs = 0;
  for (int d = 0; d < dims; ++d) signs |= room[d] - size[d];
  return signs >= 0;
}

inline bool FitsBeside(const Amount* size, const Amount* load, const Amount* room, int dims) {
  Amount signs = 0;
  for (int d = 0; d < dims; ++d) signs |= room[d] - load[d] - size[d];
  return signs >= 0;
}

// How many of `size` fit in `room`, up to `most`.
inline int FitCount(const Amount* size, const Amount* room, int dims, int most) {
  Amount count = most;
  for (int d = 0; d < dims; ++d) {
    if (size[d] > room[d]) return 0;
    if (count > 1 && size[d] > 0) count = std::min(count, room[d] / size[d]);
  }
  return static_cast<int>(count);
}

}  // namespace stowage::core::solver
