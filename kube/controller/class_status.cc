#include "kube/controller/class_status.h"

#include <algorithm>
#include <tuple>

namespace stowage::controller {
namespace {

using text::Json;

// As in deploy/crds.yaml.
constexpr std::string_view kSelectionLists[] = {"images", "subnets", "securityGroups", "capacityReservations",
                                                "instanceProfiles"};

// The other clouds answer for their defaults.
bool IsOfItsCloud(const NodeClass& node_class, const auto& each) {
  return each.provider.empty() || each.provider == node_class.provider;
}

Condition ReadinessOfClass(const NodeClass& node_class, const Inspection& inspection) {
  std::vector<const Finding*> faults;
  for (const Finding& each : inspection.findings) {
    if (each.verdict == Finding::Verdict::kFault && IsOfItsCloud(node_class, each)) faults.push_back(&each);
  }
  if (!faults.empty()) return ConditionOfFindings("Ready", faults);
  if (std::ranges::count(inspection.findings, node_class.provider, &Finding::provider) > 0 ||
      std::ranges::count(inspection.selections, node_class.provider, &Selection::provider) > 0) {
    return {"Ready", true, "Sound"};
  }
  return {"Ready", std::nullopt, "NoProvider", "no provider of " + node_class.provider + " has answered for it"};
}

// In an order of its own, as a cloud's may differ from call to call.
Json SelectionsJson(const NodeClass& node_class, const Inspection& inspection, std::string_view list) {
  std::set<std::tuple<std::string, std::string, Labels>> sorted;
  for (const Selection& each : inspection.selections) {
    if (each.kind == list && IsOfItsCloud(node_class, each)) sorted.emplace(each.region, each.id, each.details);
  }
  if (sorted.empty()) return Json::Raw("null");
  Json items = Json::Array();
  for (const auto& [region, id, details] : sorted)
    items.Push(Json::Object({{"id", id}, {"region", region}, {"details", Json::StringMap(details)}}));
  return items;
}

}  // namespace

StatusWriter::Statuses ClassStatuses(const Mirror& mirror, const Inspector& inspector, absl::Time now) {
  StatusWriter::Statuses statuses;
  for (const auto& [key, facts] : mirror.classes) {
    if (!key.first->own()) continue;
    Json status = Json::Object();
    Condition ready{"Ready", false, "Unreadable", facts.fault};
    if (facts.node_class) {
      const Inspector::Result* result = inspector.Find({*facts.node_class});
      if (result == nullptr) continue;
      // While the cloud does not answer, the last selections stand.
      ready = result->ok() ? ReadinessOfClass(*facts.node_class, **result)
                           : Condition{"Ready", std::nullopt, "InspectionFailed", result->status().ToString()};
      for (const std::string_view list : kSelectionLists) {
        if (result->ok()) status.Set(list, SelectionsJson(*facts.node_class, **result, list));
      }
    }
    status.Set("conditions", ConditionsJson(Dated({std::move(ready)}, facts.conditions, now), facts.generation));
    statuses[facts.uid] = {key.first->resource.Path(key.second), status.text()};
  }
  return statuses;
}

}  // namespace stowage::controller
