#include "cli/base/saving_flags.h"

#include <fmt/format.h>

namespace stowage::cli {

Flags SavingFlags(ConsolidateOptions& options) {
  const auto set_charge = [&options](const std::string& text) {
    const std::optional<Money> charge = Money::Parse(text);
    if (!charge || *charge < Money()) return absl::InvalidArgumentError("an amount of dollars, such as 0.001");
    options.eviction_charge = *charge;
    return absl::OkStatus();
  };
  return {
      {"--eviction-charge", "DOLLARS",
       fmt::format("What each eviction must save an hour (default: {})", options.eviction_charge.ToString()),
       set_charge},
      IntegerFlag("--min-saving",
                  fmt::format("And what percent of the drained nodes' price (default: {})", options.min_saving_percent),
                  0, 100, [&options](int64_t percent) { options.min_saving_percent = static_cast<int>(percent); }),
  };
}

}  // namespace stowage::cli
