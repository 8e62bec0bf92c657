#include "core/devices/cel/amount.h"

#include <algorithm>
#include <string>

#include "core/devices/cel/characters.h"
#include "core/devices/cel/limits.h"

namespace stowage::cel {
namespace {

// digits x 10^exponent x 1024^binary_power
struct Amount {
  bool negative = false;
  std::string digits;
  int64_t exponent = 0;
  int binary_power = 0;
};

AmountSyntax ReadAmountSuffix(std::string_view suffix, Amount& amount) {
  constexpr std::string_view kBinary = "KMGTPE";
  constexpr std::string_view kDecimal = "num kMGTPE";
  if (suffix.empty()) return AmountSyntax::kValid;
  if (const size_t at = kBinary.find(suffix[0]); at != std::string_view::npos && suffix.substr(1) == "i") {
    amount.binary_power = static_cast<int>(at) + 1;
    return AmountSyntax::kValid;
  }
  if (const size_t at = kDecimal.find(suffix[0]); at != std::string_view::npos && suffix.size() == 1 && suffix != " ") {
    amount.exponent = 3 * (static_cast<int>(at) - 3);
    return AmountSyntax::kValid;
  }
  const std::optional<int64_t> exponent = Take(suffix, "e") || Take(suffix, "E") ? ParseSigned(suffix) : std::nullopt;
  if (!exponent) return AmountSyntax::kInvalid;
  if (*exponent > kMaxExponent || *exponent < -kMaxExponent) return AmountSyntax::kHugeExponent;
  amount.exponent = *exponent;
  return AmountSyntax::kValid;
}

AmountSyntax ReadAmount(std::string_view text, Amount& amount) {
  if (text.empty()) return AmountSyntax::kInvalid;
  amount.negative = Take(text, "-");
  if (!amount.negative) Take(text, "+");
  amount.digits = TakeDigits(text);
  const std::string_view fraction = Take(text, ".") ? TakeDigits(text) : "";
  amount.digits += fraction;
  if (const AmountSyntax syntax = ReadAmountSuffix(text, amount); syntax != AmountSyntax::kValid) return syntax;
  // Kubernetes takes no digits for zero, except with the suffixes that it leaves to its slower reader.
  if (amount.digits.empty() && (amount.binary_power > 4 || amount.exponent < -9)) return AmountSyntax::kInvalid;
  amount.exponent -= static_cast<int64_t>(fraction.size());
  return AmountSyntax::kValid;
}

void MultiplyAndAdd(std::string& digits, int factor, int carry) {
  for (size_t at = digits.size(); at-- > 0; carry /= 10) {
    carry += (digits[at] - '0') * factor;
    digits[at] = static_cast<char>('0' + carry % 10);
  }
  if (carry > 0) digits.insert(0, std::to_string(carry));
}

int CompareDigits(std::string_view left, std::string_view right) {
  if (left.size() != right.size()) return left.size() < right.size() ? -1 : 1;
  return std::clamp(left.compare(right), -1, 1);
}

// The size in billionths, rounded up, with no leading zero.
std::string BillionthsOf(const Amount& amount) {
  std::string digits = amount.digits;
  for (int power = 0; power < amount.binary_power; ++power) MultiplyAndAdd(digits, 1024, 0);
  if (const int64_t shift = amount.exponent + 9; shift >= 0) {
    digits.append(shift, '0');
  } else {
    const size_t kept = digits.size() - std::min<size_t>(digits.size(), -shift);
    const bool inexact = digits.find_first_not_of('0', kept) != std::string::npos;
    digits.resize(kept);
    if (inexact) MultiplyAndAdd(digits, 1, 1);
  }
  digits.erase(0, digits.find_first_not_of('0'));
  // Only binary amounts are capped, at 2^63 - 1.
  constexpr char kCap[] = "9223372036854775807000000000";
  if (amount.binary_power > 0 && CompareDigits(digits, kCap) > 0) digits = kCap;
  return digits;
}

}  // namespace

AmountSyntax SyntaxOfAmount(std::string_view text) {
  Amount amount;
  return ReadAmount(text, amount);
}

int CompareAmounts(std::string_view left, std::string_view right) {
  const auto read = [](std::string_view text, std::string& billionths) {
    Amount amount;
    ReadAmount(text, amount);
    billionths = BillionthsOf(amount);
    if (billionths.empty()) return 0;
    return amount.negative ? -1 : 1;
  };
  std::string left_size;
  std::string right_size;
  const int left_sign = read(left, left_size);
  const int right_sign = read(right, right_size);
  if (left_sign != right_sign) return left_sign < right_sign ? -1 : 1;
  return left_sign * CompareDigits(left_size, right_size);
}

}  // namespace stowage::cel
