#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "stowage/controller.h"

namespace stowage::controller {

using Log = decltype(ControllerOptions::log);
// Lists what can be bought for these pools. It may name classes for them.
using Lister =
    std::function<absl::StatusOr<Inventory>(std::vector<NodePool>&, std::vector<NodeClass>&, const Cancellation&)>;

struct Options : ControllerOptions {
  Lister lister;  // for Karpenter's pools, the lower bound and a dry run; Run sets it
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
