#include "support/text/encoding.h"

#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>

#include "support/text/count.h"
#include "support/text/escape.h"
#include "support/text/file.h"

namespace stowage::text {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr char kDosEndOfFile = '\x1A';  // `copy a+b` on Windows adds it
constexpr size_t kMarkOfUtf16Size = 2;
constexpr size_t kLongestCharacter = 4;

size_t ValidLength(std::string_view bytes) {
  // Most files are all ASCII, which is far quicker to pass over than to decode.
  uint8_t bits = 0;
  for (const char each : bytes) bits |= static_cast<uint8_t>(each);
  return bits < 0x80 ? bytes.size() : utf8::find_invalid(bytes.begin(), bytes.end()) - bytes.begin();
}

bool IsFirstOfPair(char16_t unit) { return unit >= 0xD800 && unit < 0xDC00; }

std::u16string UnitsOf(std::string_view bytes, bool big_endian) {
  std::u16string units(bytes.size() / 2, 0);
  for (size_t i = 0; i < units.size(); ++i) {
    const auto first = static_cast<uint8_t>(bytes[2 * i]);
    const auto second = static_cast<uint8_t>(bytes[2 * i + 1]);
    units[i] = big_endian ? first << 8 | second : second << 8 | first;
  }
  return units;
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

}  // namespace

absl::StatusOr<std::string> Decode(std::string_view name, std::string bytes) {
  return Decoder(name).Next(std::move(bytes), /*last=*/true);
}

absl::StatusOr<std::string> Decoder::Next(std::string bytes, bool last) {
  bytes.insert(0, std::exchange(cut_short_, {}));
  if (encoding_ == Encoding::kNotSeenYet) {
    if (bytes.size() < kMarkOfUtf16Size && !last) {
      cut_short_ = std::move(bytes);
      return std::string();
    }
    if (bytes.starts_with("\x1F\x8B")) return Refuse(name_, "is compressed with gzip; unpack it first");
    encoding_ = Encoding::kUtf8;
    if (bytes.starts_with("\xFF\xFE")) encoding_ = Encoding::kUtf16Little;
    if (bytes.starts_with("\xFE\xFF")) encoding_ = Encoding::kUtf16Big;
  }
  std::string text;
  bool whole_characters = true;
  if (encoding_ == Encoding::kUtf8) {
    text = std::move(bytes);
  } else {
    whole_characters = AppendWide(bytes, last, text);
  }
  if (absl::Status status = KeepValid(text, last); !status.ok()) return status;
  if (!whole_characters) return FaultAfter(text, "the file is marked as UTF-16, but holds half a character");
  if (!last) {
    line_feeds_ += CountOf('\n', text);
    carriage_returns_ += CountOf('\r', text);
  }
  DropMarks(text);
  return text;
}

bool Decoder::AppendWide(std::string_view bytes, bool last, std::string& text) {
  std::u16string units = UnitsOf(bytes, encoding_ == Encoding::kUtf16Big);
  if (last) return AppendUtf16(units, text) && (bytes.size() % 2 == 0 || bytes.ends_with(kDosEndOfFile));
  if (!units.empty() && IsFirstOfPair(units.back())) units.pop_back();
  cut_short_ = bytes.substr(2 * units.size());
  return AppendUtf16(units, text);
}

absl::Status Decoder::KeepValid(std::string& text, bool last) {
  const std::string_view valid(text.data(), ValidLength(text));
  if (const size_t zero = valid.find('\0'); zero != std::string_view::npos) {
    return FaultAfter(valid.substr(0, zero),
                      "a zero byte is not text, so this may be UTF-16 with no byte order mark, or UTF-32");
  }
  if (valid.size() == text.size()) return absl::OkStatus();
  if (last || text.size() - valid.size() >= kLongestCharacter) {
    return FaultAfter(valid, fmt::format("the byte 0x{:02X} is not UTF-8", static_cast<uint8_t>(text[valid.size()])));
  }
  cut_short_ = text.substr(valid.size());
  text.resize(valid.size());
  return absl::OkStatus();
}

// The end-of-file mark is one only if no text follows it.
void Decoder::DropMarks(std::string& text) {
  DropByteOrderMarks(text);
  if (end_mark_waits_) text.insert(0, 1, kDosEndOfFile);
  end_mark_waits_ = text.ends_with(kDosEndOfFile);
  if (end_mark_waits_) text.pop_back();
}

absl::Status Decoder::FaultAfter(std::string_view before, std::string_view cause) const {
  // Old Macs end lines with a carriage return alone.
  const size_t line = 1 + std::max(line_feeds_ + CountOf('\n', before), carriage_returns_ + CountOf('\r', before));
  return absl::InvalidArgumentError(fmt::format("{}:{}: {}; save the file as UTF-8", Excerpt(name_), line, cause));
}

bool IsUtf8(std::string_view bytes) { return ValidLength(bytes) == bytes.size(); }

std::string_view WholeCharacters(std::string_view text, size_t bytes) {
  text = text.substr(0, bytes);
  return {text.begin(), utf8::find_invalid(text.begin(), text.end())};
}

std::string Mended(std::string_view bytes) {
  // Not utf8::replace_invalid, which throws in some versions if the last character is cut short.
  std::string text;
  while (true) {
    const size_t valid = ValidLength(bytes);
    text += bytes.substr(0, valid);
    if (valid == bytes.size()) return text;
    text += "\uFFFD";
    bytes.remove_prefix(valid + 1);
  }
}

bool AppendUtf16(std::u16string_view units, std::string& text) try {
  utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
  return true;
} catch (const utf8::exception&) {
  return false;
}

}  // namespace stowage::text
