#include "providers/aws/quotas.h"

#include <set>

#include "stowage/http_client.h"
#include "support/text/json.h"

namespace stowage::aws {
namespace {

struct QuotaGroup {
  const char* name;
  std::string_view categories;  // between spaces
  const char* on_demand_code;
  const char* spot_code;

  std::string Code(bool spot) const { return spot ? spot_code : on_demand_code; }
};

constexpr QuotaGroup kQuotaGroups[] = {
    {"standard", " a c d h i im is m r t z ", "L-1216C47A", "L-34B43A08"},
    {"DL", " dl ", "L-6E869C2A", "L-85EED4F7"},
    {"F", " f ", "L-74FC7D96", "L-88CF9481"},
    {"G and VT", " g gr vt ", "L-DB2E81BA", "L-3819A6DF"},
    {"high memory", " u ", "L-43DA4232", ""},
    {"HPC", " hpc ", "L-F7808C92", ""},
    {"Inf", " inf ", "L-1945791B", "L-B5D1601B"},
    {"P", " p ", "L-417A185B", "L-7212CCBC"},
    {"Trn", " trn ", "L-2C3B7624", "L-6B0D517C"},
    {"X", " x ", "L-7295265B", "L-E3A00192"},
};

const QuotaGroup* GroupOf(const TypeInfo& type) {
  const std::string* category = FindLabel(type.labels, kCategoryLabel);
  for (const QuotaGroup& group : kQuotaGroups) {
    if (category != nullptr && group.categories.find(" " + *category + " ") != std::string_view::npos) return &group;
  }
  return nullptr;
}

Requirements GroupScope(const std::string& region, const Types& types, const QuotaGroup* group, bool spot) {
  std::set<std::string> categories;
  for (const auto& [name, type] : types) {
    const std::string* category = FindLabel(type.labels, kCategoryLabel);
    if (category != nullptr && GroupOf(type) == group) categories.insert(*category);
  }
  return {{kRegionLabel, Operator::kIn, {region}},
          {kCapacityTypeLabel, Operator::kIn, {spot ? kSpot : kOnDemand}},
          {kCategoryLabel, Operator::kIn, {categories.begin(), categories.end()}}};
}

}  // namespace

absl::StatusOr<Vcpus> FetchVcpuLimits(const Api& api) {
  Vcpus limits;
  const text::Json query = text::Json::Object({{"ServiceCode", "ec2"}, {"MaxResults", 100}});
  absl::Status status = api.JsonPages(kQuotas, "ListServiceQuotas", query, [&](document::Value page) {
    for (const document::Value quota : page["Quotas"].Items()) {
      if (!quota["Value"]) continue;
      limits[quota["QuotaCode"].String()] = static_cast<int64_t>(std::clamp(quota["Value"].Number(), 0.0, 1e10));
    }
  });
  if (!status.ok()) return status;
  return limits;
}

absl::StatusOr<Running> FetchRunning(const Api& api) {
  Running running;
  const http::Form form = FilterForm({{"instance-state-name", {"pending", "running"}}});
  absl::Status status = api.Describe("DescribeInstances", form, 1000, "reservationSet", [&](Xml reservation) {
    for (const Xml instance : Items(reservation, "instancesSet")) {
      if (Text(instance, "instanceLifecycle") == kCapacityBlock) continue;
      running.emplace_back(Text(instance, "instanceType"), Text(instance, "instanceLifecycle") == kSpot);
    }
  });
  if (!status.ok()) return status;
  return running;
}

std::vector<Quota> VcpuQuotas(const std::string& region, const Types& types, const Vcpus& limits,
                              const Running& running) {
  Vcpus used;
  for (const auto& [name, spot] : running) {
    const auto type = types.find(name);
    const QuotaGroup* group = type == types.end() ? nullptr : GroupOf(type->second);
    if (group != nullptr) used[group->Code(spot)] += type->second.hardware.vcpus;
  }
  std::vector<Quota> quotas;
  for (const QuotaGroup& group : kQuotaGroups) {
    for (const bool spot : {false, true}) {
      const auto limit = limits.find(group.Code(spot));
      if (limit == limits.end()) continue;
      Requirements scope = GroupScope(region, types, &group, spot);
      if (scope.back().values.empty()) continue;
      const int64_t left = limit->second - used[limit->first];
      quotas.push_back({.name = "AWS " + region + " " + (spot ? kSpot : kOnDemand) + " " + group.name + " vCPUs (" +
                                limit->first + ")",
                        .requirements = std::move(scope),
                        .amount = Quantity::Units(std::max<int64_t>(left, 0)),
                        .resource = kCpu});
    }
  }
  return quotas;
}

Requirements OverQuotaScope(const std::string& region, const Types& types, const TypeInfo& type, bool spot) {
  Requirements scope = GroupScope(region, types, GroupOf(type), spot);
  scope.push_back({"karpenter.k8s.aws/instance-cpu", Operator::kGte, {std::to_string(type.hardware.vcpus)}});
  return scope;
}

}  // namespace stowage::aws
