// The functions of the ABI that keep no state, and the handles that they take.
#include "bindings/c/boundary.h"
#include "bindings/c/controller_fields.h"
#include "bindings/c/handles.h"
#include "bindings/c/input.h"
#include "sim/troubles.h"
#include "stowage/catalog_provider.h"

struct stowage_catalog {
  std::shared_ptr<const stowage::Catalog> catalog;
};

namespace stowage::c {

absl::StatusOr<Inventory> InventoryOf(CatalogSource source) {
  if (source.inventory) return *std::move(source.inventory);
  if (source.built_in) return BuiltInInventory(*source.built_in);
  if (!source.folder) return absl::InvalidArgumentError("give an inventory, a built-in catalog's name or a folder");
  if (absl::Status status = CheckPath("folder", *source.folder); !status.ok()) return status;
  return ReadCatalogFolder(*source.folder);
}

namespace {

absl::Status NewCatalog(const void* request, size_t size, stowage_catalog** handle) {
  if (handle == nullptr) return NullArgument("catalog");
  *handle = nullptr;
  absl::StatusOr<CatalogSource> source = ParseRequest<CatalogSource>("CatalogSource", request, size);
  if (!source.ok()) return source.status();
  absl::StatusOr<Inventory> inventory = InventoryOf(*std::move(source));
  if (!inventory.ok()) return inventory.status();
  const absl::StatusOr<std::shared_ptr<const Catalog>> catalog = Catalog::Create(*std::move(inventory));
  if (catalog.ok()) *handle = new stowage_catalog{*catalog};
  return catalog.status();
}

// The arguments that the functions on an input share.
struct Arguments {
  const stowage_catalog* catalog;
  const void* request;
  size_t size;
  const stowage_cancellation* cancellation;

  Cancellation Flag() const { return FlagOf(cancellation); }

  absl::StatusOr<Manifests> Read(Input input) const {
    absl::StatusOr<Manifests> reading = ReadInput(std::move(input), Flag());
    if (reading.ok() && catalog != nullptr) reading->problem.catalog = catalog->catalog;
    return reading;
  }

  template <typename Request, typename Work>
  Reply Serve(std::string_view type, Work work) const {
    absl::StatusOr<Request> parsed = ParseRequest<Request>(type, request, size);
    if (!parsed.ok()) return parsed.status();
    const absl::StatusOr<Manifests> reading = Read(std::move(parsed->input));
    if (!reading.ok()) return reading.status();
    if (reading->problem.catalog == nullptr) return absl::InvalidArgumentError("there is no catalog");
    return work(*parsed, *reading);
  }
};

void AddWarnings(const Manifests& reading, Plan& plan) {
  plan.warnings.insert(plan.warnings.begin(), reading.warnings.begin(), reading.warnings.end());
}

Reply ServeRead(const Arguments& arguments) {
  absl::StatusOr<Input> input = ParseRequest<Input>("Input", arguments.request, arguments.size);
  if (!input.ok()) return input.status();
  const absl::StatusOr<Manifests> reading = arguments.Read(*std::move(input));
  if (!reading.ok()) return reading.status();
  return Write("Reading", *reading);
}

Reply ServeSolve(const Arguments& arguments) {
  return arguments.Serve<SolveRequest>("SolveRequest", [&](SolveRequest& request, const Manifests& reading) -> Reply {
    request.options.cancellation = arguments.Flag();
    absl::StatusOr<Plan> plan = Solve(reading.problem, request.options);
    if (!plan.ok()) return plan.status();
    AddWarnings(reading, *plan);
    return Write("Plan", *plan);
  });
}

Reply ServeConsolidate(const Arguments& arguments) {
  const auto work = [&](ConsolidateRequest& request, const Manifests& reading) -> Reply {
    request.options.solve.cancellation = arguments.Flag();
    absl::StatusOr<Consolidation> result = Consolidate(reading.problem, request.options);
    if (!result.ok()) return result.status();
    AddWarnings(reading, result->plan);
    return Write("Consolidation", *result);
  };
  return arguments.Serve<ConsolidateRequest>("ConsolidateRequest", work);
}

Reply ServeVerify(const Arguments& arguments) {
  return arguments.Serve<VerifyRequest>("VerifyRequest", [](VerifyRequest& request, const Manifests& reading) -> Reply {
    if (request.plan) return Write("Verdict", Verdict{Verify(reading.problem, *request.plan)});
    if (request.step) return Write("Verdict", Verdict{VerifyStep(reading.problem, *request.step, request.options)});
    return absl::InvalidArgumentError("give a plan or a step to verify");
  });
}

Reply ServeSimulate(const Arguments& arguments) {
  return arguments.Serve<SimulateRequest>(
      "SimulateRequest", [&](SimulateRequest& request, const Manifests& reading) -> Reply {
        Manifest& file = request.scenario;
        const absl::StatusOr<Scenario> scenario =
            ParseScenario(file.name.empty() ? "scenario" : file.name, std::move(file.text), reading.problem);
        if (!scenario.ok()) return scenario.status();
        std::vector<std::string> warnings = reading.warnings;
        if (!reading.problem.nodes.empty())
          warnings.emplace_back("a simulation starts with no nodes, so the input's are left out");
        sim::Troubles troubles;
        const auto observe = [&](const Snapshot& /*snapshot*/, const Actions& actions, FakeProvider& /*cloud*/) {
          troubles.Note(actions);
        };
        absl::StatusOr<SimulationReport> report =
            Simulate(*scenario, {.observe = observe, .cancellation = arguments.Flag()});
        if (!report.ok()) return report.status();
        if (!troubles.failure.ok()) return troubles.failure;
        warnings.insert(warnings.end(), troubles.waits.begin(), troubles.waits.end());
        return Write("SimulationReport", SimulationReply{*std::move(report), std::move(warnings)});
      });
}

Reply ServeBootData(const void* request, size_t size) {
  const absl::StatusOr<BootDataRequest> parsed = ParseRequest<BootDataRequest>("BootDataRequest", request, size);
  if (!parsed.ok()) return parsed.status();
  if (absl::Status status = CheckPath("options.token_file", parsed->options.token_file); !status.ok()) return status;
  return bootstrap::Render(parsed->options, parsed->node);
}

}  // namespace
}  // namespace stowage::c

stowage_cancellation* stowage_cancellation_new() {
  try {
    return new stowage_cancellation;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void stowage_cancellation_cancel(stowage_cancellation* cancellation) {
  if (cancellation != nullptr) cancellation->flag.Cancel();
}

void stowage_cancellation_free(stowage_cancellation* cancellation) { delete cancellation; }

stowage_code stowage_catalog_new(const void* request, size_t size, stowage_catalog** catalog, stowage_bytes* out) {
  return stowage::c::Report(out, [&] { return stowage::c::NewCatalog(request, size, catalog); });
}

stowage_code stowage_catalog_inventory(const stowage_catalog* catalog, stowage_bytes* out) {
  return stowage::c::Answer(out, [&]() -> stowage::c::Reply {
    if (catalog == nullptr) return stowage::c::NullArgument("catalog");
    return stowage::c::Write("Inventory", catalog->catalog->inventory());
  });
}

void stowage_catalog_free(stowage_catalog* catalog) { delete catalog; }

stowage_code stowage_read(const stowage_catalog* catalog, const void* request, size_t size,
                          const stowage_cancellation* cancellation, stowage_bytes* out) {
  return stowage::c::Answer(out, [&] { return stowage::c::ServeRead({catalog, request, size, cancellation}); });
}

stowage_code stowage_solve(const stowage_catalog* catalog, const void* request, size_t size,
                           const stowage_cancellation* cancellation, stowage_bytes* out) {
  return stowage::c::Answer(out, [&] { return stowage::c::ServeSolve({catalog, request, size, cancellation}); });
}

stowage_code stowage_consolidate(const stowage_catalog* catalog, const void* request, size_t size,
                                 const stowage_cancellation* cancellation, stowage_bytes* out) {
  return stowage::c::Answer(out, [&] { return stowage::c::ServeConsolidate({catalog, request, size, cancellation}); });
}

stowage_code stowage_verify(const stowage_catalog* catalog, const void* request, size_t size,
                            const stowage_cancellation* cancellation, stowage_bytes* out) {
  return stowage::c::Answer(out, [&] { return stowage::c::ServeVerify({catalog, request, size, cancellation}); });
}

stowage_code stowage_simulate(const stowage_catalog* catalog, const void* request, size_t size,
                              const stowage_cancellation* cancellation, stowage_bytes* out) {
  return stowage::c::Answer(out, [&] { return stowage::c::ServeSimulate({catalog, request, size, cancellation}); });
}

stowage_code stowage_render_boot_data(const void* request, size_t size, stowage_bytes* out) {
  return stowage::c::Answer(out, [&] { return stowage::c::ServeBootData(request, size); });
}
