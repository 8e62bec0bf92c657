// Kubernetes quantities, held exactly as thousandths of their unit.
//
//   Quantity memory = *Quantity::Parse("1.5Gi");
//   Quantity cpu = Quantity::Millis(250) * 4;  // cpu.ToString() == "1"
#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "stowage/internal/numbers.h"

namespace stowage {

// Arithmetic saturates, as Kubernetes' own does, so a huge amount never wraps into a small one. A product with
// a fraction is rounded to the nearest thousandth, but never to zero.
class Quantity {
 public:
  constexpr Quantity() = default;
  static constexpr Quantity Millis(int64_t millis) { return Quantity(millis); }
  static constexpr Quantity Units(int64_t units) { return Millis(1000) * units; }
  static constexpr Quantity Mebibytes(int64_t mebibytes) { return Units(1 << 20) * mebibytes; }
  static constexpr Quantity Millis(std::floating_point auto millis) { return Millis(1) * millis; }
  static constexpr Quantity Units(std::floating_point auto units) { return Units(1) * units; }
  static constexpr Quantity Mebibytes(std::floating_point auto mebibytes) { return Mebibytes(1) * mebibytes; }

  // Reads every spelling that Kubernetes does ("100m", "1e3", ".5Gi", "+2"), rounding away from zero; else missing.
  static std::optional<Quantity> Parse(std::string_view text) {
    std::optional<internal::Decimal> number = internal::ConsumeDecimal(text);
    if (!number) return std::nullopt;
    constexpr std::string_view kBinary = "KMGTPE";
    constexpr std::string_view kDecimal = "num kMGTPE";
    int shift = 0;
    if (text.size() == 2 && text[1] == 'i' && kBinary.find(text[0]) != std::string_view::npos) {
      shift = 10 * (static_cast<int>(kBinary.find(text[0])) + 1);
    } else if (text.size() == 1 && text[0] != ' ' && kDecimal.find(text[0]) != std::string_view::npos) {
      number->exponent += 3 * (static_cast<int>(kDecimal.find(text[0])) - 3);
    } else if (!internal::ApplyExponent(text, *number)) {
      return std::nullopt;
    }
    return Millis(internal::Scale(*number, 3, shift));
  }

  constexpr int64_t millis() const { return millis_; }
  // Whole units, rounded toward zero.
  constexpr int64_t units() const { return millis_ / 1000; }

  // A short exact spelling, which Parse reads back.
  std::string ToString() const {
    if (millis_ % 1000 != 0) return std::to_string(millis_) + "m";
    int64_t amount = units();
    std::string suffix;
    for (const char prefix : std::string_view("KMGTP")) {
      if (amount == 0 || amount % 1024 != 0) break;
      amount /= 1024;
      suffix = {prefix, 'i'};
    }
    // "2048" reads better than "2Ki" for a count of cores or pods.
    if (suffix == "Ki" && amount < 64) return std::to_string(units());
    return std::to_string(amount) + suffix;
  }

  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }
  friend constexpr Quantity operator+(Quantity a, Quantity b) {
    return Quantity(internal::Saturate(internal::Wide{a.millis_} + b.millis_));
  }
  friend constexpr Quantity operator-(Quantity a, Quantity b) {
    return Quantity(internal::Saturate(internal::Wide{a.millis_} - b.millis_));
  }
  friend constexpr Quantity operator*(Quantity a, int64_t times) {
    return Quantity(internal::Saturate(internal::Wide{a.millis_} * times));
  }
  friend constexpr Quantity operator*(Quantity a, std::floating_point auto times) {
    return Millis(internal::Nearest(static_cast<long double>(a.millis()) * times));
  }
  friend constexpr auto operator<=>(Quantity, Quantity) = default;

 private:
  constexpr explicit Quantity(int64_t millis) : millis_(millis) {}
  int64_t millis_ = 0;
};

}  // namespace stowage
