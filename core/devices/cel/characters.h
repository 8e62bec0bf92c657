// Characters and numbers in text, as Go reads them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace stowage::cel {

inline constexpr char32_t kNoCharacter = 0x110000;

constexpr bool IsDigit(char each) { return each >= '0' && each <= '9'; }
constexpr bool IsLetter(char32_t each) { return (each >= 'a' && each <= 'z') || (each >= 'A' && each <= 'Z'); }
constexpr bool IsUnicode(char32_t code) { return code < kNoCharacter && (code < 0xD800 || code > 0xDFFF); }

// Each of these takes what it names off the front of the text.
bool Take(std::string_view& text, std::string_view prefix);
std::string_view TakeDigits(std::string_view& text);
// The text must not be empty. A byte that starts no UTF-8 is taken alone, as kNoCharacter.
char32_t TakeCharacter(std::string_view& text);

void AppendCharacter(char32_t code, std::string& text);

// Missing unless the whole text is a number in range. Only the second allows a sign.
std::optional<uint64_t> ParseUnsigned(std::string_view text, int base = 10);
std::optional<int64_t> ParseSigned(std::string_view text, int base = 10);

}  // namespace stowage::cel
