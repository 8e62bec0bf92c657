// The text that a parser has yet to read: all of it, or as much of a stream as it has asked for.
#pragma once

#include <algorithm>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "support/text/encoding.h"

namespace stowage::document {

class Source {
 public:
  explicit Source(std::string text) : text_(std::move(text)), size_read_(text_.size()) {}
  // The name and the stream outlive this.
  Source(std::string_view name, std::istream& bytes, size_t expected_size, size_t piece_size);

  // The view lasts until Extend next adds a piece.
  std::string_view unread() const { return std::string_view(text_).substr(skipped_); }
  void Skip(size_t count) { skipped_ += count; }
  // Adds a piece, which may be empty, to what is unread. False at the end, or at a fault.
  bool Extend();
  void SkipToEnd();
  bool ended() const { return !stream_; }

  // In bytes, as far as it is known yet.
  size_t size() const { return std::max(expected_size_, size_read_); }
  // Why the text ends before the stream does.
  const absl::Status& status() const { return status_; }

 private:
  struct Stream {
    std::string_view name;
    std::istream* bytes;
    size_t piece_size;
    text::Decoder decoder;
  };

  absl::StatusOr<std::string> ReadPiece();

  std::optional<Stream> stream_;  // until it ends
  std::string text_;
  size_t skipped_ = 0;
  size_t expected_size_ = 0;
  size_t size_read_ = 0;
  absl::Status status_;
};

}  // namespace stowage::document
