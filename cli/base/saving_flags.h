// What a saving must pay, for each command that consolidates.
#pragma once

#include "cli/base/flags.h"
#include "stowage/consolidate.h"

namespace stowage::cli {

// --eviction-charge and --min-saving. The help gives the present values of `options` as the defaults.
Flags SavingFlags(ConsolidateOptions& options);

}  // namespace stowage::cli
