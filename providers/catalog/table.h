// A CSV file as a spreadsheet may have saved it: any common separator, a title above the header, blank rows.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace stowage::catalog {

class Table {
 public:
  // The header is the first row that has the column `key`. `path` is for messages.
  static absl::StatusOr<Table> Parse(std::string path, std::string bytes, std::string_view key);

  const std::string& path() const { return path_; }
  // Spelt the standard way: "Price Per Hour" is "price_per_hour". Empty for a column with no name.
  const std::vector<std::string>& columns() const { return columns_; }
  char separator() const { return separator_; }
  size_t rows() const { return rows_.size(); }
  int line(size_t row) const { return rows_[row].line; }
  // Whether the row has blank cells beyond the header's, as an unquoted decimal comma would cause.
  bool overlong(size_t row) const { return rows_[row].overlong; }
  // Trimmed. Empty for column -1, which stands for one that the file does not have.
  std::string_view At(size_t row, int column) const {
    const size_t begin = row == 0 ? 0 : rows_[row - 1].end;
    return column < 0 || begin + column >= rows_[row].end ? std::string_view() : cells_[begin + column];
  }

  absl::Status HeaderError(std::string_view message) const;
  absl::Status Error(size_t row, int column, std::string_view message) const;

 private:
  struct Row {
    size_t end = 0;  // in cells_
    int line = 0;
    bool overlong = false;
  };

  absl::Status FindHeader(std::string_view key, size_t& offset);
  absl::Status ReadRows(size_t offset);

  std::string path_;
  std::unique_ptr<std::string> text_;  // cells_ point into it
  int header_line_ = 1;
  char separator_ = ',';
  std::vector<std::string> columns_;
  std::vector<std::string_view> cells_;
  std::vector<Row> rows_;
};

}  // namespace stowage::catalog
