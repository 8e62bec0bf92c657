// The controller's log: one line for each message, as text or as JSON.
#pragma once

#include <iosfwd>
#include <mutex>
#include <string_view>

#include "cli/flags.h"
#include "kube/controller/options.h"

namespace stowage::cli {

struct LogFlags {
  enum class Format { kText, kJson };
  controller::Level least = controller::Level::kInfo;
  Format format = Format::kText;

  // --log-level and --log-format.
  Flags Describe();
};

// Safe to use from many threads.
class Logger {
 public:
  // `stream` outlives it.
  Logger(const LogFlags& flags, std::ostream& stream) : flags_(flags), stream_(&stream) {}

  // The message may hold any bytes.
  void Write(controller::Level level, std::string_view message);

 private:
  const LogFlags flags_;
  std::mutex mutex_;  // guards the next, and keeps the lines' times in order
  std::ostream* stream_;
};

}  // namespace stowage::cli
