#include "cli/controller/log.h"

#include "test/cli/program.h"
#include "test/support/catch.h"

namespace stowage::cli {
namespace {

constexpr size_t kTimeWidth = std::size("2027-01-01T00:00:00.000Z") - 1;

std::string Logged(const LogFlags& flags, LogLevel level, std::string_view message) {
  std::ostringstream out;
  LogTo(out, flags)(level, message);
  return out.str();
}

TEST_CASE("a line of text has the time, any level but info, and the message") {
  CHECK(Logged({}, LogLevel::kInfo, "launched\na").substr(kTimeWidth) == " launched\\u000aa\n");
  CHECK(Logged({}, LogLevel::kWarning, "a").substr(kTimeWidth) == " warning: a\n");
  CHECK(Logged({}, LogLevel::kDebug, "a").empty());
  CHECK(Logged({.least = LogLevel::kDebug}, LogLevel::kDebug, "a").substr(kTimeWidth) == " debug: a\n");
  CHECK(Logged({.least = LogLevel::kError}, LogLevel::kWarning, "a").empty());
}

TEST_CASE("a line of JSON is valid whatever the message holds") {
  std::string line = Logged({.format = LogFlags::Format::kJson}, LogLevel::kWarning, "\"\\\n\xff é");
  CHECK(line.erase(std::size(R"({"time":")") - 1, kTimeWidth) ==
        R"({"time":"","level":"warning","message":"\"\\\u000a\ufffd é"})"
        "\n");
}

TEST_CASE("an error at the controller's start takes the log's format") {
  const Ran json = Stowage({"run", "--log-format", "json", "--log-level", "error"});
  CHECK(json.exit_code == 2);
  CHECK(json.err.starts_with(R"({"time":")"));
  CHECK(Has(json.err, R"("level":"error","message":"say where machines come from)"));
  CHECK(Stowage({"run"}).err.starts_with("error: say where machines come from"));
}

}  // namespace
}  // namespace stowage::cli
