// Which files of a folder are read as manifests.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace stowage::manifests {

// In order, with those of the folders within it. InvalidArgument if there is none.
absl::StatusOr<std::vector<std::string>> ManifestsUnder(const std::string& folder);

}  // namespace stowage::manifests
