// JSON, with line numbers. Strings without escapes stay in the text. This is not simdjson because Debian has no archive
// of it, and the C library must link statically.
#include <charconv>

#include "support/document/builder.h"
#include "support/document/json_scanner.h"
#include "support/text/encoding.h"

namespace stowage::document {
namespace {

class JsonReader {
 public:
  JsonReader(Source& source, Builder& builder) : source_(source), builder_(builder) {}

  std::optional<YamlStart> ReadDocuments() {
    while (GoesOn() && Peek() != 0) Read();
    return std::move(yaml_);
  }

 private:
  // Stretches end only after a value, so this is asked before each next one.
  bool GoesOn() {
    if (at_ == end_ && builder_.ok() && !yaml_) NextStretch();
    return builder_.ok() && !yaml_;
  }

  void NextStretch() {
    if (!source_.ended()) builder_.KeepAll();
    const std::optional<std::string_view> stretch = scanner_.NextStretch(source_);
    if (!source_.status().ok()) {
      builder_.Fail(line_, "the rest cannot be read");
    } else if (stretch) {
      at_ = stretch->data();
      end_ = at_ + stretch->size();
      source_.Skip(stretch->size());
    } else {
      yaml_ = YamlStart{.follows_json = at_ != nullptr, .line = line_};
    }
  }

  void Fail(std::string_view why) {
    builder_.Fail(line_, "invalid or cut-off JSON: " + std::string(at_ < end_ ? why : "the text ends too soon"));
  }

  // The next character that is no space, or zero at the end.
  char Peek() {
    while (at_ < end_) {
      if (*at_ == '\n') {
        ++line_;
        at_ = SkipIndent(at_ + 1, end_);
      } else if (*at_ == ' ' || *at_ == '\r' || *at_ == '\t') {
        ++at_;
      } else {
        return *at_;
      }
    }
    return 0;
  }

  bool Take(char wanted) {
    if (Peek() != wanted) return false;
    ++at_;
    return true;
  }

  // The builder's limit on depth bounds the recursion.
  void Read() {
    if (Take('{')) {
      ReadChildren(NodeType::kMap, '}');
    } else if (Take('[')) {
      ReadChildren(NodeType::kList, ']');
    } else if (Take('"')) {
      const std::string_view text = ReadString();
      if (builder_.ok()) builder_.Scalar(NodeType::kQuoted, text, line_);
    } else {
      ReadWord();
    }
  }

  void ReadChildren(NodeType type, char closer) {
    const int first_line = line_;
    builder_.Open(type, line_);
    for (bool first = true; GoesOn() && !Take(closer); first = false) {
      if (!first && !Take(',')) return Fail(std::string("expected a comma or ") + closer);
      if (type == NodeType::kMap) {
        if (!Take('"')) return Fail("expected a key in quotes");
        builder_.Key(ReadString(), line_);
        if (!Take(':')) return Fail("expected a colon");
      }
      if (builder_.ok()) Read();
    }
    if (yaml_) {
      yaml_->open.insert(yaml_->open.begin(), {type, first_line});
    } else {
      builder_.Close();
    }
  }

  // Whoever asks for a number judges its spelling.
  void ReadWord() {
    const char* const start = at_;
    while (at_ < end_ && kInJsonWord[static_cast<unsigned char>(*at_)]) ++at_;
    const std::string_view word(start, at_);
    const bool number = !word.empty() && (word[0] == '-' || (word[0] >= '0' && word[0] <= '9'));
    if (!number && word != "true" && word != "false" && word != "null") return Fail("expected a value");
    builder_.Scalar(word == "null" ? NodeType::kNull : NodeType::kPlain, word, line_);
  }

  // From just after the opening quote.
  std::string_view ReadString() {
    std::string unescaped;  // each escape adds to it
    while (builder_.ok()) {
      const char* const start = at_;
      while (at_ < end_ && *at_ != '"' && *at_ != '\\' && static_cast<unsigned char>(*at_) >= ' ') ++at_;
      const std::string_view run(start, at_);
      if (at_ == end_ || (*at_ != '"' && *at_ != '\\')) {
        Fail("a string holds a line break or another control character");
      } else if (*at_++ == '"') {
        return unescaped.empty() ? run : builder_.Keep(unescaped.append(run));
      } else if (!ReadEscape(unescaped.append(run))) {
        Fail("a string holds a bad escape");
      }
    }
    return {};
  }

  // From just after the backslash.
  bool ReadEscape(std::string& unescaped) {
    if (at_ == end_) return false;
    if (const size_t letter = std::string_view("\"\\/bfnrt").find(*at_); letter != std::string_view::npos) {
      ++at_;
      unescaped += "\"\\/\b\f\n\r\t"[letter];
      return true;
    }
    // One character may take two escapes, so all that follow each other are read together.
    std::u16string units;
    for (auto unit = ReadCodeUnit("u"); unit; unit = ReadCodeUnit("\\u")) units += static_cast<char16_t>(*unit);
    return !units.empty() && text::AppendUtf16(units, unescaped);
  }

  std::optional<uint32_t> ReadCodeUnit(std::string_view prefix) {
    const std::string_view rest(at_, end_);
    if (rest.size() < prefix.size() + 4 || !rest.starts_with(prefix)) return std::nullopt;
    const char* const digits = at_ + prefix.size();
    uint32_t unit = 0;
    if (std::from_chars(digits, digits + 4, unit, 16).ptr != digits + 4) return std::nullopt;
    at_ = digits + 4;
    return unit;
  }

  Source& source_;
  Builder& builder_;
  JsonScanner scanner_;
  std::optional<YamlStart> yaml_;  // once the scanner has met it
  const char* at_ = nullptr;
  const char* end_ = nullptr;  // of the stretch
  int line_ = 1;
};

}  // namespace

std::optional<YamlStart> ParseJson(Source& source, Builder& builder) {
  return JsonReader(source, builder).ReadDocuments();
}

}  // namespace stowage::document
