#include "providers/catalog/devices.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "providers/catalog/cells.h"
#include "providers/catalog/files.h"
#include "providers/catalog/type_finder.h"
#include "support/text/escape.h"

namespace stowage::catalog {
namespace {

// Kubernetes' limits, in resource.k8s.io/v1.
constexpr size_t kLongestDeviceName = 63;  // of a driver and of a domain too
constexpr size_t kLongestIdentifier = 32;
constexpr size_t kLongestAttributeValue = 64;
constexpr size_t kMostFactsOfDevice = 32;
// Ours, as a few short rows could otherwise ask for any amount of memory.
constexpr int64_t kMostDeclaredDevices = 100'000;

bool IsDnsName(std::string_view name, std::string_view punctuation) {
  return !name.empty() && name.size() <= kLongestDeviceName && text::MadeOf(name, punctuation) &&
         name == text::Lower(name) && absl::ascii_isalnum(name.front()) && absl::ascii_isalnum(name.back());
}

// "numa" or "example.com/numa"
bool IsQualifiedName(std::string_view name) {
  if (const size_t slash = name.find('/'); slash != std::string_view::npos) {
    if (!IsDnsName(name.substr(0, slash), "-.")) return false;
    name.remove_prefix(slash + 1);
  }
  return !name.empty() && name.size() <= kLongestIdentifier && text::MadeOf(name, "_") &&
         !absl::ascii_isdigit(name.front());
}

bool IsExtendedResource(std::string_view name) {
  const size_t slash = name.find('/');
  return slash != std::string_view::npos && IsDnsName(name.substr(0, slash), "-.") &&
         text::MadeOf(name.substr(slash + 1), "-._") && absl::ascii_isalnum(name.back());
}

// "8.9.0" or "1.0.0-rc.1"
bool IsSemanticVersion(std::string_view version) {
  const std::string_view numbers = version.substr(0, version.find_first_of("-+"));
  const std::vector<std::string_view> parts = text::Split(numbers, '.');
  const auto is_number = [](std::string_view part) {
    return std::ranges::all_of(part, absl::ascii_isdigit) && (part == "0" || part.front() != '0');
  };
  return text::MadeOf(version, ".-+") && absl::ascii_isalnum(version.back()) && std::ranges::count(numbers, '.') == 2 &&
         parts.size() == 3 && std::ranges::all_of(parts, is_number);
}

class DeviceReader {
 public:
  DeviceReader(const Table& table, Inventory& inventory) : table_(table), inventory_(inventory), cells_(table) {}

  absl::Status Read() {
    if (absl::Status status = FindFactColumns(); !status.ok()) return status;
    cells_.ReportUnknownColumns(inventory_.notes, "attribute: or capacity:");
    const TypeFinder types(inventory_.instance_types);
    while (cells_.NextRow()) {
      if (InstanceType* type = types.Find(cells_.Text(type_name_))) {
        ReadRow(*type);
      } else {
        cells_.Fail(type_name_, fmt::format("{} is not in {}", text::Quoted(cells_.Text(type_name_)), kTypesFile));
      }
    }
    for (InstanceType& type : inventory_.instance_types)
      std::erase_if(type.devices, [](const DeviceSlice& slice) { return slice.devices.empty(); });
    return cells_.status();
  }

 private:
  using Kind = DeviceAttribute::Kind;
  struct AttributeColumn {
    int column;
    std::string name;
    Kind kind;
  };
  // What the rows of one type and driver have said so far.
  struct Declared {
    bool states_counted_as = false;
    std::set<std::string> names;
    std::map<std::string, int64_t> next_number;  // by the name's stem
  };

  absl::Status FindFactColumns() {
    for (const std::string& heading : table_.columns()) {
      std::string name;
      if (heading.starts_with("capacity:")) {
        name = heading.substr(heading.find(':') + 1);
        capacities_.push_back({cells_.Optional(heading), name});
      } else if (heading.starts_with(kAttributeHeadings.front())) {
        name = heading.substr(heading.rfind(':') + 1);
        const std::string start = text::Lower(heading.substr(0, heading.size() - name.size()));
        const auto* const kind = std::ranges::find(kAttributeHeadings, start);
        if (kind == kAttributeHeadings.end())
          return BadHeading(heading, "should be attribute:NAME for text, or have int:, bool: or version: before NAME");
        attributes_.push_back({cells_.Optional(heading), name, static_cast<Kind>(kind - kAttributeHeadings.begin())});
      } else {
        continue;
      }
      if (!IsQualifiedName(name))
        return BadHeading(heading, "needs a name of up to 32 letters, digits and _, which may follow DOMAIN/");
    }
    return absl::OkStatus();
  }

  absl::Status BadHeading(const std::string& heading, std::string_view fault) {
    return table_.HeaderError(
        fmt::format("column {} {} {}", cells_.Optional(heading) + 1, text::Quoted(heading), fault));
  }

  std::optional<std::string> AttributeValue(int column, Kind kind) {
    const std::string_view cell = cells_.Text(column);
    // "None" is a word that a text may be.
    const bool word = kind == Kind::kString && !cell.empty() && text::MadeOf(cell, "");
    if (!word && cells_.HasNoValue(column)) return std::nullopt;
    if (kind == Kind::kBool) return cells_.Flag(column) ? "true" : "false";
    if (kind == Kind::kInt) {
      // A data frame writes 3.0 in a column that has empty cells.
      const std::optional<int64_t> number =
          internal::ParseInteger(cell.ends_with(".0") ? cell.substr(0, cell.size() - 2) : cell);
      if (!number) cells_.Fail(column, text::Quoted(cell) + " is not a whole number; write it with digits alone");
      return std::to_string(number.value_or(0));
    }
    if (kind == Kind::kVersion && !IsSemanticVersion(cell))
      cells_.Fail(column, text::Quoted(cell) + " is not a version of three numbers, such as 8.9.0");
    if (cell.size() > kLongestAttributeValue) cells_.Fail(column, "an attribute holds at most 64 bytes");
    return std::string(cell == kEmptyString ? "" : cell);
  }

  Device UnnamedDevice() {
    Device device = {.allow_multiple_allocations = cells_.Flag(shared_)};
    for (const auto& [column, name, kind] : attributes_) {
      const std::optional<std::string> value = AttributeValue(column, kind);
      if (value && !device.attributes.try_emplace(name, DeviceAttribute{*value, kind}).second)
        cells_.Fail(column, "an earlier column gives the device this attribute too");
    }
    for (const auto& [name, amount] : cells_.ReadResources(capacities_)) device.capacity[name].value = amount;
    if (device.attributes.size() + device.capacity.size() > kMostFactsOfDevice)
      cells_.Fail(driver_, "a device has at most 32 attributes and capacities");
    return device;
  }

  void ReadCountedAs(Declared& declared, DeviceSlice& slice) {
    if (cells_.HasNoValue(counted_as_)) return;
    const std::string_view cell = cells_.Text(counted_as_);
    const std::string_view resource = cell == kEmptyString ? "" : cell;
    if (!resource.empty() && !IsExtendedResource(resource))
      cells_.Fail(counted_as_, text::Quoted(cell) + " is not an extended resource, such as example.com/gpu");
    if (std::exchange(declared.states_counted_as, true) && resource != slice.counted_as)
      cells_.Fail(counted_as_, "an earlier row of this type and driver says otherwise");
    slice.counted_as = resource;
  }

  void ReadRow(InstanceType& type) {
    const std::string driver(cells_.Text(driver_));
    if (!IsDnsName(driver, "-."))
      return cells_.Fail(driver_, text::Quoted(driver) + " is not a driver's name, such as gpu.example.com");
    const auto [entry, first_row] = declared_.try_emplace({type.name, driver});
    Declared& declared = entry->second;
    if (first_row) {
      std::erase_if(type.devices, [&](const DeviceSlice& implied) { return implied.driver == driver; });
      type.devices.push_back({.driver = driver, .counted_as = std::string(UsualCountedAs(type, driver))});
    }
    DeviceSlice& slice = *std::ranges::find(type.devices, driver, &DeviceSlice::driver);
    ReadCountedAs(declared, slice);

    const std::optional<int64_t> count = cells_.Count(count_);
    const std::string stem(cells_.Text(name_));
    if (!count && stem.empty()) return cells_.Fail(count_, "a row needs a count, or the name of its one device");
    Device device = UnnamedDevice();
    for (int64_t i = 0; i < count.value_or(1) && cells_.status().ok(); ++i) {
      device.name = count ? fmt::format("{}-{}", stem.empty() ? "device" : stem, declared.next_number[stem]++) : stem;
      const int blamed = stem.empty() ? count_ : name_;
      if (!IsDnsName(device.name, "-"))
        cells_.Fail(blamed, text::Quoted(device.name) + " cannot name a device: use up to 63 of a-z, 0-9 and -");
      if (!declared.names.insert(device.name).second)
        cells_.Fail(blamed, "an earlier row of this type and driver also has " + text::Quoted(device.name));
      if (++total_ > kMostDeclaredDevices) cells_.Fail(count_, "a catalog declares at most 100,000 devices");
      slice.devices.push_back(device);
    }
  }

  const Table& table_;
  Inventory& inventory_;
  Cells cells_;
  const int type_name_ = cells_.Required("instance_type");
  const int driver_ = cells_.Required("driver");
  const int count_ = cells_.Required("count");
  const int name_ = cells_.Optional("name");
  const int counted_as_ = cells_.Optional("counted_as");
  const int shared_ = cells_.Optional("allow_multiple_allocations");
  std::vector<AttributeColumn> attributes_;
  std::vector<Cells::Keyed> capacities_;
  std::map<std::pair<std::string, std::string>, Declared> declared_;
  int64_t total_ = 0;
};

}  // namespace

absl::Status ReadDevices(const Table& table, Inventory& inventory) { return DeviceReader(table, inventory).Read(); }

}  // namespace stowage::catalog
