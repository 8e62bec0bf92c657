#include "bindings/c/callbacks.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "bindings/c/boundary.h"

namespace stowage::c {

absl::StatusOr<stowage_callbacks> CopyCallbacks(const stowage_callbacks* callbacks) {
  if (callbacks == nullptr) return NullArgument("callbacks");
  // The first release's ended here.
  if (callbacks->size < offsetof(stowage_callbacks, inspect) || callbacks->size % sizeof(stowage_callback) != 0) {
    return absl::InvalidArgumentError("callbacks.size must be sizeof(stowage_callbacks)");
  }
  stowage_callbacks copy{};
  std::memcpy(&copy, callbacks, std::min(callbacks->size, sizeof copy));
  return copy;
}

absl::Status RequireCallbacks(std::initializer_list<std::pair<const char*, stowage_callback>> required) {
  for (const auto& [name, callback] : required) {
    if (callback == nullptr) return NullArgument(std::string("callbacks.") + name);
  }
  return absl::OkStatus();
}

absl::Status RequireProviderCallbacks(const stowage_callbacks& callbacks) {
  return RequireCallbacks({{"list_offerings", callbacks.list_offerings},
                           {"launch", callbacks.launch},
                           {"terminate", callbacks.terminate},
                           {"get_machine", callbacks.get_machine},
                           {"list_machines", callbacks.list_machines}});
}

}  // namespace stowage::c
