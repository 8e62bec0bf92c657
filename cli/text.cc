#include "cli/text.h"

#include <fmt/format.h>

#include <cmath>

#include "stowage/devices.h"
#include "support/text/words.h"

namespace stowage::cli {

std::string Dollars(Money amount, int decimals) {
  return (amount < Money() ? "-$" : "$") +
         text::WithCommas(fmt::format("{:.{}f}", std::abs(amount.dollars()), decimals));
}

std::string HourlyAndMonthly(Money per_hour) {
  return fmt::format("{} an hour, {} a month", Dollars(per_hour), Dollars(per_hour * kHoursPerMonth, 2));
}

std::string WholeSeconds(absl::Duration duration) {
  return absl::FormatDuration(absl::Ceil(duration, absl::Seconds(1)));
}

Quantity Gpus(const Resources& resources) {
  Quantity gpus;
  for (const auto& [name, amount] : resources) gpus += name.ends_with("/gpu") ? amount : Quantity();
  return gpus;
}

Quantity GpuDevices(const Resources& resources) {
  const std::string prefix = std::string(kDevicesPrefix) + "gpu.";
  Quantity gpus;
  for (const auto& [name, amount] : resources) gpus += name.starts_with(prefix) ? amount : Quantity();
  return gpus;
}

}  // namespace stowage::cli
