// From a file's bytes to the right parser.
#include <fstream>

#include "support/document/builder.h"
#include "support/text/encoding.h"
#include "support/text/escape.h"
#include "support/text/file.h"

namespace stowage::document {
namespace {

absl::Status ParseSource(std::string_view name, Source& source, const std::function<void(Value)>& read,
                         const ParseOptions& options) {
  Tree tree{.name = text::Excerpt(name), .options = &options};
  Builder builder(tree, read, source);
  if (const std::optional<YamlStart> rest = ParseJson(source, builder)) ParseYaml(source, *rest, builder);
  // Bytes that are not text outrank any other fault, so that the error does not depend on where pieces end.
  source.SkipToEnd();
  return source.status().ok() ? tree.status : source.status();
}

}  // namespace

absl::Status Parse(std::string_view name, std::string bytes, const std::function<void(Value)>& read,
                   const ParseOptions& options) try {
  if (bytes.size() > text::kMaxTextSize) return text::Refuse(name, text::kTooLarge);
  absl::StatusOr<std::string> decoded = text::Decode(name, std::move(bytes));
  if (!decoded.ok()) return decoded.status();
  Source source(*std::move(decoded));
  return ParseSource(name, source, read, options);
} catch (const std::bad_alloc&) {
  return text::Refuse(name, text::kNoMemory);
}

absl::Status ParseStream(std::string_view name, std::istream& bytes, size_t expected_size,
                         const std::function<void(Value)>& read, const ParseOptions& options) try {
  Source source(name, bytes, expected_size, options.piece_size);
  return ParseSource(name, source, read, options);
} catch (const std::bad_alloc&) {
  return text::Refuse(name, text::kNoMemory);
}

absl::Status ParseFile(const std::string& path, const std::function<void(Value)>& read, const ParseOptions& options) {
  const size_t size = text::SizeOfFile(path);
  std::ifstream file(path, std::ios::binary);
  return ParseStream(path, file, size, read, options);
}

}  // namespace stowage::document
