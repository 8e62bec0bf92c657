// YAML, through libyaml's events.
#include <yaml.h>

#include <algorithm>
#include <exception>
#include <memory>

#include "support/document/builder.h"
#include "support/document/yaml_hints.h"

namespace stowage::document {
namespace {

std::string_view View(const yaml_char_t* text) {
  return text == nullptr ? std::string_view() : reinterpret_cast<const char*>(text);
}

void AddScalar(const yaml_event_t& event, int line, Builder& builder) {
  const auto& scalar = event.data.scalar;
  const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
  NodeType type = NodeType::kQuoted;
  if (scalar.style == YAML_PLAIN_SCALAR_STYLE && View(scalar.tag) != YAML_STR_TAG) {
    const bool null = text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL";
    type = null ? NodeType::kNull : NodeType::kPlain;
    if (HasMisplacedHardSpace(text)) builder.Fail(line, kHardSpaceHint);
  }
  builder.Scalar(type, builder.Keep(text), line, View(scalar.anchor));
}

void AddEvent(const yaml_event_t& event, int line, Builder& builder) {
  if (event.type == YAML_SCALAR_EVENT) {
    AddScalar(event, line, builder);
  } else if (event.type == YAML_MAPPING_START_EVENT) {
    builder.Open(NodeType::kMap, line, View(event.data.mapping_start.anchor));
  } else if (event.type == YAML_SEQUENCE_START_EVENT) {
    builder.Open(NodeType::kList, line, View(event.data.sequence_start.anchor));
  } else if (event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT) {
    builder.Close();
  } else if (event.type == YAML_ALIAS_EVENT) {
    builder.Alias(View(event.data.alias.anchor), line);
  }
}

// What libyaml reads. It cannot start within a document, so after JSON it first gets a lead-in: each bracket that is
// open, on a line of its own, and then an empty list in place of the value that has just ended.
class YamlInput {
 public:
  YamlInput(Source& source, const YamlStart& start) : source_(source), start_(start) {
    for (const YamlStart::Bracket& each : start.open) lead_in_ += each.type == NodeType::kMap ? "{\"\":\n" : "[\n";
    if (start.follows_json) lead_in_ += "[\n]";
  }

  // A yaml_read_handler_t. Nothing may be thrown through C.
  static int Read(void* self, unsigned char* buffer, size_t size, size_t* size_read) {
    YamlInput& input = *static_cast<YamlInput*>(self);
    try {
      input.NextChunk(size);
    } catch (...) {
      input.thrown_ = std::current_exception();
      return 0;
    }
    *size_read = input.chunk_.copy(reinterpret_cast<char*>(buffer), size);
    return input.source_.status().ok() ? 1 : 0;
  }

  // From libyaml's count to the file's.
  int LineInFile(size_t line) const {
    if (line < start_.open.size()) return start_.open[line].line;
    const size_t lines_of_lead_in = start_.follows_json ? start_.open.size() + 1 : 0;
    return start_.line + static_cast<int>(line - std::min(line, lines_of_lead_in));
  }

  void ReportFault(const yaml_parser_t& parser, Builder& builder) {
    if (thrown_) std::rethrow_exception(thrown_);
    const size_t line = parser.error == YAML_READER_ERROR ? LineAt(parser.problem_offset) : parser.problem_mark.line;
    std::string message =
        std::string("invalid YAML: ") + (parser.problem != nullptr ? parser.problem : "out of memory");
    std::optional<size_t> context_line;
    if (parser.context != nullptr) {
      message += std::string(" ") + parser.context;
      context_line = parser.context_mark.line;
      const int from = LineInFile(*context_line);
      if (from != LineInFile(line)) message += " from line " + std::to_string(from);
    }
    constexpr size_t kStep = 4096;
    while (hints_.whole_lines() <= line && !chunk_.empty()) NextChunk(kStep);
    if (const std::string_view hint = hints_.For(line, context_line); !hint.empty()) message.append("; ").append(hint);
    builder.Fail(LineInFile(line), message);
  }

 private:
  // It is full unless the text ends: which of two faults libyaml meets first must not depend on the source's pieces.
  void NextChunk(size_t size) {
    hints_.Add(chunk_);
    chunk_offset_ += chunk_.size();
    chunk_ = std::exchange(lead_in_, {});
    do {
      const std::string_view more = source_.unread().substr(0, size - chunk_.size());
      chunk_ += more;
      source_.Skip(more.size());
    } while (chunk_.size() < size && source_.Extend());
  }

  // libyaml checks the characters of a chunk as soon as it has it.
  size_t LineAt(size_t offset) const {
    const std::string_view before = std::string_view(chunk_).substr(0, offset - std::min(offset, chunk_offset_));
    return hints_.whole_lines() + std::ranges::count(before, '\n');
  }

  Source& source_;
  const YamlStart& start_;
  std::string lead_in_;
  std::string chunk_;  // the last that libyaml was given
  size_t chunk_offset_ = 0;
  YamlHints hints_;  // on the text before it
  std::exception_ptr thrown_;
};

}  // namespace

void ParseYaml(Source& source, const YamlStart& start, Builder& builder) {
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) {
    builder.Fail(start.line, "out of memory");
    return;
  }
  const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> parser_owner(&parser, yaml_parser_delete);
  YamlInput input(source, start);
  yaml_parser_set_encoding(&parser, YAML_UTF8_ENCODING);
  yaml_parser_set_input(&parser, YamlInput::Read, &input);
  for (bool in_lead_in = start.follows_json; builder.ok();) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0) {
      input.ReportFault(parser, builder);
      return;
    }
    const std::unique_ptr<yaml_event_t, void (*)(yaml_event_t*)> event_owner(&event, yaml_event_delete);
    if (event.type == YAML_STREAM_END_EVENT) return;
    if (in_lead_in) {
      in_lead_in = event.type != YAML_SEQUENCE_END_EVENT;
    } else {
      AddEvent(event, input.LineInFile(event.start_mark.line), builder);
    }
  }
}

}  // namespace stowage::document
