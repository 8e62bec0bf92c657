// A regular expression in a plain subset of RE2's syntax. It is matched by following every path at once (Thompson,
// 1968), so the time is linear in the text.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace stowage::cel {

struct Pattern {
  struct Range {
    char32_t first = 0;
    char32_t last = 0;
  };
  struct CharacterSet {
    std::vector<Range> ranges;
    bool negated = false;
  };
  struct Step {
    enum class Op { kCharacter, kJump, kFork, kAtStart, kAtEnd };
    Op op = Op::kJump;
    // Which of `sets`, or how far a jump or a fork's second path leads. Distances let a run of steps be copied.
    int operand = 0;
  };

  std::vector<Step> steps;  // to pass the last is to match
  std::vector<CharacterSet> sets;
  bool ignores_case = false;
  int64_t cost_per_byte = 0;
};

// Unimplemented outside the subset, and InvalidArgument for what is no pattern or is too large.
absl::Status CompilePattern(std::string_view source, Pattern& pattern);

// Whether any part of the text matches.
bool Search(const Pattern& pattern, std::string_view text);

}  // namespace stowage::cel
