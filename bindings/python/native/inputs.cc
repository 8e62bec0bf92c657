#include "bindings/python/native/inputs.h"

#include <optional>

#include "cli/caveats.h"
#include "kube/kinds/kinds.h"
#include "providers/built_in/providers.h"
#include "stowage/catalog_provider.h"
#include "stowage/manifests.h"

namespace stowage::python {
namespace {

// Each source is a built-in catalog's name, or else a folder.
CatalogHandle LoadCatalog(const std::vector<std::pair<bool, std::string>>& sources) {
  CatalogHandle handle;
  RunInterruptibly({}, [&] {
    std::vector<Inventory> parts;
    parts.reserve(sources.size());
    for (const auto& [built_in, name] : sources) {
      parts.push_back(ValueOf(built_in ? BuiltInInventory(name) : ReadCatalogFolder(name)));
    }
    handle.catalog = ValueOf(Catalog::Create(ValueOf(JoinInventories(std::move(parts)))));
  });
  return handle;
}

double UnitsOf(Quantity amount) { return static_cast<double>(amount.millis()) / 1000; }

double ParseUnits(const std::string& text) {
  const std::optional<Quantity> amount = Quantity::Parse(text);
  if (!amount) throw StatusError(absl::InvalidArgumentError("expected a quantity, found " + text));
  return UnitsOf(*amount);
}

py::dict InUnits(const Resources& resources) {
  py::dict amounts;
  for (const auto& [name, amount] : resources) amounts[ToStr(name)] = UnitsOf(amount);
  return amounts;
}

py::list ListOfferings(const CatalogHandle& handle) {
  py::list rows;
  for (const Offering& each : handle.catalog->inventory().offerings) {
    rows.append(py::make_tuple(ToStr(each.id), ToStr(each.instance_type), ToStr(each.region), ToStr(each.zone),
                               ToStr(each.capacity_type), each.price_per_hour.dollars(), each.available,
                               InUnits(handle.catalog->AllocatableOf(each))));
  }
  return rows;
}

// A part is a name and a text, or else a path.
using Parts = std::vector<std::pair<std::string, std::optional<std::string>>>;

std::shared_ptr<Reading> ReadProblem(Parts parts, const CatalogHandle& catalog, bool cheapest,
                                     const std::string& region, int64_t now_micros, bool ignore_preferences,
                                     std::optional<int32_t> priority_cutoff,
                                     const std::vector<std::string>& impaired_zones) {
  const Cancellation cancellation;
  std::shared_ptr<Reading> reading;
  RunInterruptibly(cancellation, [&] {
    ManifestReader reader;
    for (auto& [name, text] : parts) {
      if (cancellation.cancelled()) return;
      const absl::Status status = text ? reader.AddText(name, *std::move(text)) : reader.AddPath(name);
      ThrowIfError(status);
    }
    const absl::Time now = absl::FromUnixMicros(now_micros);
    Manifests manifests =
        ValueOf(reader.Build({.policy = cheapest ? Policy::Cheapest() : Policy::Resilient(), .now = now}));
    Problem& problem = manifests.problem;
    BelieveRunningNodes(problem);
    problem.catalog = catalog.catalog;
    problem.now = now;
    if (!region.empty()) problem.home_region = region;
    problem.settings.ignore_preferences |= ignore_preferences;
    if (priority_cutoff) problem.settings.priority_cutoff = priority_cutoff;
    for (const std::string& zone : impaired_zones) problem.settings.impaired_zones.push_back(zone);
    for (std::string& each : cli::WarningsOfUnknownPlaces(problem)) manifests.warnings.push_back(std::move(each));
    reading = std::make_shared<Reading>(
        Reading{std::move(problem), std::move(manifests.warnings), std::move(manifests.kinds)});
  });
  return reading;
}

py::dict ApiVersions() {
  py::dict versions;
  for (const kube::Kind& kind : kube::Kinds()) versions[ToStr(kind.resource.kind)] = ToStr(kind.resource.api_version);
  return versions;
}

SolveRequest MakeRequest(Effort effort, uint64_t seed, int threads, std::optional<double> seconds,
                         py::object on_progress) {
  return {{.effort = effort,
           .seed = seed,
           .threads = threads,
           .time_limit = seconds ? absl::Seconds(*seconds) : absl::InfiniteDuration()},
          std::move(on_progress)};
}

}  // namespace

void SolveRequest::Run(const std::function<void(const SolveOptions&)>& solve) const {
  SolveOptions wired = options;
  wired.cancellation = Cancellation();
  CallbackGuard guard(wired.cancellation);
  if (!on_progress.is_none()) {
    wired.on_progress = [&](const Progress& progress) {
      guard.Call(
          [&] { on_progress(ToStr(progress.stage), progress.price_per_hour.dollars(), progress.pods_left_out); });
    };
  }
  guard.Around([&] { RunInterruptibly(wired.cancellation, [&] { solve(wired); }); });
}

void BindInputs(py::module_& module) {
  py::list built_in;
  for (const std::string_view name : providers::NamesWithCatalogs()) built_in.append(ToStr(name));
  module.attr("built_in_catalogs") = built_in;
  module.def("api_versions", ApiVersions);
  module.def("units", ParseUnits);

  py::class_<CatalogHandle>(module, "Catalog").def(py::init(&LoadCatalog)).def("offerings", ListOfferings);
  py::class_<Reading, std::shared_ptr<Reading>>(module, "Problem")
      .def(py::init(&ReadProblem))
      .def("warnings", [](const Reading& self) { return ToStrs(self.warnings); })
      .def("warnings_of_missing_kinds",
           [](const Reading& self) { return ToStrs(cli::WarningsOfMissingKinds(self.kinds)); });
  py::enum_<Effort>(module, "Effort")
      .value("fast", Effort::kFast)
      .value("balanced", Effort::kBalanced)
      .value("thorough", Effort::kThorough);
  py::class_<SolveRequest>(module, "SolveOptions").def(py::init(&MakeRequest));
}

}  // namespace stowage::python
