// Walks a checked tree for one device, within kMaxCost.
#pragma once

#include "core/devices/cel/device_view.h"
#include "core/devices/cel/node.h"
#include "core/devices/cel/value.h"

namespace stowage::cel {

Value Evaluate(const Node& root, const DeviceView& device);

}  // namespace stowage::cel
