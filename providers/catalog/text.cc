#include "providers/catalog/text.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"

namespace stowage::catalog {
namespace {

void AppendUtf8(uint32_t point, std::string& out) {
  if (point < 0x80) return out.push_back(static_cast<char>(point));
  int rest = 1;
  if (point >= 0x800) rest = point < 0x10000 ? 2 : 3;
  out.push_back(static_cast<char>((0xFF80U >> rest) | (point >> (6 * rest))));
  while (rest-- > 0) out.push_back(static_cast<char>(0x80U | ((point >> (6 * rest)) & 0x3FU)));
}

std::string FromUtf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](size_t at) -> uint32_t {
    return static_cast<uint8_t>(bytes[at + (big_endian ? 0 : 1)]) << 8 |
           static_cast<uint8_t>(bytes[at + (big_endian ? 1 : 0)]);
  };
  std::string text;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    uint32_t point = unit(at);
    if (point >> 10 == 0x36 && at + 3 < bytes.size() && unit(at + 2) >> 10 == 0x37) {
      at += 2;
      point = 0x10000 + ((point & 0x3FFU) << 10) + (unit(at) & 0x3FFU);
    }
    AppendUtf8(point >> 11 == 0x1B ? 0xFFFD : point, text);
  }
  return text;
}

bool IsUtf8(std::string_view text) {
  int owed = 0;
  for (const char each : text) {
    const auto byte = static_cast<uint8_t>(each);
    if (byte < 0x80 && owed == 0) continue;
    if ((byte >> 6 == 2) != (owed > 0) || byte == 0xC0 || byte == 0xC1 || byte > 0xF4) return false;
    owed = owed > 0 ? owed - 1 : 1 + static_cast<int>(byte >= 0xE0) + static_cast<int>(byte >= 0xF0);
  }
  return owed == 0;
}

}  // namespace

std::string Lower(std::string_view text) { return absl::AsciiStrToLower({text.data(), text.size()}); }

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  while (!text.empty()) {
    if (text.front() == ' ' || text.front() == '\t') {
      text.remove_prefix(1);
    } else if (text.back() == ' ' || text.back() == '\t') {
      text.remove_suffix(1);
    } else if (text.front() == kNoBreakSpace.front() && text.starts_with(kNoBreakSpace)) {
      text.remove_prefix(2);
    } else if (text.back() == kNoBreakSpace.back() && text.ends_with(kNoBreakSpace)) {
      text.remove_suffix(2);
    } else {
      break;
    }
  }
  return text;
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    if (const std::string_view piece = Trim(text.substr(start, end - start)); !piece.empty()) pieces.push_back(piece);
    start = end + 1;
  }
  return pieces;
}

std::string Quoted(std::string_view text) {
  constexpr size_t kLongest = 80;
  return '"' + absl::Utf8SafeCHexEscape({text.data(), std::min(text.size(), kLongest)}) +
         (text.size() > kLongest ? "...\"" : "\"");
}

absl::StatusOr<std::string> DecodeText(std::string bytes) {
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    return absl::InvalidArgumentError("this is a workbook or an archive; save it as CSV");
  }
  if (bytes.starts_with("\x1F\x8B")) return absl::InvalidArgumentError("this is compressed; unpack it first");
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") ||
      (bytes.size() >= 2 && (bytes[0] == 0) != (bytes[1] == 0))) {
    bytes = FromUtf16(bytes, bytes[0] == '\xFE' || bytes[0] == 0);
  } else if (!IsUtf8(bytes)) {
    std::string text;
    for (const char byte : bytes) AppendUtf8(static_cast<uint8_t>(byte), text);
    bytes = std::move(text);
  }
  while (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  if (bytes.ends_with('\x1A')) bytes.pop_back();  // DOS's end of file
  if (bytes.find('\0') != std::string::npos) {
    return absl::InvalidArgumentError("this is not text in UTF-8 or UTF-16; save it as CSV UTF-8");
  }
  return bytes;
}

}  // namespace stowage::catalog
