// Runs ahead of the JSON parser, to tell JSON from YAML that merely looks like it, and to find where the text can be
// cut.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "support/document/source.h"

namespace stowage::document {

// The characters of numbers, `true`, `false` and `null`.
inline constexpr auto kInJsonWord = [] {
  std::array<bool, 256> allowed{};
  for (const char each : std::string_view("0123456789+-.Etruefalsn")) allowed[each] = true;
  return allowed;
}();

// Passes over most of a line's indentation, which is half of what kubectl prints.
inline const char* SkipIndent(const char* at, const char* end) {
  constexpr std::string_view kLevel = "    ";
  while (end - at >= std::ssize(kLevel) && std::memcmp(at, kLevel.data(), kLevel.size()) == 0) at += kLevel.size();
  return at;
}

class JsonScanner {
 public:
  // A stretch is at least this long, unless it is the last. So a short text is judged as a whole.
  static constexpr size_t kShortestStretch = size_t{1} << 20;

  // The front of what is unread, up to the end of the text or to a closing bracket that is not within an item of a
  // list's `items`. Nothing if it holds what only YAML allows, such as comments, bare words and trailing commas.
  std::optional<std::string_view> NextStretch(Source& source);

 private:
  enum class Finding { kNothing, kEndOfStretch, kYaml };

  Finding Scan(std::string_view text);
  size_t PassString(std::string_view text, size_t at);
  bool Admit(char next);

  size_t scanned_ = 0;  // of the stretch; one more than there is, if the text so far ends within an escape
  int64_t depth_ = 0;
  bool in_string_ = false;
  char last_ = 0;  // that was neither space nor within a string
};

}  // namespace stowage::document
