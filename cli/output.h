// The -o flag, and one writer for both JSON and YAML.
//
//   PrintDocument(format, console.out, [&](DocumentWriter& writer) {
//     writer.Key("savedPerHour").Price(saved);
//     writer.Key("kept").Objects(nodes, [&](const Node& node) { writer.Key("name").String(node.name); });
//   });
#pragma once

#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "cli/base/flags.h"
#include "stowage/money.h"
#include "stowage/requirements.h"
#include "stowage/resources.h"

namespace stowage::cli {

enum class Format {
  kTable,
  kWide,  // the table with nothing summed up or left out
  kJson,
  kYaml,
  kCsv,
  kHtml,
};

inline bool IsDocument(Format format) { return format == Format::kJson || format == Format::kYaml; }

// Offers the table, the wide table, JSON, YAML and `others`. The default is the table.
Flag OutputFlag(Format& target, const std::vector<Format>& others = {});

// Writes values in the order given. The outermost value is an object or a list, and within an object each value
// follows a Key.
class DocumentWriter {
 public:
  // With `spill`, a long document goes there as it grows, and text() is only its end.
  explicit DocumentWriter(Format format, std::ostream* spill = nullptr)
      : yaml_(format == Format::kYaml), spill_(spill) {}

  void BeginObject() { Begin('{', '}'); }
  void BeginList() { Begin('[', ']'); }
  void End();
  DocumentWriter& Key(std::string_view key);

  // A list with an object for each item, whose keys `write_keys` adds.
  template <typename Items, typename WriteKeys>
  void Objects(const Items& items, WriteKeys write_keys) {
    BeginList();
    for (const auto& item : items) {
      BeginObject();
      write_keys(item);
      End();
    }
    End();
  }

  void String(std::string_view value);
  void Strings(const std::vector<std::string>& values);
  void StringMap(const Labels& values);
  void Amounts(const Resources& amounts);  // as strings: "500m"
  void Integer(int64_t value) { Literal(std::to_string(value)); }
  void Number(double value);  // null if it is not finite
  void Price(Money value) { Literal(value.ToString()); }
  void Bool(bool value) { Literal(value ? "true" : "false"); }
  void Null() { Literal("null"); }

  const std::string& text() const { return text_; }

 private:
  struct Level {
    char opener;
    char closer;
    bool empty = true;
  };

  void Begin(char opener, char closer);
  void Literal(std::string_view value);
  void StartEntry();
  void StartValue();
  void StartScalar();
  void AppendString(std::string_view value);

  bool yaml_;
  std::ostream* spill_;
  std::vector<Level> levels_;
  std::string text_;
};

// Prints one object, whose keys `write_keys` adds.
void PrintDocument(Format format, std::ostream& out, const std::function<void(DocumentWriter&)>& write_keys);

}  // namespace stowage::cli
