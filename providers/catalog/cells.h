// Reads typed values from a table's cells, keeping the first error.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "providers/catalog/table.h"
#include "stowage/money.h"
#include "stowage/requirements.h"
#include "stowage/resources.h"

namespace stowage::catalog {

// Stands for an empty string where an empty cell would mean none, or the default. No label can have this value.
inline constexpr std::string_view kEmptyString = "(empty)";

class Cells {
 public:
  // Of the columns "PREFIX:KEY".
  struct Keyed {
    int column;
    std::string key;
  };

  explicit Cells(const Table& table)
      : table_(table),
        used_(table.columns().size()),
        decimal_commas_(table.columns().size()),
        plain_integers_(table.columns().size()) {}

  // -1 if there is no such column, which is an error for Required.
  int Optional(std::string_view name);
  int Required(std::string_view name);
  std::vector<Keyed> Prefixed(std::string_view prefix);
  // Call once all columns have been asked for. `prefixes` are the file's, for a message.
  void ReportUnknownColumns(std::vector<std::string>& notes,
                            std::string_view prefixes = "capacity:, allocatable: or label:");
  // Of columns with values such as TRUE or 12.0, which may or may not be meant, and no other text.
  void ReportReformattedLabels(const std::vector<Keyed>& columns, std::vector<std::string>& notes) const;

  // Moves to the first row, then the next. False at the end, or after an error.
  bool NextRow() { return ++row_ < table_.rows() && status_.ok(); }
  int line() const { return table_.line(row_); }

  std::string_view Text(int column) const { return table_.At(row_, column); }
  // Text that will be a label's value.
  std::string_view Name(int column, bool required);
  // Whether the cell is empty, "N/A" or the like.
  bool HasNoValue(int column) const;
  // These are missing for such a cell.
  std::optional<Money> Price(int column);
  std::optional<Money> SignedPrice(int column);
  std::optional<Quantity> Amount(int column);
  std::optional<int64_t> Count(int column);
  bool Flag(int column);
  // Zero for an empty cell.
  absl::Duration Duration(int column);
  Resources ReadResources(const std::vector<Keyed>& columns);
  Labels ReadLabels(const std::vector<Keyed>& columns);

  void Fail(int column, std::string_view message) { status_.Update(table_.Error(row_, column, message)); }
  const absl::Status& status() const { return status_; }

 private:
  // The cell with a decimal point and no spaces or dollar sign; missing if it says that there is no value.
  std::optional<std::string> Number(int column);
  // Judged by all the column's cells.
  bool HasDecimalCommas(int column);
  bool HasPlainIntegers(int column);
  // Whether "1.024" could be over a thousand, judged by all the table's numbers.
  bool PointsMayGroupThousands();

  const Table& table_;
  std::vector<bool> used_;
  std::vector<std::optional<bool>> decimal_commas_;
  std::vector<bool> plain_integers_;
  std::optional<bool> points_may_group_;
  size_t row_ = static_cast<size_t>(-1);
  absl::Status status_;
};

}  // namespace stowage::catalog
