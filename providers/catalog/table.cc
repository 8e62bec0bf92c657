#include "providers/catalog/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "stowage/resources.h"
#include "support/text/encoding.h"
#include "support/text/escape.h"
#include "support/text/strings.h"

namespace stowage::catalog {
namespace {

bool IsLineEnd(char c) { return c == '\n' || c == '\r'; }

// Splits records as RFC 4180 does, removing quotes in place.
class Scanner {
 public:
  Scanner(std::string& text, size_t offset, char separator)
      : at_(text.data() + offset), end_(text.data() + text.size()), separator_(separator) {}

  bool done() const { return at_ == end_; }
  int lines() const { return lines_; }

  // Appends the next record's cells. False if a quote is never closed, or text follows it.
  bool Next(std::vector<std::string_view>& cells) {
    for (;; ++at_) {
      while (at_ != end_ && *at_ == ' ') ++at_;
      char* const begin = at_;
      if (at_ != end_ && *at_ == '"') {
        char* const last = Unquote();
        while (at_ != end_ && *at_ == ' ') ++at_;
        if (last == nullptr || !AtCellEnd()) return false;
        cells.push_back(text::Trim({begin, last}));
      } else {
        while (!AtCellEnd()) ++at_;
        cells.push_back(text::Trim({begin, at_}));
      }
      if (at_ == end_ || *at_ != separator_) break;
    }
    if (at_ != end_ && *at_ == '\r') ++at_;
    if (at_ != end_ && *at_ == '\n') ++at_;
    ++lines_;
    return true;
  }

 private:
  bool AtCellEnd() const { return at_ == end_ || *at_ == separator_ || IsLineEnd(*at_); }

  // Returns the end of the cell's text, or null.
  char* Unquote() {
    for (char* out = at_++; at_ != end_; *out++ = *at_++) {
      if (*at_ == '\n') ++lines_;
      if (*at_ != '"') continue;
      ++at_;
      if (at_ == end_ || *at_ != '"') return out;
    }
    return nullptr;
  }

  char* at_;
  char* end_;
  char separator_;
  int lines_ = 0;
};

std::string StandardColumnName(std::string_view written) {
  const size_t colon = written.find(':');
  const std::string_view head = text::Trim(written.substr(0, colon));
  std::string name = text::Lower(head);
  std::replace_if(
      name.begin(), name.end(), [](char c) { return c == ' ' || c == '-' || IsLineEnd(c); }, '_');
  if (colon == std::string_view::npos) return name;

  // Resource names and label keys are case-sensitive, unless the whole heading has evidently been recased.
  std::string key(text::Trim(written.substr(colon + 1)));
  if (name == "attribute") return name + ":" + key;  // these are in mixed case, as is productName
  const std::string lower = text::Lower(key);
  if (name != head || lower == kCpu || lower == kMemory || lower == kPods || lower == kEphemeralStorage) key = lower;
  if (name != "label" && lower.starts_with(kHugepagesPrefix) && lower.ends_with('i')) {
    key = lower;
    char& unit = key[key.size() - 2];
    if (unit >= 'a' && unit <= 'z') unit = static_cast<char>(unit - 'a' + 'A');
  }
  return name + ":" + key;
}

}  // namespace

absl::StatusOr<Table> Table::Parse(std::string path, std::string bytes, std::string_view key) {
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    return absl::InvalidArgumentError(path + ": this is a workbook or an archive; save it as CSV");
  }
  absl::StatusOr<std::string> text = text::Decode(path, std::move(bytes));
  if (!text.ok()) return text.status();
  Table table;
  table.path_ = std::move(path);
  table.text_ = std::make_unique<std::string>(*std::move(text));
  size_t offset = 0;
  if (absl::Status status = table.FindHeader(key, offset); !status.ok()) return status;
  if (absl::Status status = table.ReadRows(offset); !status.ok()) return status;
  return table;
}

absl::Status Table::FindHeader(std::string_view key, size_t& offset) {
  constexpr int kLastHeaderLine = 50;
  const std::string& text = *text_;
  for (; offset < text.size() && header_line_ <= kLastHeaderLine; ++header_line_) {
    const size_t end = std::min(text.find_first_of("\r\n", offset), text.size());
    for (const char candidate : {',', ';', '\t', '|'}) {
      std::string line = text.substr(offset, end - offset);
      std::vector<std::string_view> cells;
      Scanner(line, 0, candidate).Next(cells);
      separator_ = candidate;
      for (const std::string_view cell : cells) {
        if (StandardColumnName(cell) == key) return absl::OkStatus();
      }
    }
    offset = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  if (text.empty()) return absl::InvalidArgumentError(path_ + ": the file is empty");
  return absl::InvalidArgumentError(
      fmt::format("{}: no header: none of the first {} lines has a column named {} between commas, semicolons or tabs",
                  path_, kLastHeaderLine, key));
}

absl::Status Table::ReadRows(size_t offset) {
  constexpr char kBadQuote[] = "a quotation mark is not closed, or text follows it";
  Scanner scanner(*text_, offset, separator_);
  std::vector<std::string_view> header;
  if (!scanner.Next(header)) return HeaderError(kBadQuote);
  std::set<std::string> seen;
  for (const std::string_view cell : header) {
    columns_.push_back(StandardColumnName(cell));
    if (!cell.empty() && !seen.insert(columns_.back()).second) {
      return HeaderError("two columns are named " + text::Quoted(columns_.back()));
    }
  }
  size_t named = header.size();
  while (named > 0 && header[named - 1].empty()) --named;

  cells_.reserve(text_->size() / 8);
  while (!scanner.done()) {
    const size_t begin = cells_.size();
    const int line = header_line_ + scanner.lines();
    if (!scanner.Next(cells_)) return absl::InvalidArgumentError(fmt::format("{}:{}: {}", path_, line, kBadQuote));
    const size_t written = cells_.size() - begin;
    while (cells_.size() > begin && cells_.back().empty()) cells_.pop_back();
    const size_t filled = cells_.size() - begin;
    // Blank rows, comments, and the header again where two files were joined.
    if (filled == 0 || cells_[begin].starts_with('#') ||
        (filled == named && std::equal(cells_.begin() + begin, cells_.end(), header.begin()))) {
      cells_.resize(begin);
    } else if (filled > named) {
      return absl::InvalidArgumentError(
          fmt::format("{}:{}: {} cells under {} headings; a cell that holds the separator, such as a number with a "
                      "decimal comma, needs quotation marks",
                      path_, line, filled, named));
    } else {
      rows_.push_back({.end = cells_.size(), .line = line, .overlong = written > header.size()});
    }
  }
  return absl::OkStatus();
}

absl::Status Table::HeaderError(std::string_view message) const {
  return absl::InvalidArgumentError(fmt::format("{}:{}: {}", path_, header_line_, message));
}

absl::Status Table::Error(size_t row, int column, std::string_view message) const {
  return absl::InvalidArgumentError(
      fmt::format("{}:{}: column {} {}: {}", path_, line(row), column + 1, text::Quoted(columns_[column]), message));
}

}  // namespace stowage::catalog
