// The shared files ~/.aws/config and ~/.aws/credentials.
#pragma once

#include <map>
#include <string>

namespace stowage::aws {

using Profile = std::map<std::string, std::string>;

// Profiles by name. Where both files set a key, the credentials file wins. A missing file is an empty one.
std::map<std::string, Profile> ReadProfiles(const std::string& config_path, const std::string& credentials_path);

}  // namespace stowage::aws
