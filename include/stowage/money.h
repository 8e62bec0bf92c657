// Prices, as whole nano-dollars, so that sums are exact and plans compare the same everywhere.
//
//   Money hourly = *Money::Parse("0.096");
//   double monthly = (hourly * 730).dollars();
#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "stowage/internal/numbers.h"

namespace stowage {

// Arithmetic saturates. A product with a fraction is rounded to the nearest nano-dollar, but never to zero.
class Money {
 public:
  constexpr Money() = default;
  static constexpr Money Nanos(int64_t nanos) { return Money(nanos); }
  static constexpr Money Nanos(std::floating_point auto nanos) { return Money(internal::Nearest(nanos)); }

  // Reads dollars: "0.096", "-1", "2.5e-3". Rounds away from zero; missing if the text is no number.
  static std::optional<Money> Parse(std::string_view text) {
    std::optional<internal::Decimal> number = internal::ConsumeDecimal(text);
    if (!number || !internal::ApplyExponent(text, *number)) return std::nullopt;
    return Nanos(internal::Scale(*number, 9));
  }

  constexpr int64_t nanos() const { return nanos_; }
  constexpr double dollars() const { return static_cast<double>(nanos_) / 1e9; }

  // Exact dollars with no trailing zeros; also a JSON number.
  std::string ToString() const {
    const uint64_t size = nanos_ < 0 ? 0 - static_cast<uint64_t>(nanos_) : static_cast<uint64_t>(nanos_);
    constexpr uint64_t kDollar = 1'000'000'000;
    std::string fraction = std::to_string(kDollar + size % kDollar);
    fraction.front() = '.';
    fraction.erase(fraction.find_last_not_of(".0") + 1);
    return (nanos_ < 0 ? "-" : "") + std::to_string(size / kDollar) + fraction;
  }

  constexpr Money& operator+=(Money other) { return *this = *this + other; }
  constexpr Money& operator-=(Money other) { return *this = *this - other; }
  friend constexpr Money operator+(Money a, Money b) {
    return Money(internal::Saturate(internal::Wide{a.nanos_} + b.nanos_));
  }
  friend constexpr Money operator-(Money a, Money b) {
    return Money(internal::Saturate(internal::Wide{a.nanos_} - b.nanos_));
  }
  friend constexpr Money operator*(Money a, int64_t times) {
    return Money(internal::Saturate(internal::Wide{a.nanos_} * times));
  }
  friend constexpr Money operator*(Money a, std::floating_point auto times) {
    return Nanos(static_cast<long double>(a.nanos()) * times);
  }
  friend constexpr auto operator<=>(Money, Money) = default;

 private:
  constexpr explicit Money(int64_t nanos) : nanos_(nanos) {}
  int64_t nanos_ = 0;
};

// A new price in terms of the list price: `scale` parts per million of it, plus `offset`, and never below zero.
// {.scale = 800'000} is 20% off; {.scale = 0, .offset = p} is the fixed price p.
struct PriceChange {
  int64_t scale = 1'000'000;
  Money offset;

  constexpr Money Apply(Money list_price) const {
    const Money price =
        Money::Nanos(internal::Saturate(internal::Wide{list_price.nanos()} * scale / 1'000'000)) + offset;
    return price < Money() ? Money() : price;
  }
  bool operator==(const PriceChange&) const = default;
};

}  // namespace stowage
