// Prices, durations and amounts for people to read.
#pragma once

#include <string>

#include "absl/time/time.h"
#include "stowage/money.h"
#include "stowage/resources.h"

namespace stowage::cli {

inline constexpr int kHoursPerMonth = 730;

// "$1,234.5000"
std::string Dollars(Money amount, int decimals = 4);
// "$0.0960 an hour, $70.08 a month"
std::string HourlyAndMonthly(Money per_hour);
// "1h2m3s", rounded up
std::string WholeSeconds(absl::Duration duration);
// The GPUs of every maker, which tables show in one column.
Quantity Gpus(const Resources& resources);
// Those that a driver publishes for claims, which may be the same ones.
Quantity GpuDevices(const Resources& resources);

}  // namespace stowage::cli
