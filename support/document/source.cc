#include "support/document/source.h"

#include <istream>

#include "support/text/file.h"

namespace stowage::document {

Source::Source(std::string_view name, std::istream& bytes, size_t expected_size, size_t piece_size)
    : stream_(Stream{name, &bytes, piece_size, text::Decoder(name)}), expected_size_(expected_size) {}

bool Source::Extend() {
  if (!stream_) return false;
  const absl::StatusOr<std::string> piece = ReadPiece();
  status_ = piece.status();
  if (!piece.ok() || stream_->bytes->eof()) stream_.reset();
  if (piece.ok()) text_.erase(0, std::exchange(skipped_, 0)).append(*piece);
  return piece.ok();
}

void Source::SkipToEnd() {
  do {
    Skip(unread().size());
  } while (Extend());
}

absl::StatusOr<std::string> Source::ReadPiece() {
  std::istream& bytes = *stream_->bytes;
  std::string piece(stream_->piece_size, 0);
  piece.resize(bytes.read(piece.data(), std::ssize(piece)).gcount());
  size_read_ += piece.size();
  if (size() > text::kMaxTextSize) return text::Refuse(stream_->name, text::kTooLarge);
  if (!bytes.good() && !bytes.eof()) return text::RefuseUnreadable(stream_->name);
  return stream_->decoder.Next(std::move(piece), bytes.eof());
}

}  // namespace stowage::document
