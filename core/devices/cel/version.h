// Semantic versions (2.0.0), whose numbers fit 64 bits.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stowage::cel {

bool IsVersion(std::string_view text);

// "v1.02" as "1.2.0". The result need not be valid.
std::string NormalizeVersion(std::string_view text);

// The rest take valid versions.

// 0 for the major number, 1 for the minor and 2 for the patch.
uint64_t VersionNumber(std::string_view version, int which);

// -1, 0 or 1.
int CompareVersions(std::string_view left, std::string_view right);

}  // namespace stowage::cel
