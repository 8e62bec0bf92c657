#include "support/document/json_scanner.h"

namespace stowage::document {

std::optional<std::string_view> JsonScanner::NextStretch(Source& source) {
  scanned_ = 0;
  do {
    const Finding found = Scan(source.unread());
    if (found == Finding::kYaml) return std::nullopt;
    if (found == Finding::kEndOfStretch) return source.unread().substr(0, scanned_);
  } while (source.Extend());
  return last_ == 0 ? std::nullopt : std::optional(source.unread());
}

JsonScanner::Finding JsonScanner::Scan(std::string_view text) {
  constexpr int kDepthOfItems = 2;
  size_t at = in_string_ ? PassString(text, scanned_) : scanned_;
  while (at < text.size()) {
    const char next = text[at++];
    if (next == '\n') at = SkipIndent(text.data() + at, text.data() + text.size()) - text.data();
    if (next == ' ' || next == '\n' || next == '\r' || next == '\t') continue;
    if (!Admit(next)) return Finding::kYaml;
    last_ = next;
    if (next == '"') {
      at = PassString(text, at);
    } else if ((next == '}' || next == ']') && --depth_ <= kDepthOfItems && at >= kShortestStretch) {
      scanned_ = at;
      return Finding::kEndOfStretch;
    }
  }
  scanned_ = at;
  return Finding::kNothing;
}

// From within a string to just after it, or to the end of the text.
size_t JsonScanner::PassString(std::string_view text, size_t at) {
  while (at < text.size() && text[at] != '"') {
    while (at < text.size() && text[at] != '"' && text[at] != '\\') ++at;
    if (at < text.size() && text[at] == '\\') at += 2;
  }
  in_string_ = at >= text.size();
  return in_string_ ? at : at + 1;
}

// Whether JSON can have this character here. The parser finds the faults that YAML would not forgive either.
bool JsonScanner::Admit(char next) {
  if (next == '{' || next == '[') {
    ++depth_;
    return true;
  }
  if (depth_ == 0) return false;
  if (next == '}' || next == ']') return last_ != ',';
  if (next == ':') return last_ == '"';
  return next == '"' || next == ',' || kInJsonWord[static_cast<unsigned char>(next)];
}

}  // namespace stowage::document
