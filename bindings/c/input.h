#pragma once

#include "bindings/c/api_fields.h"
#include "stowage/cancellation.h"

namespace stowage::c {

// The problem that the input describes. It has a catalog only if the input's own problem has.
absl::StatusOr<Reading> ReadInput(Input input, const Cancellation& cancellation);

}  // namespace stowage::c
