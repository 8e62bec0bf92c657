// A text that is read in pieces means what it means whole.
#include <fmt/format.h>

#include <random>
#include <sstream>

#include "support/document/document.h"
#include "support/document/json_scanner.h"
#include "test/support/catch.h"

namespace stowage::document {
namespace {

using namespace std::string_literals;

constexpr size_t kWhole = 0;

// Each item, document and warning with its line, and then the error.
std::string Transcript(const std::string& bytes, size_t piece_size = kWhole) {
  std::string said;
  const auto note = [&](Value value) {
    said += fmt::format("{}: {}\n", value.line(), value.Json());
    if (value.is_map()) value["count"].Int();
  };
  const auto take_item = [&](Value item, Value list) {
    if (!item.is_map() || item["stay"]) return false;
    said += list.Json();
    note(item);
    return true;
  };
  const ParseOptions options{take_item, [&](const std::string& warning) { said += warning + '\n'; }, piece_size};
  std::istringstream stream(bytes);
  const absl::Status status =
      piece_size == kWhole ? Parse("f", bytes, note, options) : ParseStream("f", stream, 0, note, options);
  // A stream may have handed over some values before it comes to bytes that are not text.
  const std::string error(status.message());
  return error.ends_with("save the file as UTF-8") ? error : said + error;
}

std::string Utf16(std::u16string_view text, bool little_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(little_endian ? unit : unit >> 8);
    bytes += static_cast<char>(little_endian ? unit >> 8 : unit);
  }
  return bytes;
}

const std::string kJsonList = R"({"apiVersion": "v\u0031", "more": {"a": [1, {}]},
    "items": [
        {"name": "é😀 \"]}\\", "count": 1},
        {"stay": true, "name": "waits", "name": "for the end"},
        {"list": [[], null, -1.5E+3]}
    ],
    "kind": "List"
})";
const std::string kYamlList = R"(apiVersion: v1
items:
- &first {name: "é😀", count: 1}
- stay: true
  text: |
    two
    lines
- {<<: *first, count: 2}
kind: List
)";
// With this in it, the text is cut at the next bracket that closes an item or more.
const std::string kStretch(JsonScanner::kShortestStretch, ' ');

TEST_CASE("pieces of every size give the same values and errors") {
  const auto [bytes, wanted] = GENERATE(table<std::string, std::string>({
      {"", ""},
      {kJsonList, R"({"apiVersion":"v1","more":{"a":[1,{}]}}3: {"name":"é😀 \"]}\\","count":1})"},
      {kYamlList, R"(8: {"name":"é😀","count":2})"},
      {"{\"a\": 1}[2]\r\n{\"b\": 3}\r\n", "1: {\"a\":1}\n1: [2]\n2: {\"b\":3}\n"},
      {"{\"a\": 1}\n---\nb: 2\r\n...\r\n", "1: {\"a\":1}\n3: {\"b\":2}\n"},
      {"\uFEFFa: 1\n\uFEFF---\nb: 2\n\x1A", "3: {\"b\":2}"},
      {Utf16(u"\uFEFFa: é😀😀\r\n", true) + '\x1A', R"({"a":"é😀😀"})"},
      {Utf16(u"\uFEFF[\"😀\"]", false), R"(["😀"])"},
      {"{\"items\": [{},\n{\"count\": \"x\"}]}", "f:2: count: expected a whole number"},
      {"{\"a\":\n[1,\n\"b\\", "f:3: invalid or cut-off JSON: the text ends too soon"},
      {"{\"a\": [1]\n\"b\": 2}", "f:2: invalid or cut-off JSON: expected a comma or }"},
      {"a: 1\n\tb: 2\nc: 3", "indent with spaces"},
      {"a: [${X}\nb\nc: 3\n", "unrendered template"},
      {"a: 1\nb: \x1A\nc: 3", "f:2: invalid YAML: control characters are not allowed"},
      {"count: x\n---\nb: caf\xE9\n", "f:3: the byte 0xE9 is not UTF-8"},
      {"a\rb\r\xF0\x9F\x98", "f:3: the byte 0xF0 is not UTF-8"},
      {"a: 1\nb\0"s, "f:2: a zero byte"},
      {"\xFF\xFE\n\0\x3D\xD8x\0"s, "f:2: the file is marked as UTF-16, but holds half a character"},
      {"\xFF\xFE\n\0x"s, "f:2: the file is marked as UTF-16, but holds half a character"},
      {"\x1F\x8B\x08", "gzip"},
  }));
  const std::string whole = Transcript(bytes);
  INFO(bytes << "\n" << whole);
  CHECK(whole.find(wanted) != std::string::npos);
  for (size_t size = 1; size <= bytes.size() + 1; ++size) REQUIRE(Transcript(bytes, size) == whole);
}

TEST_CASE("so they do of a damaged text") {
  std::mt19937 random(1);
  const std::string marks = "{}[]\",:\\&*<-#\n\t 0a\x01\xC3";
  for (int i = 0; i < 3000; ++i) {
    std::string text = i % 2 == 0 ? kJsonList : kYamlList;
    for (int edit = 0; edit <= i % 3; ++edit) text[random() % text.size()] = marks[random() % marks.size()];
    INFO(text);
    REQUIRE(Transcript(text, 1 + random() % 20) == Transcript(text));
  }
}

TEST_CASE("a long text that starts as JSON means what a short one does, wherever it is cut") {
  const auto edited = [](const std::string& from, const std::string& to) {
    return std::string(kJsonList).replace(kJsonList.rfind(from), from.size(), to);
  };
  const auto [text, wanted] = GENERATE_COPY(table<std::string, std::string>({
      {kJsonList + kJsonList, R"(8: {"apiVersion":"v1")"},
      {kJsonList + "\t\n---\n" + kYamlList, R"(17: {"name":"é😀","count":2})"},
      {edited("]}\n", "]},  # the last\n"), R"("name":"for the end"}],"kind":"List"})"},
      {edited("\"kind\"", "count: 1x, kind"), "f:7: count: expected a whole number"},
      {edited("\"List\"", "List]"),
       "f:7: invalid YAML: did not find expected ',' or '}' while parsing a flow mapping "
       "from line 1"},
      {edited("],\n", "x\n"), "while parsing a flow sequence from line 2"},
      {edited("\"List\"\n}", "{}"), "f:7: invalid or cut-off JSON: the text ends too soon"},
      {kJsonList + ": x", "invalid YAML"},
  }));
  const std::string short_one = Transcript(text);
  INFO(text << "\n" << short_one);
  CHECK(short_one.find(wanted) != std::string::npos);
  for (const char* before : {"{\"apiVersion", "{\"name", "{\"stay", "{\"list", "\n    "}) {
    const std::string long_one = std::string(text).insert(text.find(before), kStretch);
    INFO(before);
    CHECK(Transcript(long_one) == short_one);
    CHECK(Transcript(long_one, 4099) == short_one);
  }
}

TEST_CASE("a fault far into a YAML text has its line and its hint") {
  std::string lines;
  for (int i = 0; i < 20'000; ++i) lines += "  - é\n";
  const size_t piece_size = GENERATE(as<size_t>(), kWhole, 1, 1000);
  CHECK(Transcript("a:\n" + lines + "  - \x02\n" + lines, piece_size) ==
        "f:20002: invalid YAML: control characters are not allowed");
  CHECK(Transcript("[\n" + kStretch + "{},\n\n\x02]", piece_size) ==
        "f:4: invalid YAML: control characters are not allowed");
  CHECK(Transcript("a:\n" + lines + "```\n" + lines, piece_size).ends_with("; remove the Markdown fence"));
  CHECK(Transcript("a:\n" + lines + "\t- b\n" + lines, piece_size).ends_with("; indent with spaces, not tabs"));
  CHECK(Transcript("a:\n" + lines + "{% if b %}\n" + lines, piece_size).ends_with("so render it first"));
  CHECK(Transcript("a: ${X}\nb:\n" + lines + "]\n", piece_size)
            .ends_with("from line 1; this looks like an unrendered template, so render it first"));
}

TEST_CASE("a list's items are handed over while most of it is unread") {
  const bool json = GENERATE(false, true);
  const std::string item = R"({"filler": ")" + std::string(1000, 'x') + "\"}";
  constexpr int kItems = 5000;
  std::string text = json ? R"({"version": "one", "items": [)" : "version: one\nitems:\n";
  for (int i = 0; i < kItems; ++i) text.append(json ? (i == 0 ? "" : ",") : "\n- ").append(item);
  text += json ? "]}" : "\n";
  std::istringstream stream(text);
  size_t taken = 0;
  size_t most_ahead = 0;
  const auto take_item = [&](Value /*item*/, Value list) {
    const size_t read = text.size() - stream.rdbuf()->in_avail();
    most_ahead = std::max(most_ahead, read - ++taken * item.size());
    return list["version"].Text() == "one";
  };
  std::string rest;
  REQUIRE(ParseStream("f", stream, 0, [&](Value root) { rest = root.Json(); }, {take_item}).ok());
  CHECK(taken == kItems);
  CHECK(rest == R"({"version":"one","items":[]})");
  CHECK(most_ahead < text.size() / 4);
}

TEST_CASE("a stream that breaks is an error, and what it gave is not taken for a document") {
  struct Breaking : std::stringbuf {
    using std::stringbuf::stringbuf;
    int_type underflow() override { throw std::ios_base::failure("broken"); }
  };
  Breaking buffer(GENERATE("a: 1\n"s, "{\"a\": 1}"s, "a: " + std::string(100'000, 'x')));
  std::istream stream(&buffer);
  int documents = 0;
  const absl::Status status = ParseStream("f", stream, 0, [&](Value /*root*/) { ++documents; }, {.piece_size = 1});
  CHECK(std::string(status.message()).starts_with("f: cannot read it"));
  CHECK(documents == 0);
}

}  // namespace
}  // namespace stowage::document
