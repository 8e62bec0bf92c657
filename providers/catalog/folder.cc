// Catalog folders on disk.
#include <algorithm>
#include <filesystem>
#include <fstream>

#include "providers/catalog/files.h"
#include "stowage/catalog_provider.h"
#include "support/text/file.h"
#include "support/text/strings.h"

namespace stowage {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<std::string> ReadWholeFile(const fs::path& path) {
  constexpr uintmax_t kLargest = uintmax_t{512} << 20;
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error) return absl::NotFoundError(path.string() + ": " + error.message());
  if (size > kLargest) return absl::InvalidArgumentError(path.string() + ": larger than the limit of 512 MiB");
  absl::StatusOr<std::string> bytes = text::ReadBytes(path.string());
  if (!bytes.ok()) return absl::PermissionDeniedError(bytes.status().message());
  return bytes;
}

// Through a temporary file, so that no reader sees half of it.
absl::Status ReplaceFile(const fs::path& path, const std::string& contents) {
  const fs::path temporary = path.string() + ".new";
  std::ofstream file(temporary, std::ios::binary);
  file << contents;
  file.close();
  std::error_code error;
  if (file) fs::rename(temporary, path, error);
  if (file && !error) return absl::OkStatus();
  fs::remove(temporary, error);
  return absl::PermissionDeniedError(path.string() + ": cannot be written");
}

}  // namespace

absl::StatusOr<Inventory> ReadCatalogFolder(const std::string& folder) {
  std::error_code error;
  if (fs::is_regular_file(folder, error)) {
    return absl::InvalidArgumentError(folder + ": this is a file; a catalog is the folder that holds " +
                                      catalog::kTypesFile + " and " + catalog::kOfferingsFile);
  }
  catalog::Files files;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = text::Lower(entry->path().filename().string());
    if (std::find(catalog::kFileNames.begin(), catalog::kFileNames.end(), name) == catalog::kFileNames.end()) continue;
    absl::StatusOr<std::string> bytes = ReadWholeFile(entry->path());
    if (!bytes.ok()) return bytes.status();
    if (!files.emplace(name, *std::move(bytes)).second) {
      return absl::InvalidArgumentError((fs::path(folder) / name).string() + ": there are two, in different case");
    }
  }
  if (error) return absl::NotFoundError(folder + ": " + error.message());
  return catalog::ParseFiles(std::move(files), folder);
}

absl::Status WriteCatalogFolder(const Inventory& inventory, const std::string& folder) {
  const catalog::Files files = catalog::FormatFiles(inventory);
  absl::StatusOr<Inventory> again = catalog::ParseFiles(files, folder);
  if (!again.ok()) {
    return absl::InvalidArgumentError("the catalog would not read back: " + std::string(again.status().message()));
  }
  for (size_t i = 0; i < std::min(again->instance_types.size(), inventory.instance_types.size()); ++i) {
    const InstanceType& type = inventory.instance_types[i];
    again->instance_types[i].image_defaults = type.image_defaults;  // these are worked out, not stored
    if (again->instance_types[i].devices != type.devices) {
      return absl::InvalidArgumentError(
          "the devices of " + type.name + " would read back changed; " + catalog::kDevicesFile +
          " holds one slice of each driver, with no pool, taints, counters or request policies");
    }
  }
  if (again->instance_types != inventory.instance_types || again->offerings != inventory.offerings ||
      again->quotas != inventory.quotas) {
    return absl::InvalidArgumentError(
        "the catalog would read back changed; check the spelling of its names and labels");
  }
  std::error_code error;
  fs::create_directories(folder, error);
  for (const std::string_view name : catalog::kFileNames) {
    if (error) break;
    const auto file = files.find(std::string(name));
    if (file == files.end()) {
      fs::remove(fs::path(folder) / name, error);
    } else if (absl::Status status = ReplaceFile(fs::path(folder) / name, file->second); !status.ok()) {
      return status;
    }
  }
  return error ? absl::PermissionDeniedError(folder + ": " + error.message()) : absl::OkStatus();
}

}  // namespace stowage
