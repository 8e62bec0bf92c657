// Small string helpers. Debian's Abseil has a string_view of its own, which makes its helpers awkward here.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace stowage::catalog {

std::string Lower(std::string_view text);
// Without blanks at either end, no-break spaces included.
std::string_view Trim(std::string_view text);
// The pieces that are not blank, trimmed.
std::vector<std::string_view> Split(std::string_view text, char separator);
// For messages: in quotes, shortened, and with control characters escaped.
std::string Quoted(std::string_view text);

// A file's bytes as UTF-8 with no byte order mark. Reads UTF-8, UTF-16 and, failing those, Latin-1.
absl::StatusOr<std::string> DecodeText(std::string bytes);

}  // namespace stowage::catalog
