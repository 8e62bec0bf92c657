// The files of a catalog folder, in memory.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "stowage/offering.h"

namespace stowage::catalog {

inline constexpr char kTypesFile[] = "instance_types.csv";
inline constexpr char kOfferingsFile[] = "offerings.csv";
inline constexpr char kQuotasFile[] = "quotas.csv";
inline constexpr char kDevicesFile[] = "devices.csv";
inline constexpr char kNotesFile[] = "notes.csv";
inline constexpr std::array<std::string_view, 5> kFileNames = {kTypesFile, kOfferingsFile, kQuotasFile, kNotesFile,
                                                               kDevicesFile};

// In the order of Operator.
inline constexpr std::array<std::string_view, 8> kOperatorNames = {"In", "NotIn", "Exists", "DoesNotExist",
                                                                   "Gt", "Lt",    "Gte",    "Lte"};

// Contents by file name.
using Files = std::map<std::string, std::string>;

// `folder` is for messages.
absl::StatusOr<Inventory> ParseFiles(Files files, const std::string& folder);
Files FormatFiles(const Inventory& inventory);

}  // namespace stowage::catalog
