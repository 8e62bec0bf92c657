#include <algorithm>

#include "core/devices/cel/characters.h"
#include "core/devices/cel/pattern.h"

namespace stowage::cel {
namespace {

bool SetHolds(const Pattern::CharacterSet& set, char32_t code, bool ignores_case) {
  const auto listed = [&set](char32_t each) {
    return std::any_of(set.ranges.begin(), set.ranges.end(),
                       [each](Pattern::Range range) { return each >= range.first && each <= range.last; });
  };
  // The Kelvin sign and the long s are the only other characters that fold to ASCII.
  if (ignores_case && code == 0x212A) code = 'k';
  if (ignores_case && code == 0x17F) code = 's';
  return (listed(code) || (ignores_case && IsLetter(code) && listed(code ^ 0x20))) != set.negated;
}

}  // namespace

bool Search(const Pattern& pattern, std::string_view text) {
  using Op = Pattern::Step::Op;
  const int end = static_cast<int>(pattern.steps.size());
  std::vector<int64_t> visited_at(end, -1);
  std::vector<int> paths;
  std::vector<int> survivors;
  for (int64_t position = 0;; ++position) {
    const bool at_end = text.empty();
    const char32_t code = at_end ? kNoCharacter : TakeCharacter(text);
    paths.push_back(0);
    while (!paths.empty()) {
      const int at = paths.back();
      paths.pop_back();
      if (at == end) return true;
      if (visited_at[at] == position) continue;
      visited_at[at] = position;
      const auto [op, operand] = pattern.steps[at];
      if (op == Op::kJump || op == Op::kFork) paths.push_back(at + operand);
      if (op == Op::kFork || (op == Op::kAtStart && position == 0) || (op == Op::kAtEnd && at_end)) {
        paths.push_back(at + 1);
      }
      if (op == Op::kCharacter && SetHolds(pattern.sets[operand], code, pattern.ignores_case)) {
        survivors.push_back(at + 1);
      }
    }
    if (at_end) return false;
    paths.swap(survivors);
  }
}

}  // namespace stowage::cel
