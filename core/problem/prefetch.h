// Asks for memory ahead of its use. A large snapshot is many small allocations that no cache holds, and a loop that
// meets them one by one spends most of its time waiting for each.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>

namespace stowage::core {

// The start of a string's or a vector's elements.
template <typename Range>
void Prefetch(const Range& range) {
  constexpr size_t kLine = 64;
  constexpr size_t kMostBytes = 32 * kLine;  // the processor follows a longer run by itself
  if (range.begin() == range.end()) return;
  const char* first = reinterpret_cast<const char*>(&*range.begin());
  const size_t bytes = std::min((range.end() - range.begin()) * sizeof(*range.begin()), kMostBytes);
  for (size_t at = 0; at < bytes; at += kLine) __builtin_prefetch(first + at);
  __builtin_prefetch(first + bytes - 1);
}

}  // namespace stowage::core
