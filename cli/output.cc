#include "cli/output.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "support/text/escape.h"
#include "support/text/strings.h"

namespace stowage::cli {
namespace {

// Whether every version of YAML reads it, without quotes, as this same string.
bool IsPlainYaml(std::string_view text) {
  if (text.empty() || !absl::ascii_isalpha(text.front()) || !text::MadeOf(text, "-./_")) {
    return false;
  }
  if (text.size() > 5) return true;
  constexpr std::string_view kKeywords[] = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
  return std::ranges::count(kKeywords, text::Lower(text)) == 0;
}

}  // namespace

void DocumentWriter::Begin(char opener, char closer) {
  StartValue();
  if (!yaml_) text_ += opener;
  levels_.push_back({opener, closer});
}

void DocumentWriter::End() {
  const Level level = levels_.back();
  levels_.pop_back();
  if (!yaml_) {
    if (!level.empty) text_.append(1, '\n').append(2 * levels_.size(), ' ');
    text_ += level.closer;
  } else if (level.empty) {
    if (!levels_.empty()) text_ += ' ';
    text_ += {level.opener, level.closer};
  }
  if (levels_.empty()) text_ += '\n';
  constexpr size_t kSpillAt = 1 << 16;
  if (spill_ == nullptr || text_.size() < kSpillAt) return;
  // One character stays, as an empty text means the start of the document.
  spill_->write(text_.data(), std::ssize(text_) - 1);
  text_.erase(0, text_.size() - 1);
}

DocumentWriter& DocumentWriter::Key(std::string_view key) {
  StartEntry();
  AppendString(key);
  text_ += yaml_ ? ":" : ": ";
  return *this;
}

void DocumentWriter::String(std::string_view value) {
  StartScalar();
  AppendString(value);
}

void DocumentWriter::Strings(const std::vector<std::string>& values) {
  BeginList();
  for (const std::string& value : values) String(value);
  End();
}

void DocumentWriter::StringMap(const Labels& values) {
  BeginObject();
  for (const auto& [key, value] : values) Key(key).String(value);
  End();
}

void DocumentWriter::Amounts(const Resources& amounts) {
  BeginObject();
  for (const auto& [name, amount] : amounts) Key(name).String(amount.ToString());
  End();
}

void DocumentWriter::Number(double value) {
  if (!std::isfinite(value)) return Null();
  std::string digits = fmt::format("{}", value);
  // YAML 1.1 takes "1e-07" for a string.
  const size_t exponent = digits.find('e');
  if (exponent != std::string::npos && digits.find('.') == std::string::npos) digits.insert(exponent, ".0");
  Literal(digits);
}

void DocumentWriter::Literal(std::string_view value) {
  StartScalar();
  text_ += value;
}

// Moves to where the next key or list item begins.
void DocumentWriter::StartEntry() {
  const bool first = std::exchange(levels_.back().empty, false);
  if (!yaml_) {
    text_.append(first ? "\n" : ",\n").append(2 * levels_.size(), ' ');
  } else if (first && levels_.size() > 1 && levels_[levels_.size() - 2].opener == '[') {
    text_ += ' ';  // shares the line of its parent's dash
  } else if (!text_.empty()) {
    text_.append(1, '\n').append(2 * (levels_.size() - 1), ' ');
  }
}

void DocumentWriter::StartValue() {
  if (levels_.empty() || levels_.back().opener != '[') return;
  StartEntry();
  if (yaml_) text_ += '-';
}

void DocumentWriter::StartScalar() {
  StartValue();
  if (yaml_) text_ += ' ';
}

void DocumentWriter::AppendString(std::string_view value) {
  if (yaml_ && IsPlainYaml(value)) {
    text_ += value;
  } else {
    text::AppendJsonString(value, text::Escapes::kUnprintable, text_);
  }
}

void PrintDocument(Format format, std::ostream& out, const std::function<void(DocumentWriter&)>& write_keys) {
  DocumentWriter writer(format, &out);
  writer.BeginObject();
  write_keys(writer);
  writer.End();
  out << writer.text();
}

}  // namespace stowage::cli
