// What every function of the ABI does on the way in and out.
#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "bindings/c/wire.h"
#include "stowage/c.h"

namespace stowage::c {

using Reply = absl::StatusOr<std::string>;

// Hands the work's reply, its error or its exception to the caller.
stowage_code Answer(stowage_bytes* out, absl::FunctionRef<Reply()> work) noexcept;
// The same for work that has no reply.
stowage_code Report(stowage_bytes* out, absl::FunctionRef<absl::Status()> work) noexcept;

absl::Status NullArgument(std::string_view name);
// The system would cut a path short at a zero byte.
absl::Status CheckPath(std::string_view field, std::string_view path);

template <typename Model>
absl::StatusOr<Model> ParseRequest(std::string_view type, const void* request, size_t size) {
  if (request == nullptr && size > 0) return NullArgument("request");
  return Parse<Model>(type, {static_cast<const char*>(request), size});
}

}  // namespace stowage::c
