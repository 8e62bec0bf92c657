// CEL's grammar.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "core/devices/cel/node.h"

namespace stowage::cel {

// The tree is at most kMaxDepth high.
absl::Status Parse(std::string_view expression, Node& root);

}  // namespace stowage::cel
