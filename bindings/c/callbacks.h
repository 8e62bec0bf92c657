// A caller's callbacks as the two interfaces that a Driver works through.
#pragma once

#include <memory>

#include "stowage/c.h"
#include "stowage/driver.h"

namespace stowage::c {

std::unique_ptr<CloudProvider> MakeCallbackProvider(const stowage_callbacks& callbacks);
// Once `stop` is cancelled, the callbacks are told to give up.
std::unique_ptr<ClusterAccess> MakeCallbackCluster(const stowage_callbacks& callbacks, const Cancellation& stop);

}  // namespace stowage::c
