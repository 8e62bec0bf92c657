// The likely cause of a fault in YAML's syntax. Lines are judged as they pass, since their text is gone by then.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace stowage::document {

inline constexpr char kHardSpaceHint[] =
    "a non-breaking space, as text from a web page has, stands where YAML needs a plain one";

// YAML takes it for a letter, so the line would mean something else.
bool HasMisplacedHardSpace(std::string_view text);

// Lines count from 0.
class YamlHints {
 public:
  // The next piece of the text, cut anywhere.
  void Add(std::string_view text);
  size_t whole_lines() const { return whole_lines_; }
  // For a fault on `line`, in something that began on `context_line`. Empty if no cause is likely.
  std::string_view For(size_t line, std::optional<size_t> context_line) const;

 private:
  enum class Cause : uint8_t { kNone, kTemplate, kFence, kHardSpace, kTab };

  void AddLineByLine(std::string_view text);
  static Cause CauseIn(std::string_view line);
  Cause CauseOn(size_t line) const;

  std::vector<std::pair<uint32_t, Cause>> suspect_lines_;  // in order
  size_t whole_lines_ = 0;
  std::string last_line_;  // as much as there is yet
};

}  // namespace stowage::document
