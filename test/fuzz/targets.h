// The fuzz targets. Each hands its input to a family of parsers, returns how many of them accepted it, and throws if
// one breaks a promise.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace stowage::fuzz {

// clang-format off
namespace aws { int Run(std::string_view input); }
namespace azure { int Run(std::string_view input); }
namespace c_api { int Run(std::string_view input); }
namespace catalog { int Run(std::string_view input); }
namespace config { int Run(std::string_view input); }
namespace formats { int Run(std::string_view input); }
namespace manifests { int Run(std::string_view input); }
namespace selectors { int Run(std::string_view input); }
namespace watch { int Run(std::string_view input); }
// clang-format on

// Takes the first line off the text.
inline std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

inline void Expect(bool holds, std::string_view promise, std::string_view detail = {}) {
  if (!holds) throw std::logic_error(std::string(promise).append(": ").append(detail));
}

// Messages quote the input, and are read in terminals.
inline void ExpectPrintable(std::string_view message) {
  for (const unsigned char each : message) Expect(each >= ' ' && each != 0x7F, "no control character", message);
}

// Whether the input was accepted. A refusal must blame the input.
inline bool AcceptedBytes(const absl::Status& status) {
  Expect(status.ok() || (absl::IsInvalidArgument(status) && !status.message().empty()), "bad input is InvalidArgument",
         status.ToString());
  return status.ok();
}

// The readers of text also promise one printable line.
inline bool Accepted(const absl::Status& status) {
  ExpectPrintable(std::string(status.message()));
  return AcceptedBytes(status);
}

}  // namespace stowage::fuzz
