// An expression as tokens.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace stowage::cel {

struct Token {
  enum class Type { kName, kInt, kString, kSymbol, kEnd };
  Type type = Type::kEnd;
  // A string's value, or else the spelling. `true`, `false` and `in` are symbols.
  std::string text;
  size_t offset = 0;
};

// The last token is kEnd. Comments and spaces are dropped.
absl::Status Tokenize(std::string_view expression, std::vector<Token>& tokens);

}  // namespace stowage::cel
