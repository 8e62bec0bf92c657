#include "cli/migrate/yaml.h"

#include "absl/strings/str_replace.h"
#include "cli/output.h"
#include "support/text/escape.h"
#include "support/text/strings.h"

namespace stowage::cli::migrate {
namespace {

using document::Value;
using text::Json;

// Quoted unless every version of YAML reads it as this text.
std::string InlineText(std::string_view text) {
  DocumentWriter writer(Format::kYaml);
  writer.String(text);
  return writer.text().substr(1);
}

// Whether a literal block holds it exactly, as it does most scripts.
bool SuitsBlock(const std::string& text) {
  const std::string visible = absl::StrReplaceAll(text, {{"\n", ""}, {"\t", ""}});
  return text.find('\n') != std::string::npos && !absl::ascii_isspace(text.front()) &&
         !absl::ascii_isspace(text[text.size() - (text.ends_with('\n') ? 2 : 1)]) &&
         text::Printable(visible) == visible;
}

void AppendBlock(std::string_view text, size_t indent, std::string& yaml) {
  yaml += text.ends_with('\n') ? " |\n" : " |-\n";
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    yaml.append(end > start ? indent : 0, ' ').append(text.substr(start, end - start)).append("\n");
    start = end + 1;
  }
}

// `yaml` ends with the key or dash that the value belongs to, if any.
void AppendYaml(Value value, size_t indent, std::string& yaml) {
  if (!value.is_map() && !value.is_list()) {
    const std::string json = value.Json();
    if (!json.starts_with('"')) {
      yaml.append(" ").append(json).append("\n");
    } else if (const std::string text = value.Verbatim(); SuitsBlock(text)) {
      AppendBlock(text, indent, yaml);
    } else {
      yaml.append(" ").append(InlineText(text)).append("\n");
    }
    return;
  }
  const document::Children entries = value.is_map() ? value.Fields() : value.Items();
  if (entries.empty()) yaml += value.is_map() ? " {}\n" : " []\n";
  for (const Value entry : entries) {
    if (yaml.ends_with('-')) {
      yaml += ' ';
    } else {
      yaml.append(yaml.ends_with(':') ? "\n" : "").append(indent, ' ');
    }
    yaml += value.is_map() ? InlineText(entry.key()) + ':' : "-";
    AppendYaml(entry, indent + 2, yaml);
  }
}

}  // namespace

Json CopyOf(Value value) {
  const std::string_view key = value.key();
  if (value.is_map()) {
    if (text::IsOneOf(key, {"labels", "annotations", "tags"})) return Json::StringMap(value.StringMap());
    Json map = Json::Object();
    for (const Value field : value.Fields()) map.Set(field.key(), CopyOf(field));
    return map;
  }
  if (value.is_list()) {
    if (key == "values") return Json::Strings(value.Strings());
    Json list = Json::Array();
    for (const Value item : value.Items()) list.Push(CopyOf(item));
    return list;
  }
  std::string json = value.Json();
  const bool number = json.starts_with('-') || absl::ascii_isdigit(json.front());
  const bool whole = json.find_first_of(".eE") == std::string::npos;
  const bool respelt = json.size() > 15 || (!whole && (json.ends_with('0') || json.find_first_of("eE") < json.size()));
  if (value && (text::IsOneOf(key, {"name", "value", "id", "owner", "ownerID"}) || (number && respelt)))
    return value.Verbatim();
  return Json::Raw(std::move(json));
}

std::string YamlOf(const Json& object) {
  std::string yaml;
  // It is valid JSON.
  document::Parse("", object.text(), [&](Value root) { AppendYaml(root, 0, yaml); }).IgnoreError();
  return yaml;
}

}  // namespace stowage::cli::migrate
