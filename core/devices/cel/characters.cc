#include "core/devices/cel/characters.h"

#include <bit>
#include <charconv>

namespace stowage::cel {

bool Take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

char32_t TakeCharacter(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  const size_t following = std::countl_one(lead) - 1;
  if (following < 1 || following > 3 || following > text.size()) return kNoCharacter;
  char32_t code = lead & (0x3F >> following);
  for (const char each : text.substr(0, following)) {
    if ((each & 0xC0) != 0x80) return kNoCharacter;
    code = code << 6 | (each & 0x3F);
  }
  constexpr char32_t kLeast[] = {0, 0x80, 0x800, 0x10000};
  if (code < kLeast[following] || !IsUnicode(code)) return kNoCharacter;
  text.remove_prefix(following);
  return code;
}

void AppendCharacter(char32_t code, std::string& text) {
  constexpr char32_t kLead[] = {0, 0xC0, 0xE0, 0xF0};
  const int following = (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  text += static_cast<char>(kLead[following] | code >> (6 * following));
  for (int left = following - 1; left >= 0; --left) text += static_cast<char>(0x80 | (code >> (6 * left) & 0x3F));
}

std::optional<uint64_t> ParseUnsigned(std::string_view text, int base) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::optional<int64_t> ParseSigned(std::string_view text, int base) {
  const bool negative = Take(text, "-");
  if (!negative) Take(text, "+");
  const std::optional<uint64_t> size = ParseUnsigned(text, base);
  if (!size || *size > uint64_t{INT64_MAX} + (negative ? 1 : 0)) return std::nullopt;
  return static_cast<int64_t>(negative ? 0 - *size : *size);
}

}  // namespace stowage::cel
