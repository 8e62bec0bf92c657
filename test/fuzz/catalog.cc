// A catalog folder: its files, in the order of kFileNames, with a form feed between them.
#include "providers/catalog/files.h"
#include "test/fuzz/targets.h"

namespace stowage::fuzz::catalog {

int Run(std::string_view input) {
  using namespace stowage::catalog;
  Files files;
  for (const std::string_view name : kFileNames) {
    const size_t end = std::min(input.find('\f'), input.size());
    if (end > 0 || files.size() < 2) files.emplace(name, input.substr(0, end));
    input.remove_prefix(std::min(end + 1, input.size()));
  }
  const absl::StatusOr<Inventory> read = ParseFiles(files, "in");
  if (!Accepted(read.status())) return 0;
  // The user's own notes are data, which may have several lines.
  if (!files.contains(kNotesFile)) std::for_each(read->notes.begin(), read->notes.end(), ExpectPrintable);
  const absl::StatusOr<Inventory> again = ParseFiles(FormatFiles(*read), "again");
  Expect(again.ok(), "a catalog reads back", again.status().ToString());
  Expect(again->instance_types == read->instance_types && again->offerings == read->offerings &&
             again->quotas == read->quotas,
         "a catalog reads back unchanged");
  return 1;
}

}  // namespace stowage::fuzz::catalog
