// Counting a character in a long text.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace stowage::text {

// std::count, but a tally of one byte lets the compiler keep one in each lane of a vector.
inline size_t CountOf(char wanted, std::string_view text) {
  constexpr size_t kBlock = 128;
  size_t count = 0;
  for (; text.size() >= kBlock; text.remove_prefix(kBlock)) {
    uint8_t tally = 0;
    for (size_t i = 0; i < kBlock; ++i) tally += text[i] == wanted ? 1 : 0;
    count += tally;
  }
  return count + std::ranges::count(text, wanted);
}

}  // namespace stowage::text
