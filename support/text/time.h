#pragma once

#include <string>

#include "absl/time/time.h"

namespace stowage::text {

// RFC 3339 in UTC, to the whole second.
inline std::string UtcSeconds(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone());
}

}  // namespace stowage::text
