// The phrases of refusals.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace stowage::cel {

// Input as a message repeats it: short, and in printable ASCII. The core does not link text::Excerpt.
inline std::string Shown(std::string_view text, size_t most = 64) {
  std::string shown(text.substr(0, most));
  for (char& each : shown) {
    if (each < ' ' || each > '~') each = '?';
  }
  return text.size() > most ? shown + "..." : shown;
}

inline std::string Ticked(std::string_view text) { return "`" + Shown(text) + "`"; }

inline absl::Status Invalid(const std::string& phrase) { return absl::InvalidArgumentError(phrase); }

inline absl::Status Unsupported(const std::string& construct) {
  return absl::UnimplementedError(construct + " is not supported");
}

}  // namespace stowage::cel
