// JSON, through simdjson. Strings without escapes stay in the text.
#include <simdjson.h>

#include <array>
#include <cstring>

#include "providers/document/builder.h"

namespace stowage::document {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr std::string_view kJsonSpace = " \t\r\n";

// The quote that closes the string whose contents start at `at`, or `end`.
const char* EndOfString(const char* at, const char* end) {
  while (at < end && *at != '"') at += *at == '\\' ? 2 : 1;
  return std::min(at, end);
}

// Cuts the text into its top-level values; the last may be unfinished. Gives none for what only YAML allows, such
// as comments, bare words and trailing commas.
std::vector<std::string_view> SplitJson(std::string_view text) {
  static constexpr auto kInScalar = [] {
    std::array<bool, 256> allowed{};
    for (const char each : std::string_view("0123456789+-.Etruefalsn")) allowed[each] = true;
    return allowed;
  }();
  std::vector<std::string_view> values;
  const char* const end = text.data() + text.size();
  const char* start = nullptr;
  int64_t depth = 0;
  char last = 0;
  for (const char* at = text.data(); at < end; ++at) {
    const char next = *at;
    if (next == ' ' || next == '\n' || next == '\r' || next == '\t') continue;
    const bool opens = next == '{' || next == '[';
    if (depth == 0 && !opens) return {};
    if (opens) {
      if (depth++ == 0) start = at;
    } else if (next == '"') {
      at = EndOfString(at + 1, end);
      if (at == end) break;
    } else if (next == '}' || next == ']') {
      if (last == ',') return {};
      if (--depth == 0) values.emplace_back(start, at + 1);
    } else if (next == ':' ? last != '"' : next != ',' && !kInScalar[static_cast<unsigned char>(next)]) {
      return {};
    }
    last = next;
  }
  if (depth > 0) values.emplace_back(start, end);
  return values;
}

class JsonReader {
 public:
  JsonReader(std::string_view text, Builder& builder)
      : builder_(builder), counted_(text.data()), end_(text.data() + text.size()) {}

  void ReadDocument(std::string_view text) {
    LineAt(text.data());
    ondemand::document document;
    ondemand::value root;
    if (Check(parser_.iterate(text.data(), text.size(), text.size() + simdjson::SIMDJSON_PADDING).get(document)) &&
        Check(document.get_value().get(root))) {
      Read(root);
    }
  }

 private:
  int LineAt(const char* at) {
    while (const void* newline = std::memchr(counted_, '\n', at - counted_)) {
      counted_ = static_cast<const char*>(newline) + 1;
      ++line_;
    }
    counted_ = at;
    return line_;
  }

  bool Check(simdjson::error_code error) {
    if (error != simdjson::SUCCESS) {
      builder_.Fail(line_, std::string("invalid or cut-off JSON at or after this line: ") + error_message(error));
    }
    return builder_.ok();
  }

  void Read(ondemand::value& value) {
    std::string_view token = value.raw_json_token();
    // Past the end of a cut-off text, simdjson points back at its start.
    if (token.data() < counted_ || token.data() >= end_) {
      Check(simdjson::INCOMPLETE_ARRAY_OR_OBJECT);
      return;
    }
    const int line = LineAt(token.data());
    const char first = *counted_;
    if (first == '{') {
      ReadObject(value, line);
    } else if (first == '[') {
      ReadArray(value, line);
    } else if (first == '"') {
      std::string_view text = token.substr(1, token.rfind('"') - 1);
      const bool escaped = text.find('\\') != std::string_view::npos;
      if (Check(escaped ? value.get_string().get(text) : value.get_raw_json_string().error())) {
        builder_.Scalar(NodeType::kQuoted, text, line);
      }
    } else {
      token = token.substr(0, token.find_first_of(kJsonSpace));
      const bool known = first == '-' || (first >= '0' && first <= '9') || token == "true" || token == "false";
      if (!known && token != "null") Check(simdjson::TAPE_ERROR);
      builder_.Scalar(known ? NodeType::kPlain : NodeType::kNull, token, line);
    }
  }

  void ReadObject(ondemand::value& value, int line) {
    ondemand::object object;
    builder_.Open(NodeType::kMap, line);
    if (!Check(value.get_object().get(object))) return;
    for (auto each : object) {
      ondemand::field field;
      if (!Check(std::move(each).get(field))) return;
      const char* start = field.key().raw();
      std::string_view key(start, EndOfString(start, end_));
      if (key.find('\\') != std::string_view::npos && !Check(field.unescaped_key().get(key))) return;
      builder_.Key(key, LineAt(start));
      Read(field.value());
      if (!builder_.ok()) return;
    }
    builder_.Close();
  }

  void ReadArray(ondemand::value& value, int line) {
    ondemand::array array;
    builder_.Open(NodeType::kList, line);
    if (!Check(value.get_array().get(array))) return;
    for (auto each : array) {
      ondemand::value item;
      if (!Check(each.get(item))) return;
      Read(item);
      if (!builder_.ok()) return;
    }
    builder_.Close();
  }

  Builder& builder_;
  ondemand::parser parser_;
  const char* counted_;  // the newlines before this are in line_
  const char* end_;
  int line_ = 1;
};

}  // namespace

bool IsUtf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

bool ParseJson(std::string& text, Builder& builder) {
  const size_t first = text.find_first_not_of(kJsonSpace);
  if (first == std::string::npos || (text[first] != '{' && text[first] != '[')) return false;
  const size_t size = text.size();
  text.append(simdjson::SIMDJSON_PADDING, ' ');
  const std::string_view unpadded(text.data(), size);
  const std::vector<std::string_view> values = SplitJson(unpadded);
  JsonReader reader(unpadded, builder);
  for (const std::string_view value : values) {
    if (builder.ok()) reader.ReadDocument(value);
  }
  text.resize(size);
  return !values.empty();
}

}  // namespace stowage::document
