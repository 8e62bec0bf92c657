#include "kube/manifests/folder.h"

#include <algorithm>
#include <filesystem>

#include "fmt/format.h"
#include "support/text/escape.h"
#include "support/text/strings.h"

namespace stowage::manifests {

// Hidden entries hold other tools' files (.git, .github), or second copies (a mounted ConfigMap's ..data).
absl::StatusOr<std::vector<std::string>> ManifestsUnder(const std::string& folder) {
  namespace fs = std::filesystem;
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    if (at->path().filename().string().starts_with('.')) {
      at.disable_recursion_pending();
      continue;
    }
    std::error_code unreadable;  // reading the file will say why
    if (text::IsOneOf(at->path().extension().string(), {".yaml", ".yml", ".json", ".YAML", ".YML", ".JSON"}) &&
        (at->is_regular_file(unreadable) || unreadable)) {
      files.push_back(at->path());
    }
  }
  if (error) return absl::InvalidArgumentError(fmt::format("{}: {}", text::Excerpt(folder), error.message()));
  if (files.empty()) {
    return absl::InvalidArgumentError(fmt::format("{}: holds no .yaml, .yml or .json file", text::Excerpt(folder)));
  }
  std::sort(files.begin(), files.end());
  return std::vector<std::string>(files.begin(), files.end());
}

}  // namespace stowage::manifests
