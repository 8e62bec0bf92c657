// CEL's static types. && and || would absorb a clash at run time, and give a verdict on what Kubernetes rejects.
#pragma once

#include "absl/status/status.h"
#include "core/devices/cel/node.h"

namespace stowage::cel {

// Also resolves variables, macros, overloads and patterns, which makes the tree fit to evaluate.
absl::Status Check(Node& root);

}  // namespace stowage::cel
