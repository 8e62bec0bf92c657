// Words and numbers for people to read.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "stowage/money.h"

namespace stowage::cli {

inline constexpr int kHoursPerMonth = 730;

// Spells out as \uXXXX whatever could steer a terminal or break a line, and replaces bytes that are not UTF-8.
std::string Printable(std::string_view text);
// The same, as a string in double quotes that JSON and YAML both read.
void AppendQuoted(std::string_view text, std::string& out);

// "12,345"
std::string Thousands(int64_t number);
// "1 node", "2,000 nodes"
std::string Counted(int64_t count, std::string_view noun);
// "$1,234.5000"
std::string Dollars(Money amount, int decimals = 4);
// "$0.0960 an hour, $70.08 a month"
std::string HourlyAndMonthly(Money per_hour);
// "1h2m3s", rounded up
std::string WholeSeconds(absl::Duration duration);
// "a, b, c and 7 more"
std::string SomeOf(const std::vector<std::string>& names, size_t most);

}  // namespace stowage::cli
