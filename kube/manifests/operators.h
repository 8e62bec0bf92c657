// Objects of kinds that are not read, but whose operators make pods.
#pragma once

#include "kube/manifests/fields.h"

namespace stowage::manifests {

// It judges by the object's looks, as no list of operators is ever whole. It records no fault.
// Empty if it seems to make none.
std::string WarningIfItMakesPods(Value object, const Meta& meta);

}  // namespace stowage::manifests
