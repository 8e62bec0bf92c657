#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "stowage/driver.h"

namespace stowage::controller {

// An error needs a person. A warning may pass by itself.
enum class Level { kDebug, kInfo, kWarning, kError };

// Takes one line. Called from any thread.
using Log = std::function<void(Level level, std::string_view message)>;
// Lists what can be bought for these pools. It may name classes for them.
using Lister =
    std::function<absl::StatusOr<Inventory>(std::vector<NodePool>&, std::vector<NodeClass>&, const Cancellation&)>;

struct Options {
  DriverOptions driver;
  Policy policy;
  std::string home_region;  // overrides the Settings object's
  Steering steering = Steering::kReserve;
  bool dry_run = false;
  std::string listen;  // "host:port"; if empty, nothing is served
  std::string lease = "kube-system/stowage";
  absl::Duration lease_duration = absl::Seconds(15);
  Lister lister;  // for Karpenter's pools, the lower bound and a dry run
  Log log;
  // These two are optional. They are called ten times a second, from any thread, and must not block.
  // An error means that the providers file has changed and is refused, so that the old one serves.
  std::function<absl::Status()> providers_file_status;
  // When this changes, offerings are listed and node classes inspected again at once.
  std::function<int64_t()> providers_generation;
};

inline int64_t ProvidersGeneration(const Options& options) {
  return options.providers_generation ? options.providers_generation() : 0;
}

}  // namespace stowage::controller
