// What holds across pools: overlays, quotas and settings.
#include "kube/manifests/join.h"

namespace stowage::manifests {
namespace {

// `price` or `priceAdjustment`, as NodeOverlay spells them.
std::optional<PriceChange> ReadPriceChange(Value spec) {
  const Value adjustment = spec["priceAdjustment"];
  if (spec["price"] && adjustment) spec.Fail("takes price or priceAdjustment, not both");
  if (spec["price"]) return PriceChange{.scale = 0, .offset = spec["price"].Dollars()};
  if (!adjustment) return std::nullopt;
  std::string_view text = adjustment.Text();
  const bool percent = text.ends_with('%');
  if (percent) text.remove_suffix(1);
  const std::optional<Money> amount = Money::Parse(text);
  // Money holds billionths, and a percent is 10,000 parts per million.
  const int64_t scale = percent && amount ? 1'000'000 + amount->nanos() / 100'000 : 1'000'000;
  // Without a sign, "20%" might mean a fifth of the price, or a fifth off.
  if (!amount || scale < 0 || (percent && !text.starts_with('-') && !text.starts_with('+'))) {
    adjustment.FailExpecting("a signed change such as -20%, +5% or +0.01, down to -100%");
    return std::nullopt;
  }
  return PriceChange{.scale = scale, .offset = percent ? Money() : *amount};
}

void ReadPolicy(Value policy, SettingsRecord& record) {
  policy.AllowOnly({"maxPodsPerNode", "spotFallbackTypes", "spotFallbackPremiumPercent", "maxSpotTypePercent",
                    "largeSpotPurchase", "partReplicas"});
  const auto number = [&](std::string_view key, int Policy::*member, int most) {
    if (policy[key]) record.policy_numbers.emplace_back(member, policy[key].Int(0, 0, most));
  };
  number("maxPodsPerNode", &Policy::max_pods_per_node, 100'000);
  number("spotFallbackTypes", &Policy::spot_fallback_types, 100);
  number("spotFallbackPremiumPercent", &Policy::spot_fallback_premium_percent, 10'000);
  number("maxSpotTypePercent", &Policy::max_spot_type_percent, 100);
  number("largeSpotPurchase", &Policy::large_spot_purchase, 100'000);
  if (policy["partReplicas"]) record.part_replicas = policy["partReplicas"].Bool();
}

}  // namespace

void ReadNodeOverlay(Value object, const Meta& meta, Objects& objects) {
  const Value spec = object["spec"].Required();
  WarnOfUnknownFields(spec, {"requirements", "weight", "price", "priceAdjustment", "capacity"});
  NodeOverlay overlay{meta.name, spec["weight"].Int(), ReadNodeRequirements(spec["requirements"]),
                      ReadPriceChange(spec), spec["capacity"].Amounts()};
  for (const char* name : {kCpu, kMemory, kEphemeralStorage, kPods}) {
    if (overlay.capacity.Has(name)) spec["capacity"][name].Fail("cannot be set by an overlay");
  }
  objects.overlays.Put(object, meta.name, std::move(overlay));
}

void ReadQuota(Value object, const Meta& meta, Objects& objects) {
  const Value spec = object["spec"].Required();
  spec.AllowOnly({"requirements", "resource", "total", "remaining", "perNode", "perPod", "price", "priceAdjustment"});
  const bool total = static_cast<bool>(spec["total"]);
  if (total == static_cast<bool>(spec["remaining"])) spec.Fail("takes exactly one of total and remaining");
  Quota quota{.name = meta.name,
              .requirements = ReadNodeRequirements(spec["requirements"]),
              .amount = spec[total ? "total" : "remaining"].Amount(),
              .resource = spec["resource"].String(spec["perNode"] || spec["perPod"] ? "" : kNodes),
              .per_node = spec["perNode"].Amount(),
              .per_pod = spec["perPod"].Amount(),
              .counts_running = total,
              .discount = ReadPriceChange(spec)};
  if (spec["perPod"] && total) spec["perPod"].Fail("goes with remaining, as the pods of running nodes are not counted");
  if (spec["perPod"] && quota.discount) spec["perPod"].Fail("cannot be part of a commitment");
  if (quota.discount &&
      (quota.discount->scale > 1'000'000 || (quota.discount->scale > 0 && quota.discount->offset > Money()))) {
    spec["priceAdjustment"].Fail("must lower the price; a NodeOverlay can raise one");
  }
  objects.quotas.Put(object, meta.name, std::move(quota));
}

void ReadSettings(Value object, const Meta& meta, Objects& objects) {
  const Value spec = object["spec"];
  spec.AllowOnly({"homeRegion", "ignorePreferences", "priorityCutoff", "impairedZones", "spreadsCountImpairedZones",
                  "spreadsCountSoldOutDomains", "defaultTopologySpreadConstraints", "policy"});
  SettingsRecord record{.name = meta.name, .home_region = spec["homeRegion"].String()};
  Settings& settings = record.settings;
  settings.ignore_preferences = spec["ignorePreferences"].Bool(settings.ignore_preferences);
  if (spec["priorityCutoff"]) settings.priority_cutoff = spec["priorityCutoff"].Int(0, std::numeric_limits<int>::min());
  settings.impaired_zones = spec["impairedZones"].Strings();
  settings.spreads_count_impaired_zones = spec["spreadsCountImpairedZones"].Bool(settings.spreads_count_impaired_zones);
  settings.spreads_count_sold_out_domains =
      spec["spreadsCountSoldOutDomains"].Bool(settings.spreads_count_sold_out_domains);
  for (const Value entry : spec["defaultTopologySpreadConstraints"].Items()) {
    entry.AllowOnly(
        {"topologyKey", "maxSkew", "whenUnsatisfiable", "minDomains", "nodeAffinityPolicy", "nodeTaintsPolicy"});
    settings.default_spreads.push_back(ReadSpread(entry));
  }
  ReadPolicy(spec["policy"], record);
  objects.settings.Put(object, meta.name, std::move(record));
}

absl::Status ApplySettings(const Objects& objects, Problem& problem) {
  if (objects.settings.empty()) return absl::OkStatus();
  const SettingsRecord& record = *objects.settings.begin();
  if (objects.settings.size() > 1) {
    return absl::InvalidArgumentError(fmt::format("Settings {} and {}: a cluster has one Settings object",
                                                  Printable(record.name),
                                                  Printable((objects.settings.begin() + 1)->name)));
  }
  problem.home_region = record.home_region;
  problem.settings = record.settings;
  for (const auto& [member, value] : record.policy_numbers) problem.policy.*member = value;
  if (record.part_replicas) problem.policy.part_replicas = *record.part_replicas;
  return absl::OkStatus();
}

}  // namespace stowage::manifests
