// A snapshot with its devices lowered to ordinary resources, so that no later stage knows of them.
#pragma once

#include <optional>

#include "core/devices/lowered.h"
#include "stowage/provisioner.h"

namespace stowage::provision {

struct State;

class DeviceView {
 public:
  // `seen` outlives this. It is copied only if it has devices.
  DeviceView(const Snapshot& seen, State& state);

  const Snapshot& snapshot() const { return lowered_snapshot_ ? *lowered_snapshot_ : *seen_; }
  const devices::Lowered& lowered() const { return lowered_; }
  // Whether the devices of new nodes were worked out for this catalog, or none were needed.
  bool HoldsFor(const std::shared_ptr<const Catalog>& catalog) const {
    return !lowered_.has_devices() || catalog == catalog_;
  }

 private:
  const Snapshot* seen_;
  std::shared_ptr<const Catalog> catalog_;
  devices::Lowered lowered_;
  std::optional<Snapshot> lowered_snapshot_;
};

}  // namespace stowage::provision
