// From a file's bytes to UTF-8, and on to the right parser.
#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "providers/document/builder.h"

namespace stowage::document {
namespace {

// simdjson's own limit, less room for its padding.
constexpr size_t kMaxTextSize = 0xFFFF'0000;
constexpr size_t kPaddingRoom = 256;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

void AppendUtf8(uint32_t code, std::string& text) {
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(more == 0 ? code : (0xFF80 >> more) | (code >> (6 * more)));
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
}

std::string FromUtf16(std::string_view bytes, bool little_endian) {
  const auto unit = [&](size_t at) -> uint32_t {
    const auto first = static_cast<uint8_t>(bytes[at]);
    const auto second = static_cast<uint8_t>(bytes[at + 1]);
    return little_endian ? first | second << 8 : second | first << 8;
  };
  std::string text;
  text.reserve(bytes.size() / 2 + kPaddingRoom);
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    uint32_t code = unit(at);
    if (code >> 10 == 0x36 && at + 3 < bytes.size() && unit(at + 2) >> 10 == 0x37) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10) + (unit(at) & 0x3FF);
    }
    AppendUtf8(code >> 11 == 0x1B ? 0xFFFD : code, text);
  }
  return text;
}

std::string FromLatin1(std::string_view bytes) {
  std::string text;
  for (const char each : bytes) {
    const auto code = static_cast<uint8_t>(each);
    // Windows keeps punctuation among these control codes, which YAML forbids.
    AppendUtf8(code >= 0x80 && code < 0xA0 ? 0xFFFD : code, text);
  }
  return text;
}

// Joining files leaves marks at the start of lines, not only of the text.
void DropByteOrderMarks(std::string& text) {
  size_t kept = text.find(kByteOrderMark);
  if (kept == std::string::npos) return;
  for (size_t at = kept; at < text.size();) {
    if (text[at] == kByteOrderMark[0] && std::string_view(text).substr(at).starts_with(kByteOrderMark)) {
      at += kByteOrderMark.size();
    } else {
      text[kept++] = text[at++];
    }
  }
  text.resize(kept);
}

void MakeUtf8(const Tree& tree, std::string& text) {
  if (text.size() >= 2) {
    const bool little_endian = text.starts_with("\xFF\xFE") || (text[0] != 0 && text[1] == 0);
    const bool big_endian = text.starts_with("\xFE\xFF") || (text[0] == 0 && text[1] != 0);
    if (little_endian || big_endian) text = FromUtf16(text, little_endian);
  }
  DropByteOrderMarks(text);
  if (text.ends_with('\x1A')) text.pop_back();  // `copy a+b` on Windows ends a file so
  if (IsUtf8(text)) return;
  text = FromLatin1(text);
  if (tree.options->warn) tree.options->warn(tree.name + ": is not UTF-8 or UTF-16, so it was read as Latin-1");
}

absl::Status Refuse(std::string_view name, std::string_view why) {
  return absl::InvalidArgumentError(fmt::format("{}: {}", Printable(name), why));
}

constexpr char kTooLarge[] = "is larger than 4 GiB; split it into several files";
constexpr char kNoMemory[] = "is too large for the memory at hand";

absl::Status ReadBytes(const std::string& path, std::string& bytes) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  if (file == nullptr) return Refuse(path, std::generic_category().message(errno));
  std::error_code no_size;  // a pipe has none
  if (const size_t size = std::filesystem::file_size(path, no_size); !no_size) {
    if (size > kMaxTextSize) return Refuse(path, kTooLarge);
    bytes.reserve(size + kPaddingRoom);
  }
  std::vector<char> block(1 << 16);
  while (const size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    if (bytes.size() + count > kMaxTextSize) return Refuse(path, kTooLarge);
    bytes.append(block.data(), count);
  }
  return std::ferror(file.get()) != 0 ? Refuse(path, std::generic_category().message(errno)) : absl::OkStatus();
}

}  // namespace

absl::Status Parse(std::string_view name, std::string text, const std::function<void(Value)>& read,
                   const ParseOptions& options) try {
  if (text.size() > kMaxTextSize) return Refuse(name, kTooLarge);
  if (text.starts_with("\x1F\x8B")) return Refuse(name, "is compressed with gzip; unpack it first");
  Tree tree{.name = Printable(name), .options = &options};
  MakeUtf8(tree, text);
  Builder builder(tree, read, text.size());
  if (!ParseJson(text, builder)) ParseYaml(text, builder);
  return tree.status;
} catch (const std::bad_alloc&) {
  return Refuse(name, kNoMemory);
}

absl::Status ParseFile(const std::string& path, const std::function<void(Value)>& read,
                       const ParseOptions& options) try {
  std::string bytes;
  if (absl::Status status = ReadBytes(path, bytes); !status.ok()) return status;
  return Parse(path, std::move(bytes), read, options);
} catch (const std::bad_alloc&) {
  return Refuse(path, kNoMemory);
}

}  // namespace stowage::document
