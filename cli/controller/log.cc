#include "cli/controller/log.h"

#include <array>
#include <memory>
#include <mutex>
#include <ostream>

#include "absl/time/clock.h"
#include "support/text/escape.h"

namespace stowage::cli {
namespace {

constexpr std::array<const char*, 4> kLevelNames = {"debug", "info", "warning", "error"};

}  // namespace

Flag LogFlags::DescribeLevel() {
  return ChoiceFlag("--log-level", "Log nothing that matters less than this (default: info)",
                    {kLevelNames.begin(), kLevelNames.end()},
                    [this](size_t index) { least = static_cast<LogLevel>(index); });
}

Flag LogFlags::DescribeFormat() {
  return ChoiceFlag<Format>("--log-format", "The form of the log's lines (default: text)",
                            {{"text", Format::kText}, {"json", Format::kJson}}, format);
}

controller::Log AtLeast(LogLevel least, controller::Log log) {
  return [least, log = std::move(log)](LogLevel level, std::string_view message) {
    if (level >= least) log(level, message);
  };
}

controller::Log LogTo(std::ostream& stream, const LogFlags& flags) {
  // The mutex also keeps the lines' times in order.
  const auto write = [&stream, flags, mutex = std::make_shared<std::mutex>()](LogLevel level,
                                                                              std::string_view message) {
    const std::string name = kLevelNames.at(static_cast<size_t>(level));
    const std::lock_guard lock(*mutex);
    const std::string time = absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone());
    std::string line;
    if (flags.format == LogFlags::Format::kJson) {
      line = R"({"time":")" + time + R"(","level":")" + name + R"(","message":)";
      text::AppendJsonString(message, text::Escapes::kUnprintable, line);
      line += '}';
    } else {
      line = time + ' ' + (level == LogLevel::kInfo ? "" : name + ": ") + text::Printable(message);
    }
    stream << line + '\n' << std::flush;
  };
  return AtLeast(flags.least, write);
}

}  // namespace stowage::cli
