#include "providers/catalog/cells.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "support/text/escape.h"
#include "support/text/strings.h"

namespace stowage::catalog {
namespace {

bool MeansNoValue(std::string_view text) {
  if (text.empty()) return true;
  if (text.size() > 4 || absl::ascii_isdigit(text.front())) return false;
  const std::string lower = text::Lower(text);
  return lower == "-" || lower == "n/a" || lower == "#n/a" || lower == "na" || lower == "null" || lower == "nan" ||
         lower == "none" || lower == "\\n";
}

bool IsLabelText(std::string_view text, bool is_key) {
  return !text.empty() && absl::ascii_isalnum(text.front()) && absl::ascii_isalnum(text.back()) &&
         text::MadeOf(text, is_key ? "-._/" : "-._");
}

// "1,024" might be a thousand and more; "0,024" and "1,02" cannot.
bool MightGroupThousands(std::string_view text, char mark) {
  const size_t at = text.find(mark);
  if (at == std::string_view::npos) return false;
  const size_t first = text.find_first_of("0123456789");
  const size_t end = std::min(text.find_first_not_of("0123456789", at + 1), text.size());
  return first < at && text[first] != '0' && at - first <= 3 && end - at == 4;
}

bool MarksDecimals(std::string_view text, char mark) {
  return std::count(text.begin(), text.end(), mark) == 1 && !MightGroupThousands(text, mark);
}

bool IsDigits(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), absl::ascii_isdigit);
}

// A whole number without what a spreadsheet adds: "4.096", "4 096" and "4096.00" are all "4096". Other text is kept.
std::string PlainInteger(std::string_view text) {
  const std::string marked = absl::StrReplaceAll(
      {text.data(), text.size()}, {{",", "."}, {" ", "."}, {"'", "."}, {"\xC2\xA0", "."}, {"\xE2\x80\xAF", "."}});
  std::vector<std::string_view> groups = text::Split(marked, '.');
  if (groups.size() > 1 && (groups.back() == "0" || groups.back() == "00")) groups.pop_back();
  std::string digits;
  for (const std::string_view group : groups) {
    if (!internal::ParseInteger(group) || (!digits.empty() && group.size() != 3)) return std::string(text);
    digits += group;
  }
  return digits;
}

// What the text was if a spreadsheet or a data frame has changed it: true for TRUE, 12 for 12.0, 1200 for 1.200.
std::string BeforeReformatting(std::string_view text) {
  if (text == "TRUE" || text == "FALSE") return text::Lower(text);
  return text.ends_with(".0") || MightGroupThousands(text, '.') ? PlainInteger(text) : std::string(text);
}

// Undoes what spreadsheets do to values. Only for well-known labels: for the user's own, "TRUE" and "1.0" may be meant.
std::string StandardLabelValue(std::string_view key, std::string_view value) {
  if (key == kArchLabel || key == kOsLabel) return text::Lower(value);
  if (!key.starts_with("karpenter.")) return std::string(value);
  if (std::string lower = text::Lower(value); lower == "true" || lower == "false") return lower;
  return text::MadeOf(value, "") ? std::string(value) : PlainInteger(value);
}

constexpr char kNotALabel[] = " cannot be a label's value: use letters and digits, with - _ or . between them";

}  // namespace

int Cells::Optional(std::string_view name) {
  const auto found = std::find(table_.columns().begin(), table_.columns().end(), name);
  if (found == table_.columns().end()) return -1;
  const int column = static_cast<int>(found - table_.columns().begin());
  used_[column] = true;
  return column;
}

int Cells::Required(std::string_view name) {
  const int column = Optional(name);
  if (column < 0) status_.Update(table_.HeaderError("there is no column named " + std::string(name)));
  return column;
}

std::vector<Cells::Keyed> Cells::Prefixed(std::string_view prefix) {
  std::vector<Keyed> found;
  for (size_t column = 0; column < used_.size(); ++column) {
    const std::string& name = table_.columns()[column];
    if (!name.starts_with(prefix)) continue;
    used_[column] = true;
    found.push_back({static_cast<int>(column), name.substr(prefix.size())});
    if (!IsLabelText(found.back().key, true)) {
      status_.Update(table_.HeaderError("column " + text::Quoted(name) + " does not name a resource or a label"));
    }
  }
  return found;
}

void Cells::ReportUnknownColumns(std::vector<std::string>& notes, std::string_view prefixes) {
  for (size_t column = 0; column < used_.size(); ++column) {
    const std::string& name = table_.columns()[column];
    if (used_[column] || name.empty() || name.starts_with("unnamed:")) continue;
    if (name.find_first_of(":/") != std::string::npos) {
      status_.Update(table_.HeaderError("column " + text::Quoted(name) + " should begin " + std::string(prefixes)));
    }
    notes.push_back(table_.path() + ": the column " + text::Quoted(name) + " is not known, and was ignored");
  }
}

void Cells::ReportReformattedLabels(const std::vector<Keyed>& columns, std::vector<std::string>& notes) const {
  for (const auto& [column, key] : columns) {
    std::string_view example;
    size_t row = 0;
    for (; row < table_.rows(); ++row) {
      const std::string_view text = table_.At(row, column);
      if (text.empty() || IsDigits(text)) continue;
      if (BeforeReformatting(text) == text) break;
      if (example.empty()) example = text;
    }
    if (row < table_.rows() || example.empty() || StandardLabelValue(key, example) != example) continue;
    notes.push_back(table_.path() + ": the label " + text::Quoted(key) + " is kept as written, so " +
                    text::Quoted(example) + " does not match " + text::Quoted(BeforeReformatting(example)) +
                    "; a spreadsheet may have changed it");
  }
}

std::string_view Cells::Name(int column, bool required) {
  const std::string_view text = Text(column);
  if (text.empty() && required) Fail(column, "the cell is empty");
  if (!text.empty() && !IsLabelText(text, false)) Fail(column, text::Quoted(text) + kNotALabel);
  return text;
}

bool Cells::HasNoValue(int column) const { return MeansNoValue(Text(column)); }

bool Cells::HasDecimalCommas(int column) {
  std::optional<bool>& known = decimal_commas_[column];
  if (known) return *known;
  bool comma = false;
  for (size_t row = 0; row < table_.rows(); ++row) {
    const std::string_view text = table_.At(row, column);
    if (text.find('.') != std::string_view::npos) return known.emplace(false);
    comma = comma || MarksDecimals(text, ',');
  }
  return known.emplace(comma);
}

bool Cells::PointsMayGroupThousands() {
  if (points_may_group_) return *points_may_group_;
  bool comma = false;
  bool point = false;
  for (int column = 0; column < std::ssize(used_); ++column) {
    if (!used_[column] || table_.columns()[column].starts_with("label:")) continue;
    for (size_t row = 0; row < table_.rows(); ++row) {
      const std::string_view text = table_.At(row, column);
      if (text.empty() || !(text.front() == '$' || absl::ascii_isdigit(text.front()))) continue;
      comma = comma || MarksDecimals(text, ',');
      point = point || MarksDecimals(text, '.');
    }
  }
  // Where commas mark decimals, spreadsheets put something else between cells.
  return points_may_group_.emplace(comma || (!point && table_.separator() != ','));
}

bool Cells::HasPlainIntegers(int column) {
  for (size_t row = 0; row < table_.rows() && !plain_integers_[column]; ++row) {
    plain_integers_[column] = IsDigits(table_.At(row, column));
  }
  return plain_integers_[column];
}

std::optional<std::string> Cells::Number(int column) {
  const std::string_view text = Text(column);
  if (MeansNoValue(text)) return std::nullopt;
  if (std::all_of(text.begin(), text.end(), [](char c) { return c == '.' || absl::ascii_isdigit(c); })) {
    return std::string(text);
  }
  if (text.find(',') != std::string_view::npos && !HasDecimalCommas(column)) {
    Fail(column, text::Quoted(text) +
                     " has a comma that may mark decimals or thousands; write the whole column with "
                     "decimal points and no thousands separators");
  }
  return absl::StrReplaceAll({text.data(), text.size()},
                             {{",", "."}, {" ", ""}, {"\xC2\xA0", ""}, {"\xE2\x80\xAF", ""}, {"$", ""}, {"USD", ""}});
}

std::optional<Money> Cells::SignedPrice(int column) {
  const std::optional<std::string> number = Number(column);
  if (!number) return std::nullopt;
  const std::optional<Money> price = Money::Parse(*number);
  if (!price) Fail(column, text::Quoted(Text(column)) + " is not a price in US dollars, such as 0.096");
  return price;
}

std::optional<Money> Cells::Price(int column) {
  const std::optional<Money> price = SignedPrice(column);
  if (!price) return price;
  const std::string_view text = Text(column);
  if (*price < Money()) Fail(column, "the price is negative");
  if (*price == Money() && text.find('$') != std::string_view::npos) {
    Fail(column, text::Quoted(text) + " may be a price rounded to nothing by a currency format; write 0 if it is free");
  }
  if (table_.overlong(row_) && text.find_first_of(".,") == std::string_view::npos) {
    Fail(column, "the row has more cells than the header, so a decimal comma may have split this price");
  }
  return price;
}

std::optional<Quantity> Cells::Amount(int column) {
  const std::optional<std::string> number = Number(column);
  if (!number) return std::nullopt;
  if (MightGroupThousands(Text(column), '.') && PointsMayGroupThousands()) {
    Fail(column, text::Quoted(Text(column)) +
                     " has a point that may mark decimals or thousands; write it with no thousands separator, or "
                     "with m for thousandths");
  }
  const std::optional<Quantity> amount = Quantity::Parse(*number);
  if (!amount) Fail(column, text::Quoted(Text(column)) + " is not a Kubernetes quantity, such as 2, 500m or 4Gi");
  if (amount && *amount < Quantity()) Fail(column, "the amount is negative");
  return amount;
}

std::optional<int64_t> Cells::Count(int column) {
  // A count has no fraction, so "2.500" is grouped. So is "1.000", unless the whole column may show three decimals.
  if (const std::string_view text = Text(column); MightGroupThousands(text, ',') || MightGroupThousands(text, '.')) {
    const std::optional<int64_t> grouped = internal::ParseInteger(PlainInteger(text));
    if (grouped && *grouped > 0 && (*grouped % 1000 != 0 || HasPlainIntegers(column))) return grouped;
    if (grouped) Fail(column, text::Quoted(text) + " may have decimals or thousands; write it with digits alone");
  }
  const std::optional<Quantity> amount = Amount(column);
  if (!amount) return std::nullopt;
  if (amount->millis() % 1000 != 0) Fail(column, text::Quoted(Text(column)) + " is not a whole number");
  return amount->units();
}

absl::Duration Cells::Duration(int column) {
  absl::Duration duration;
  const std::string_view text = Text(column);
  if (!text.empty() && (!absl::ParseDuration(std::string(text), &duration) || duration < absl::ZeroDuration() ||
                        duration == absl::InfiniteDuration())) {
    Fail(column, text::Quoted(text) + " is not a duration, such as 60s or 1h");
  }
  return duration;
}

bool Cells::Flag(int column) {
  const std::string text = text::Lower(Text(column));
  if (text == "true" || text == "yes" || text == "1") return true;
  if (!text.empty() && text != "false" && text != "no" && text != "0") {
    Fail(column, text::Quoted(Text(column)) + " is neither true nor false");
  }
  return false;
}

Resources Cells::ReadResources(const std::vector<Keyed>& columns) {
  Resources resources;
  for (const auto& [column, name] : columns) {
    if (name == kPods) {
      if (const std::optional<int64_t> count = Count(column)) resources[name] = Quantity::Units(*count);
      continue;
    }
    const std::optional<Quantity> amount = Amount(column);
    if (!amount) continue;
    if ((name == kMemory || name == kEphemeralStorage) && *amount > Quantity() && *amount < Quantity::Mebibytes(1)) {
      Fail(column, text::Quoted(Text(column)) + " is less than a mebibyte; it needs a unit such as Mi or Gi");
    }
    resources[name] = *amount;
  }
  return resources;
}

Labels Cells::ReadLabels(const std::vector<Keyed>& columns) {
  Labels labels;
  for (const auto& [column, key] : columns) {
    const std::string_view text = Text(column);
    if (text == kEmptyString) {
      labels.emplace(key, "");
    } else if (!MeansNoValue(text) || (IsLabelText(text, false) && !key.starts_with("karpenter."))) {
      const std::string& value = labels.emplace(key, StandardLabelValue(key, text)).first->second;
      if (!IsLabelText(value, false)) Fail(column, text::Quoted(text) + kNotALabel);
    }
  }
  return labels;
}

}  // namespace stowage::catalog
