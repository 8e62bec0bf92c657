// What to run, to move over and to go back.
#pragma once

#include <string>
#include <vector>

#include "cli/migrate/twins.h"
#include "kube/client/api.h"

namespace stowage::cli::migrate {

// Lines of prose, and commands that are indented and ready for a shell. `cluster` is the one that they address.
std::vector<std::string> Steps(const Twins& twins, const kube::ApiOptions& cluster);

}  // namespace stowage::cli::migrate
