// A caller's callbacks as the interfaces that the library works through.
#pragma once

#include <initializer_list>
#include <memory>
#include <utility>

#include "stowage/c.h"
#include "stowage/driver.h"
#include "stowage/http_options.h"

namespace stowage::c {

// A copy, in which the members that the caller's version lacks are null.
absl::StatusOr<stowage_callbacks> CopyCallbacks(const stowage_callbacks* callbacks);
// Names the first that is null.
absl::Status RequireCallbacks(std::initializer_list<std::pair<const char*, stowage_callback>> required);
absl::Status RequireProviderCallbacks(const stowage_callbacks& callbacks);

std::unique_ptr<CloudProvider> MakeCallbackProvider(const stowage_callbacks& callbacks);
// Once `stop` is cancelled, the callbacks are told to give up.
std::unique_ptr<ClusterAccess> MakeCallbackCluster(const stowage_callbacks& callbacks, const Cancellation& stop);
absl::StatusOr<std::shared_ptr<const http::Transport>> MakeCallbackTransport(const stowage_callbacks& callbacks);

}  // namespace stowage::c
