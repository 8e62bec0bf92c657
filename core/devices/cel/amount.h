// Quantities as Kubernetes compares them: of any size, and to a billionth. stowage::Quantity has neither.
#pragma once

#include <string_view>

namespace stowage::cel {

enum class AmountSyntax { kValid, kInvalid, kHugeExponent };

AmountSyntax SyntaxOfAmount(std::string_view text);

// -1, 0 or 1. Both must be valid.
int CompareAmounts(std::string_view left, std::string_view right);

}  // namespace stowage::cel
