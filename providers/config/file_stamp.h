// Tells whether a providers file has changed.
#pragma once

#include <string>

namespace stowage::config {

// A digest of the file and of those that are read with it: templates and catalog folders. It goes by their bytes, so
// links, owners and times do not matter. Tokens and certificates are left out, as they are read at each use.
std::string StampOfProvidersFile(const std::string& path);

}  // namespace stowage::config
