#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "stowage/driver.h"

namespace stowage::controller {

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
};

}  // namespace stowage::controller
