// Exact decimal arithmetic behind Quantity and Money. Not part of the API.
#pragma once

#include <charconv>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace stowage::internal {

__extension__ using Wide = __int128;

constexpr int64_t Saturate(Wide value) {
  constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
  if (value > kMax) return kMax;
  return value < -kMax ? -kMax : static_cast<int64_t>(value);
}

// To the nearest whole number, but never from something to nothing. What is no number is too much.
constexpr int64_t Nearest(long double value) {
  constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
  if (value < 0) return -Nearest(-value);
  if (!(value < static_cast<long double>(kMax))) return kMax;
  const auto whole = static_cast<int64_t>(value);
  return value - whole >= 0.5L || (whole == 0 && value > 0) ? whole + 1 : whole;
}

// digits x 10^exponent.
struct Decimal {
  Wide digits = 0;
  int exponent = 0;
  bool negative = false;
};

// Takes a signed number with an optional fraction off the front of `text`.
constexpr std::optional<Decimal> ConsumeDecimal(std::string_view& text) {
  constexpr Wide kRoomForADigit = 1'000'000'000'000'000'000;
  if (text.size() > 1000) return std::nullopt;
  Decimal number;
  number.negative = text.starts_with('-');
  if (number.negative || text.starts_with('+')) text.remove_prefix(1);
  bool any_digit = false;
  bool in_fraction = false;
  bool inexact = false;
  for (; !text.empty(); text.remove_prefix(1)) {
    const char next = text.front();
    if (next == '.' && !in_fraction) {
      in_fraction = true;
      continue;
    }
    if (next < '0' || next > '9') break;
    any_digit = true;
    if (number.digits < kRoomForADigit) {
      number.digits = number.digits * 10 + (next - '0');
      if (in_fraction) --number.exponent;
    } else {
      inexact = inexact || next != '0';
      if (!in_fraction) ++number.exponent;
    }
  }
  if (!any_digit) return std::nullopt;
  if (inexact) ++number.digits;
  return number;
}

// Accepts "" and "e-3".
inline bool ApplyExponent(std::string_view text, Decimal& number) {
  if (text.empty()) return true;
  if (text.size() < 2 || (text[0] != 'e' && text[0] != 'E') || text.substr(1, 2) == "+-") return false;
  text.remove_prefix(text[1] == '+' ? 2 : 1);
  int16_t exponent = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), exponent);
  number.exponent += exponent;
  return error == std::errc() && end == text.data() + text.size();
}

// number x 10^decimals x 2^shift, rounded away from zero. `shift` is at most 60.
constexpr int64_t Scale(Decimal number, int decimals, int shift = 0) {
  Wide value = number.digits << shift;
  int exponent = number.exponent + decimals;
  for (; exponent > 0 && value != 0 && value == Saturate(value); --exponent) value *= 10;
  for (; exponent < 0 && value > 1; ++exponent) value = (value + 9) / 10;
  return Saturate(number.negative ? -value : value);
}

// A whole decimal integer with an optional minus sign, and nothing else.
inline std::optional<int64_t> ParseInteger(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace stowage::internal
