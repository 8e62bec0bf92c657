// Has the providers inspect each node class that is in use, and list its offerings.
#include <algorithm>

#include "absl/time/clock.h"
#include "cli/doctor/checks.h"
#include "core/problem/node_classes.h"
#include "fmt/format.h"

namespace stowage::cli::doctor {
namespace {

constexpr char kMendCloud[] = "Mend what the cloud complains of, or its credentials, regions and endpoints.";

bool IsDefaultClass(const std::vector<NodeClass>& classes) {
  return std::ranges::all_of(classes, [](const NodeClass& each) { return each == NodeClass{.name = each.name}; });
}

std::string ForClass(const std::vector<NodeClass>& classes) {
  return IsDefaultClass(classes) ? "for pools with no node class" : "for the node class " + classes.front().name;
}

// A fault of a class that no pool has stops no launch.
void InspectClass(CloudProvider& cloud, const std::vector<NodeClass>& classes, bool in_use, Report& report) {
  absl::StatusOr<Inspection> inspection = cloud.Inspect({classes, true, CloudCallContext()});
  if (!inspection.ok()) {
    inspection = Inspection{.findings = {{"INSPECTION", Finding::Verdict::kFault,
                                          fmt::format("the cloud could not be inspected {}: {}", ForClass(classes),
                                                      Why(inspection.status())),
                                          kMendCloud}}};
  }
  for (Finding& finding : inspection->findings) {
    if (!in_use && finding.verdict == Finding::Verdict::kFault && !report.Has(finding)) {
      finding.verdict = Finding::Verdict::kWarning;
      finding.message.insert(0, "for a pool with no node class, of which there is none yet: ");
    }
    report.Add(std::move(finding));
  }
}

std::shared_ptr<const Catalog> ListClass(CloudProvider& cloud, const std::vector<NodeClass>& classes, Report& report) {
  Check check(report, "OFFERINGS");
  absl::StatusOr<Inventory> inventory = cloud.ListOfferings({classes, CloudCallContext()});
  const absl::StatusOr<std::shared_ptr<const Catalog>> catalog =
      inventory.ok() ? Catalog::Create(*std::move(inventory)) : inventory.status();
  if (!catalog.ok()) {
    check.Fault(fmt::format("nothing can be listed {}: {}", ForClass(classes), Why(catalog.status())), kMendCloud);
    return nullptr;
  }
  const Inventory& listed = (*catalog)->inventory();
  for (const std::string& note : listed.notes) check.Warn(note, "Mend its cause, unless you can do without that.");
  const std::string count = text::Counted(std::ssize(listed.offerings), "offering") + ' ' + ForClass(classes);
  listed.offerings.empty() ? check.Fault(count, "See that its subnets and images suit the providers' regions.")
                           : check.Sound(count);
  return *catalog;
}

}  // namespace

CallContext CloudCallContext() { return {absl::Now() + absl::Minutes(3)}; }

Supply CheckCloud(const Cluster* cluster, CloudProvider& cloud, Report& report) {
  Supply supply;
  if (cluster != nullptr) {
    supply.classes = cluster->problem().node_classes;
    for (const NodePool& pool : cluster->problem().pools) {
      const auto object = cluster->mirror.pools.find(pool.name);
      if (object != cluster->mirror.pools.end() && !object->second.deleting &&
          !cluster->reading.snapshot.faulty_pools.contains(pool.name)) {
        supply.pools.push_back(pool);
      }
    }
  }
  bool has_default = false;
  for (const std::string& name : core::NameClasses(supply.pools, supply.classes)) {
    const std::vector<NodeClass> classes = core::ClassesNamed(name, supply.classes);
    has_default |= IsDefaultClass(classes);
    InspectClass(cloud, classes, true, report);
    if (std::shared_ptr<const Catalog> catalog = ListClass(cloud, classes, report))
      supply.catalogs[name] = std::move(catalog);
  }
  if (!has_default) InspectClass(cloud, {}, false, report);
  return supply;
}

}  // namespace stowage::cli::doctor
