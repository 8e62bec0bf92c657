// From an Inventory to a catalog's files.
#include <algorithm>
#include <functional>
#include <set>

#include "providers/catalog/cells.h"
#include "providers/catalog/devices.h"
#include "providers/catalog/files.h"
#include "providers/catalog/specialty.h"

namespace stowage::catalog {
namespace {

std::string CsvCell(const std::string& text) {
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string Spelt(const std::string& value) { return value.empty() ? std::string(kEmptyString) : value; }
std::string Spelt(Quantity amount) { return amount.ToString(); }
std::string Spelt(absl::Duration time) { return time == absl::ZeroDuration() ? "" : absl::FormatDuration(time); }

template <typename Row>
class Sheet {
 public:
  using Cell = std::function<std::string(const Row&)>;

  explicit Sheet(const std::vector<Row>& rows) : rows_(rows) {}

  void Add(std::string heading, Cell cell) { columns_.emplace_back(std::move(heading), std::move(cell)); }
  void AddIfUsed(std::string heading, Cell cell) {
    if (std::any_of(rows_.begin(), rows_.end(), [&](const Row& row) { return !cell(row).empty(); })) {
      Add(std::move(heading), std::move(cell));
    }
  }
  void AddShape() {
    AddKeyed("capacity:", &Row::capacity);
    AddKeyed("allocatable:", &Row::allocatable);
    AddKeyed("label:", &Row::labels);
  }

  std::string Format() const {
    std::string text;
    for (const auto& [heading, cell] : columns_) text.append(CsvCell(heading)).push_back(',');
    text.back() = '\n';
    for (const Row& row : rows_) {
      for (const auto& [heading, cell] : columns_) text.append(CsvCell(cell(row))).push_back(',');
      text.back() = '\n';
    }
    return text;
  }

 private:
  template <typename Member>
  void AddKeyed(const std::string& prefix, Member member) {
    std::set<std::string> keys;
    for (const Row& row : rows_) {
      for (const auto& entry : row.*member) keys.insert(entry.first);
    }
    for (const std::string& key : keys) {
      Add(prefix + key, [key, member](const Row& row) {
        for (const auto& entry : row.*member) {
          if (entry.first == key) return Spelt(entry.second);
        }
        return std::string();
      });
    }
  }

  const std::vector<Row>& rows_;
  std::vector<std::pair<std::string, Cell>> columns_;
};

std::string FormatTypes(const std::vector<InstanceType>& types) {
  Sheet sheet(types);
  sheet.Add("name", &InstanceType::name);
  sheet.Add("provider", &InstanceType::provider);
  sheet.AddShape();
  // An empty column keeps the reader from deriving labels that these types do not have.
  const auto labelled = [](const InstanceType& type) { return type.labels.contains(kSpecialtyLabel); };
  const auto special = [](const InstanceType& type) { return !DerivedSpecialty(type).empty(); };
  if (std::ranges::none_of(types, labelled) && std::ranges::any_of(types, special))
    sheet.Add(std::string("label:") + kSpecialtyLabel, [](const InstanceType& /*type*/) { return std::string(); });
  return sheet.Format();
}

std::string FormatOfferings(const std::vector<Offering>& offerings) {
  Sheet sheet(offerings);
  sheet.Add("instance_type", &Offering::instance_type);
  sheet.Add("region", &Offering::region);
  sheet.Add("zone", &Offering::zone);
  sheet.Add("capacity_type", &Offering::capacity_type);
  sheet.Add("price_per_hour", [](const Offering& each) { return each.price_per_hour.ToString(); });
  sheet.AddIfUsed("available",
                  [](const Offering& each) { return each.available ? std::to_string(*each.available) : ""; });
  sheet.AddIfUsed("id", &Offering::id);
  sheet.AddIfUsed("node_class", &Offering::node_class);
  sheet.AddIfUsed("billing_minimum", [](const Offering& each) { return Spelt(each.billing_minimum); });
  sheet.AddIfUsed("billing_increment", [](const Offering& each) { return Spelt(each.billing_increment); });
  sheet.AddIfUsed("on_request", [](const Offering& each) {
    std::string keys;
    for (const std::string& key : each.on_request) keys.append(keys.empty() ? "" : " ").append(key);
    return keys;
  });
  sheet.AddShape();
  return sheet.Format();
}

std::string FormatRequirements(const Quota& quota) {
  std::string text;
  for (const Requirement& each : quota.requirements) {
    text.append(text.empty() ? "" : "; ").append(each.key + " ").append(kOperatorNames[static_cast<size_t>(each.op)]);
    for (const std::string& value : each.values) text.append(" " + Spelt(value));
  }
  return text;
}

std::string FormatQuotas(const std::vector<Quota>& quotas) {
  const auto unless_zero = [](Quantity Quota::*member) {
    return [member](const Quota& each) { return each.*member == Quantity() ? "" : Spelt(each.*member); };
  };
  Sheet sheet(quotas);
  sheet.Add("name", &Quota::name);
  sheet.Add("amount", [](const Quota& each) { return Spelt(each.amount); });
  sheet.Add("resource", [](const Quota& each) { return Spelt(each.resource); });
  sheet.Add("requirements", FormatRequirements);
  sheet.AddIfUsed("per_node", unless_zero(&Quota::per_node));
  sheet.AddIfUsed("per_pod", unless_zero(&Quota::per_pod));
  sheet.AddIfUsed("counts_running", [](const Quota& each) { return each.counts_running ? "true" : ""; });
  sheet.AddIfUsed("price_factor", [](const Quota& each) {
    return each.discount ? (Money::Nanos(1000) * each.discount->scale).ToString() : "";
  });
  sheet.AddIfUsed("price_offset",
                  [](const Quota& each) { return each.discount ? each.discount->offset.ToString() : ""; });
  return sheet.Format();
}

struct DeviceRow {
  const InstanceType* type;
  std::string driver;
  std::string counted_as;
  Device device;  // with no name in a row that takes a driver's implied devices away
};

// One for each device that a reader would not work out.
std::vector<DeviceRow> DeviceRowsOf(const std::vector<InstanceType>& types) {
  std::vector<DeviceRow> rows;
  for (const InstanceType& type : types) {
    const std::vector<DeviceSlice> implied = providers::NvidiaDevicesOf(type);
    for (const DeviceSlice& slice : implied) {
      if (std::ranges::count(type.devices, slice.driver, &DeviceSlice::driver) == 0)
        rows.push_back({&type, slice.driver});
    }
    for (const DeviceSlice& slice : type.devices) {
      // A reader puts the implied slice first.
      if (&slice == &type.devices.front() && std::ranges::count(implied, slice) > 0) continue;
      const bool unstated = slice.counted_as.empty() && UsualCountedAs(type, slice.driver).empty();
      for (const Device& device : slice.devices)
        rows.push_back({&type, slice.driver, unstated ? "" : Spelt(slice.counted_as), device});
    }
  }
  return rows;
}

std::string FormatDevices(const std::vector<DeviceRow>& rows) {
  Sheet sheet(rows);
  sheet.Add("instance_type", [](const DeviceRow& row) { return row.type->name; });
  sheet.Add("driver", &DeviceRow::driver);
  sheet.Add("count", [](const DeviceRow& row) { return row.device.name.empty() ? "0" : ""; });
  sheet.AddIfUsed("name", [](const DeviceRow& row) { return row.device.name; });
  sheet.AddIfUsed("counted_as", &DeviceRow::counted_as);
  sheet.AddIfUsed("allow_multiple_allocations",
                  [](const DeviceRow& row) { return row.device.allow_multiple_allocations ? "true" : ""; });
  std::set<std::pair<std::string, DeviceAttribute::Kind>> attributes;
  std::set<std::string> capacities;
  for (const DeviceRow& row : rows) {
    for (const auto& [name, attribute] : row.device.attributes) attributes.emplace(name, attribute.kind);
    for (const auto& entry : row.device.capacity) capacities.insert(entry.first);
  }
  for (const auto& key : attributes) {
    const std::string_view start = kAttributeHeadings[static_cast<size_t>(key.second)];
    sheet.Add(std::string(start) + key.first, [&key](const DeviceRow& row) {
      const auto found = row.device.attributes.find(key.first);
      return found != row.device.attributes.end() && found->second.kind == key.second ? Spelt(found->second.value) : "";
    });
  }
  for (const std::string& name : capacities) {
    sheet.Add("capacity:" + name, [&name](const DeviceRow& row) {
      const auto found = row.device.capacity.find(name);
      return found != row.device.capacity.end() ? Spelt(found->second.value) : "";
    });
  }
  return sheet.Format();
}

}  // namespace

Files FormatFiles(const Inventory& inventory) {
  Files files = {{kTypesFile, FormatTypes(inventory.instance_types)},
                 {kOfferingsFile, FormatOfferings(inventory.offerings)}};
  if (!inventory.quotas.empty()) files[kQuotasFile] = FormatQuotas(inventory.quotas);
  if (const std::vector<DeviceRow> rows = DeviceRowsOf(inventory.instance_types); !rows.empty())
    files[kDevicesFile] = FormatDevices(rows);
  if (!inventory.notes.empty()) {
    Sheet sheet(inventory.notes);
    sheet.Add("note", [](const std::string& note) { return note; });
    files[kNotesFile] = sheet.Format();
  }
  return files;
}

}  // namespace stowage::catalog
