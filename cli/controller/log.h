// The controller's log: one line for each message, as text or as JSON.
#pragma once

#include <iosfwd>

#include "cli/base/flags.h"
#include "kube/controller/options.h"

namespace stowage::cli {

struct LogFlags {
  enum class Format { kText, kJson };
  LogLevel least = LogLevel::kInfo;
  Format format = Format::kText;

  Flag DescribeLevel();
  Flag DescribeFormat();
};

// Passes on to `log` what matters at least as much as `least`.
controller::Log AtLeast(LogLevel least, controller::Log log);

// Safe to use from many threads. `stream` outlives it. A message may hold any bytes.
controller::Log LogTo(std::ostream& stream, const LogFlags& flags);

}  // namespace stowage::cli
