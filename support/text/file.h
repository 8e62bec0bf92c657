// The bytes of files and streams, up to the size that the parsers take.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace stowage::text {

// A document's nodes are counted in 32 bits.
inline constexpr size_t kMaxTextSize = 0xFFFF'0000;
inline constexpr char kTooLarge[] = "is larger than 4 GiB; split it into several files";
inline constexpr char kNoMemory[] = "is too large for the memory at hand";

// InvalidArgument, as "name: why".
absl::Status Refuse(std::string_view name, std::string_view why);

// Why a stream has just failed.
absl::Status RefuseUnreadable(std::string_view name);

// Zero if it has none, like a pipe.
size_t SizeOfFile(const std::string& path);
// A file that is too large is refused before any of it is read.
absl::StatusOr<std::string> ReadBytes(const std::string& path);
absl::StatusOr<std::string> ReadBytes(std::string_view name, std::istream& stream, size_t expected_size = 0);
// The contents of a token's file without the space around them; nothing if it cannot be read.
std::optional<std::string> ReadTrimmed(const std::string& path);

}  // namespace stowage::text
