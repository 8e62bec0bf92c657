#include "support/text/file.h"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <vector>

#include "support/text/escape.h"
#include "support/text/strings.h"

namespace stowage::text {

absl::Status Refuse(std::string_view name, std::string_view why) {
  return absl::InvalidArgumentError(Excerpt(name).append(": ").append(why));
}

absl::Status RefuseUnreadable(std::string_view name) {
  return Refuse(name, "cannot read it: " + std::generic_category().message(errno));
}

size_t SizeOfFile(const std::string& path) {
  std::error_code no_size;
  const size_t size = std::filesystem::file_size(path, no_size);
  return no_size ? 0 : size;
}

absl::StatusOr<std::string> ReadBytes(const std::string& path) {
  const size_t size = SizeOfFile(path);
  std::ifstream file(path, std::ios::binary);
  return ReadBytes(path, file, size);
}

absl::StatusOr<std::string> ReadBytes(std::string_view name, std::istream& stream, size_t expected_size) try {
  if (expected_size > kMaxTextSize) return Refuse(name, kTooLarge);
  std::string bytes;
  if (stream.good()) bytes.reserve(expected_size);
  for (std::vector<char> block(1 << 16); stream.good();) {
    const size_t count = stream.read(block.data(), std::ssize(block)).gcount();
    if (bytes.size() + count > kMaxTextSize) return Refuse(name, kTooLarge);
    bytes.append(block.data(), count);
  }
  if (!stream.eof()) return RefuseUnreadable(name);
  return bytes;
} catch (const std::bad_alloc&) {
  return Refuse(name, kNoMemory);
}

std::optional<std::string> ReadTrimmed(const std::string& path) {
  const absl::StatusOr<std::string> bytes = ReadBytes(path);
  return bytes.ok() ? std::optional(std::string(Trim(*bytes))) : std::nullopt;
}

}  // namespace stowage::text
