// From bytes to UTF-8, which protobuf, JSON and YAML all insist on.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace stowage::text {

// A file's bytes as UTF-8 with no byte order mark. They must be UTF-8, or UTF-16 that begins with its mark: nothing is
// guessed. Else InvalidArgument, with `name`, the line and the cause.
absl::StatusOr<std::string> Decode(std::string_view name, std::string bytes);

// Decode for bytes that come in pieces, cut anywhere.
class Decoder {
 public:
  explicit Decoder(std::string_view name) : name_(name) {}

  // The text of the next piece. A character that is cut short waits for the piece after it.
  absl::StatusOr<std::string> Next(std::string bytes, bool last);

 private:
  enum class Encoding { kNotSeenYet, kUtf8, kUtf16Little, kUtf16Big };

  bool AppendWide(std::string_view bytes, bool last, std::string& text);
  absl::Status KeepValid(std::string& text, bool last);
  void DropMarks(std::string& text);
  absl::Status FaultAfter(std::string_view before, std::string_view cause) const;

  std::string name_;
  Encoding encoding_ = Encoding::kNotSeenYet;
  std::string cut_short_;
  bool end_mark_waits_ = false;
  size_t line_feeds_ = 0;  // in the earlier pieces
  size_t carriage_returns_ = 0;
};

bool IsUtf8(std::string_view bytes);
// With U+FFFD in place of what is not UTF-8.
std::string Mended(std::string_view bytes);
// The longest start of UTF-8 `text` that has at most `bytes`.
std::string_view WholeCharacters(std::string_view text, size_t bytes);
// False unless `units` are whole characters.
bool AppendUtf16(std::u16string_view units, std::string& text);

}  // namespace stowage::text
