// Whole files, with errors that name the path and the cause.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "cli/command.h"

namespace stowage::cli {

// "-" is standard input.
absl::StatusOr<std::string> ReadFile(const std::string& path, const Console& console);
absl::Status WriteFile(const std::string& path, std::string_view bytes);

// What messages call the path.
std::string DisplayName(const std::string& path);
// Puts the path in front of an error's message.
absl::Status InFile(const std::string& path, const absl::Status& status);

}  // namespace stowage::cli
