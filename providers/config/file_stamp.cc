#include "providers/config/file_stamp.h"

#include <filesystem>
#include <set>

#include "support/document/document.h"
#include "support/text/file.h"
#include "support/text/fingerprint.h"

namespace stowage::config {
namespace {

namespace fs = std::filesystem;

// To read a pipe would empty it, or hang.
std::string BytesOfPlainFile(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error) ? text::ReadBytes(path.string()).value_or("") : "";
}

void AddNamedFiles(document::Value value, const fs::path& folder, std::set<fs::path>& files) {
  if (value.is_map() || value.is_list()) {
    for (const document::Value each : value.is_map() ? value.Fields() : value.Items())
      AddNamedFiles(each, folder, files);
  } else if (value.key() == "templateFile") {
    files.insert(folder / value.Text());
  } else if (value.key() == "catalog") {
    std::error_code error;
    for (fs::directory_iterator at(folder / value.Text(), error), end; !error && at != end; at.increment(error)) {
      if (at->path().extension() == ".csv") files.insert(at->path());
    }
  }
}

}  // namespace

std::string StampOfProvidersFile(const std::string& path) {
  std::string bytes = BytesOfPlainFile(path);
  std::string stamp = text::Fingerprint(bytes);
  std::set<fs::path> files;
  // Loading it will say what is wrong with it.
  document::Parse(path, std::move(bytes), [&](document::Value root) {
    AddNamedFiles(root, fs::path(path).parent_path(), files);
  }).IgnoreError();
  for (const fs::path& file : files) stamp.append(file.string()).append(text::Fingerprint(BytesOfPlainFile(file)));
  return stamp;
}

}  // namespace stowage::config
