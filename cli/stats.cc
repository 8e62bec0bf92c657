#include "cli/stats.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>

namespace stowage::cli {

void Stats::AddTime(std::string_view name, absl::Duration time) {
  const auto found = std::find_if(times_.begin(), times_.end(), [&](const auto& entry) { return entry.first == name; });
  if (found == times_.end()) {
    times_.emplace_back(name, time);
  } else {
    found->second += time;
  }
}

std::string Stats::ToString() const {
  std::string text;
  for (const auto& [name, count] : counts_) text += fmt::format("{}: {}\n", name, count);
  for (const auto& [name, time] : times_)
    text += fmt::format("{}_seconds: {:.6f}\n", name, absl::ToDoubleSeconds(time));
  rusage usage{};
  if (getrusage(RUSAGE_SELF, &usage) == 0) text += fmt::format("peak_memory_mib: {}\n", usage.ru_maxrss / 1024);
  return text;
}

}  // namespace stowage::cli
