// From a catalog's files to an Inventory.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "providers/built_in/providers.h"
#include "providers/catalog/cells.h"
#include "providers/catalog/devices.h"
#include "providers/catalog/files.h"
#include "providers/catalog/specialty.h"
#include "providers/catalog/type_finder.h"
#include "support/text/escape.h"
#include "support/text/strings.h"

namespace stowage::catalog {
namespace {

// The columns that types and offerings both have.
struct ShapeColumns {
  explicit ShapeColumns(Cells& cells)
      : capacity(cells.Prefixed("capacity:")),
        allocatable(cells.Prefixed("allocatable:")),
        labels(cells.Prefixed("label:")) {}

  template <typename TypeOrOffering>
  void Read(Cells& cells, TypeOrOffering& into) const {
    if (!capacity.empty()) into.capacity = cells.ReadResources(capacity);
    if (!allocatable.empty()) into.allocatable = cells.ReadResources(allocatable);
    if (!labels.empty()) into.labels = cells.ReadLabels(labels);
  }

  std::vector<Cells::Keyed> capacity;
  std::vector<Cells::Keyed> allocatable;
  std::vector<Cells::Keyed> labels;
};

std::vector<ImageDefaults> ImageDefaultsFor(const InstanceType& type) {
  for (const auto& [name, find] : providers::kEach<&providers::Descriptor::find_image_defaults>) {
    if (name == type.provider && find != nullptr) return find(type);
  }
  return {};
}

absl::Status ReadTypes(const Table& table, Inventory& inventory) {
  Cells cells(table);
  const int name = cells.Required("name");
  const int provider = cells.Optional("provider");
  const ShapeColumns shape(cells);
  cells.ReportUnknownColumns(inventory.notes);
  absl::flat_hash_map<std::string, int> lines;
  std::vector<int> incomplete;
  const bool states_specialty = std::ranges::count(shape.labels, std::string(kSpecialtyLabel), &Cells::Keyed::key) > 0;
  inventory.instance_types.reserve(table.rows());
  while (cells.NextRow()) {
    InstanceType& type = inventory.instance_types.emplace_back();
    type.name = cells.Name(name, true);
    type.provider = cells.Name(provider, false);
    if (std::string lower = text::Lower(type.provider); providers::IsBuiltIn(lower)) type.provider = std::move(lower);
    shape.Read(cells, type);
    type.image_defaults = ImageDefaultsFor(type);
    type.devices = providers::NvidiaDevicesOf(type);
    if (!states_specialty) providers::LabelSpecialty(DerivedSpecialty(type), type.labels);
    if (!type.capacity.Has(kCpu) || !type.capacity.Has(kMemory)) incomplete.push_back(cells.line());
    if (const auto [first, added] = lines.try_emplace(type.name, cells.line()); !added) {
      cells.Fail(name, fmt::format("{} is also on line {}", text::Quoted(type.name), first->second));
    }
    for (const auto& [column, resource] : shape.allocatable) {
      if (type.capacity.Has(resource) && type.allocatable.Get(resource) > type.capacity.Get(resource)) {
        cells.Fail(column, "more is allocatable than the capacity, " + type.capacity.Get(resource).ToString());
      }
    }
  }
  if (!incomplete.empty()) {
    inventory.notes.push_back(
        fmt::format("{}: types with no capacity:cpu or no capacity:memory: {}, the first on line {}", table.path(),
                    incomplete.size(), incomplete.front()));
  }
  cells.ReportReformattedLabels(shape.labels, inventory.notes);
  return cells.status();
}

// Numbers the distinct values of a column, so that each is checked once however many rows have it.
class NameColumn {
 public:
  NameColumn(int column, bool required) : column_(column), required_(required) {}

  int Read(Cells& cells) {
    const std::string_view text = cells.Text(column_);
    // Most rows repeat the one above.
    if (!ids_.empty() && text == last_.first) return last_.second;
    const auto [at, added] = ids_.try_emplace(text, static_cast<int>(ids_.size()));
    last_ = *at;
    if (!added) return at->second;
    if (const auto [other, fresh] = by_lower_.try_emplace(text::Lower(cells.Name(column_, required_)), text); !fresh) {
      cells.Fail(column_, text::Quoted(text) + " and " + text::Quoted(other->second) + " differ only in letter case");
    }
    return at->second;
  }

 private:
  int column_;
  bool required_;
  absl::flat_hash_map<std::string_view, int> ids_;
  std::pair<std::string_view, int> last_;
  absl::flat_hash_map<std::string, std::string_view> by_lower_;
};

// Empty if it is not one.
std::string_view StandardCapacityType(std::string_view text) {
  for (const std::string_view known : {kOnDemand, kSpot, kReserved}) {
    if (text == known) return known;
  }
  std::string letters = text::Lower(text);
  std::erase_if(letters, [](char c) { return c == '-' || c == '_' || c == ' '; });
  if (letters == "ondemand") return kOnDemand;
  if (letters == kSpot) return kSpot;
  return letters == kReserved ? kReserved : "";
}

absl::Status ReadOfferings(const Table& table, Inventory& inventory) {
  Cells cells(table);
  const int type_name = cells.Required("instance_type");
  const int region = cells.Required("region");
  const int zone = cells.Required("zone");
  const int capacity_type = cells.Required("capacity_type");
  const int price = cells.Required("price_per_hour");
  const int available = cells.Optional("available");
  const int id = cells.Optional("id");
  const int node_class = cells.Optional("node_class");
  const int billing_minimum = cells.Optional("billing_minimum");
  const int billing_increment = cells.Optional("billing_increment");
  const int on_request = cells.Optional("on_request");
  const ShapeColumns shape(cells);
  cells.ReportUnknownColumns(inventory.notes);

  const TypeFinder types(inventory.instance_types);
  NameColumn regions(region, true);
  NameColumn zones(zone, false);
  NameColumn classes(node_class, false);
  absl::flat_hash_map<std::tuple<const InstanceType*, int, int, int, char>, int> line_by_place(table.rows());
  absl::flat_hash_map<std::string_view, int> line_by_id;
  std::vector<int> unpriced;
  const InstanceType* type = nullptr;
  inventory.offerings.reserve(table.rows());
  while (cells.NextRow()) {
    if (type == nullptr || type->name != cells.Text(type_name)) type = types.Find(cells.Text(type_name));
    if (type == nullptr) {
      cells.Fail(type_name, fmt::format("{} is not in {}", text::Quoted(cells.Text(type_name)), kTypesFile));
      break;
    }
    const std::string_view bought_as = StandardCapacityType(cells.Text(capacity_type));
    if (bought_as.empty()) {
      cells.Fail(capacity_type, text::Quoted(cells.Text(capacity_type)) + " is not on-demand, spot or reserved");
      break;
    }
    const std::tuple place(type, regions.Read(cells), zones.Read(cells), classes.Read(cells), bought_as.front());
    const int first = cells.Text(id).empty() ? line_by_place.try_emplace(place, cells.line()).first->second
                                             : line_by_id.try_emplace(cells.Text(id), cells.line()).first->second;
    if (first != cells.line()) {
      cells.Fail(type_name,
                 fmt::format("this offering is also on line {}; remove one, or give each its own id", first));
    }
    const std::optional<Money> hourly = cells.Price(price);
    if (!hourly) {
      unpriced.push_back(cells.line());
      continue;
    }
    Offering& offering = inventory.offerings.emplace_back();
    offering.id = cells.Text(id);
    offering.instance_type = type->name;
    offering.region = cells.Text(region);
    offering.zone = cells.Text(zone);
    offering.capacity_type = bought_as;
    offering.price_per_hour = *hourly;
    offering.available = cells.Count(available);
    offering.node_class = cells.Text(node_class);
    offering.billing_minimum = cells.Duration(billing_minimum);
    offering.billing_increment = cells.Duration(billing_increment);
    for (const std::string_view key : text::Split(cells.Text(on_request), ' ')) offering.on_request.emplace_back(key);
    shape.Read(cells, offering);
  }
  if (!cells.status().ok()) return cells.status();
  if (inventory.offerings.empty()) return table.HeaderError("no offering with a price follows the header");
  if (!unpriced.empty()) {
    inventory.notes.push_back(fmt::format("{}: offerings with no price were left out: {}, the first on line {}",
                                          table.path(), unpriced.size(), unpriced.front()));
  }
  cells.ReportReformattedLabels(shape.labels, inventory.notes);
  return absl::OkStatus();
}

// "KEY In a b; KEY Exists"
Requirements ReadRequirements(Cells& cells, int column) {
  Requirements requirements;
  for (const std::string_view clause : text::Split(cells.Text(column), ';')) {
    const std::vector<std::string_view> words = text::Split(clause, ' ');
    const auto* const name = std::find_if(kOperatorNames.begin(), kOperatorNames.end(), [&](std::string_view each) {
      return words.size() > 1 && text::Lower(each) == text::Lower(words[1]);
    });
    if (name == kOperatorNames.end() || clause.find(',') != std::string_view::npos) {
      cells.Fail(column, text::Quoted(clause) + " is not a label, an operator such as In, and values between spaces");
      break;
    }
    Requirement& requirement = requirements.emplace_back();
    requirement.key = words[0];
    requirement.op = static_cast<Operator>(name - kOperatorNames.begin());
    for (size_t i = 2; i < words.size(); ++i) requirement.values.emplace_back(words[i] == kEmptyString ? "" : words[i]);
    const bool takes_list = requirement.op == Operator::kIn || requirement.op == Operator::kNotIn;
    const bool takes_number = requirement.op >= Operator::kGt;
    if (takes_list ? words.size() == 2
                   : words.size() != (takes_number ? 3 : 2) || (takes_number && !internal::ParseInteger(words[2]))) {
      cells.Fail(column, text::Quoted(clause) + " has the wrong values for its operator");
    }
  }
  return requirements;
}

absl::Status ReadQuotas(const Table& table, Inventory& inventory) {
  Cells cells(table);
  const int name = cells.Required("name");
  const int amount = cells.Required("amount");
  const int resource = cells.Optional("resource");
  const int requirements = cells.Optional("requirements");
  const int per_node = cells.Optional("per_node");
  const int per_pod = cells.Optional("per_pod");
  const int counts_running = cells.Optional("counts_running");
  const int price_factor = cells.Optional("price_factor");
  const int price_offset = cells.Optional("price_offset");
  cells.ReportUnknownColumns(inventory.notes);
  while (cells.NextRow()) {
    Quota& quota = inventory.quotas.emplace_back();
    quota.name = cells.Text(name);
    const std::optional<Quantity> limit = cells.Amount(amount);
    if (!limit) cells.Fail(amount, "a quota needs an amount");
    quota.amount = limit.value_or(Quantity());
    if (const std::string_view text = cells.Text(resource); !text.empty()) {
      quota.resource = text == kEmptyString ? "" : text;
    }
    quota.requirements = ReadRequirements(cells, requirements);
    quota.per_node = cells.Amount(per_node).value_or(Quantity());
    quota.per_pod = cells.Amount(per_pod).value_or(Quantity());
    quota.counts_running = cells.Flag(counts_running);
    const std::optional<Money> factor = cells.Price(price_factor);
    const std::optional<Money> offset = cells.SignedPrice(price_offset);
    if (factor || offset) {
      quota.discount = {.scale = factor ? factor->nanos() / 1000 : PriceChange().scale,
                        .offset = offset.value_or(Money())};
    }
  }
  return cells.status();
}

absl::Status ReadNotes(const Table& table, Inventory& inventory) {
  Cells cells(table);
  const int note = cells.Required("note");
  while (cells.NextRow()) inventory.notes.emplace_back(cells.Text(note));
  return cells.status();
}

}  // namespace

absl::StatusOr<Inventory> ParseFiles(Files files, const std::string& folder) {
  struct Reader {
    const char* file;
    const char* key;
    bool required;
    absl::Status (*read)(const Table&, Inventory&);
  };
  Inventory inventory;
  for (const Reader& reader :
       {Reader{kNotesFile, "note", false, ReadNotes}, Reader{kTypesFile, "name", true, ReadTypes},
        Reader{kOfferingsFile, "instance_type", true, ReadOfferings}, Reader{kQuotasFile, "amount", false, ReadQuotas},
        Reader{kDevicesFile, "instance_type", false, ReadDevices}}) {
    const std::string path = (std::filesystem::path(folder) / reader.file).string();
    const auto file = files.find(reader.file);
    if (file == files.end()) {
      if (reader.required) return absl::NotFoundError(path + ": a catalog folder needs this file");
      continue;
    }
    const absl::StatusOr<Table> table = Table::Parse(path, std::move(file->second), reader.key);
    if (!table.ok()) return table.status();
    if (absl::Status status = reader.read(*table, inventory); !status.ok()) return status;
  }
  return inventory;
}

}  // namespace stowage::catalog
