// Reads the scenario file that docs/simulator.md describes.
#include "providers/common/scope.h"
#include "sim/check.h"
#include "sim/defaults.h"
#include "support/document/document.h"
#include "support/text/escape.h"

namespace stowage {
namespace sim {
namespace {

using document::Value;
using providers::ReadScope;
using Kind = ScenarioEvent::Kind;

double ReadChance(Value value) {
  const double chance = value.Number();
  if (!(chance >= 0 && chance <= 1)) value.FailExpecting("a chance from 0 to 1");
  return chance;
}

int ReadCount(Value value) { return value ? value.Int() : ScenarioEvent::kUnsetCount; }

std::string ReadWorkload(Value body) {
  const std::string name = body["workload"].Required().String();
  return name.find('/') == std::string::npos ? "default/" + name : name;
}

void ReadInto(CountOrPercent& setting, Value value) {
  if (!value) return;
  const std::string_view text = value.Text();
  const bool percent = text.ends_with('%');
  const int64_t amount = percent ? internal::ParseInteger(text.substr(0, text.size() - 1)).value_or(-1) : value.Int();
  if (percent && (amount < 0 || amount > 100)) return value.FailExpecting("a count, or a whole percentage up to 100%");
  setting = {static_cast<int>(amount), percent};
}

ScenarioEvent ReadHappening(Value body) {
  const std::string_view kind = body.key();
  if (kind == "scale") {
    body.AllowOnly({"workload", "replicas"});
    return {.kind = Kind::kScale, .workload = ReadWorkload(body), .count = body["replicas"].Required().Int()};
  }
  if (kind == "arrive") {
    body.AllowOnly({"workload", "pods", "for"});
    return {.kind = Kind::kArrive,
            .workload = ReadWorkload(body),
            .count = ReadCount(body["pods"]),
            .duration = body["for"].Duration(kUnsetDuration)};
  }
  if (kind == "roll") {
    body.AllowOnly({"workload", "maxSurge", "maxUnavailable"});
    ScenarioEvent roll{.kind = Kind::kRoll, .workload = ReadWorkload(body)};
    ReadInto(roll.max_surge, body["maxSurge"]);
    ReadInto(roll.max_unavailable, body["maxUnavailable"]);
    return roll;
  }
  if (kind == "stockOut") {
    body.AllowOnly({"instanceType", "region", "zone", "capacityType", "labels", "for"});
    return {.kind = Kind::kStockOut, .duration = body["for"].Duration(kUnsetDuration), .scope = ReadScope(body)};
  }
  if (kind == "price") {
    body.AllowOnly({"instanceType", "region", "zone", "capacityType", "labels", "percent"});
    return {.kind = Kind::kPrice,
            .scope = ReadScope(body),
            .price = {.scale = int64_t{body["percent"].Required().Int()} * 10'000}};
  }
  if (kind == "interrupt") {
    body.AllowOnly({"instanceType", "region", "zone", "labels", "machines", "notice"});
    return {.kind = Kind::kInterrupt,
            .count = ReadCount(body["machines"]),
            .duration = body["notice"].Duration(kUnsetDuration),
            .scope = ReadScope(body)};
  }
  if (kind == "zoneOutage" || kind == "regionOutage") {
    const bool zonal = kind == "zoneOutage";
    const std::string_view place = zonal ? "zone" : "region";
    body.AllowOnly({place, "for"});
    return {.kind = zonal ? Kind::kZoneOutage : Kind::kRegionOutage,
            .duration = body["for"].Duration(kUnsetDuration),
            .place = body[place].Required().String()};
  }
  if (kind == "faults") {
    body.AllowOnly({"throttled", "lostReply", "outOfCapacity", "neverBoots", "lostWrite", "stuckPod"});
    return {.kind = Kind::kFaults,
            .faults = {ReadChance(body["throttled"]), ReadChance(body["lostReply"]), ReadChance(body["outOfCapacity"]),
                       ReadChance(body["neverBoots"])},
            .lost_writes = ReadChance(body["lostWrite"]),
            .stuck_pods = ReadChance(body["stuckPod"])};
  }
  body.AllowOnly({"for"});
  return {.kind = Kind::kCrash, .duration = body["for"].Duration(kUnsetDuration)};
}

ScenarioEvent ReadEvent(Value entry) {
  entry.AllowOnly({"at", "scale", "arrive", "roll", "stockOut", "price", "interrupt", "zoneOutage", "regionOutage",
                   "faults", "crash"});
  ScenarioEvent event;
  int happenings = 0;
  for (const Value field : entry.Fields()) {
    if (field.key() == "at") continue;
    event = ReadHappening(field);
    ++happenings;
  }
  if (happenings != 1) entry.Fail("an event has `at` and one thing that happens, such as `scale`");
  event.at = entry["at"].Required().Duration();
  return event;
}

void ReadInto(absl::Duration& setting, Value value) { setting = value.Duration(setting); }

void ReadProvisioner(Value settings, ProvisionerOptions& options) {
  settings.AllowOnly({"batchIdle", "batchMax", "consolidationInterval", "registrationTimeout", "placementTimeout",
                      "evictionCharge", "minSavingPercent", "paybackHorizon", "orderDeletions", "shunNodes"});
  ReadInto(options.batch_idle, settings["batchIdle"]);
  ReadInto(options.batch_max, settings["batchMax"]);
  ReadInto(options.consolidation_interval, settings["consolidationInterval"]);
  ReadInto(options.registration_timeout, settings["registrationTimeout"]);
  ReadInto(options.placement_timeout, settings["placementTimeout"]);
  ReadInto(options.payback_horizon, settings["paybackHorizon"]);
  options.order_deletions = settings["orderDeletions"].Bool(options.order_deletions);
  options.shun_nodes = settings["shunNodes"].Bool(options.shun_nodes);
  ConsolidateOptions& consolidate = options.consolidate;
  consolidate.eviction_charge = settings["evictionCharge"].Dollars(consolidate.eviction_charge);
  consolidate.min_saving_percent = settings["minSavingPercent"].Int(consolidate.min_saving_percent, 0, 100);
}

void ReadRoot(Value root, Scenario& scenario) {
  root.AllowOnly(
      {"duration", "sampleEvery", "seed", "podStartup", "podShutdown", "steering", "cloud", "provisioner", "events"});
  ReadInto(scenario.duration, root["duration"].Required());
  ReadInto(scenario.sample_interval, root["sampleEvery"]);
  ReadInto(scenario.pod_startup, root["podStartup"]);
  ReadInto(scenario.pod_shutdown, root["podShutdown"]);
  if (root["steering"]) {
    scenario.steering = root["steering"].OneOf<std::optional<Steering>>({{"reserve", Steering::kReserve},
                                                                         {"nominate", Steering::kNominate},
                                                                         {"bind", Steering::kBind},
                                                                         {"none", Steering::kNone},
                                                                         {"exact", std::nullopt}});
  }
  scenario.cloud.seed = root["seed"].Int();
  const Value cloud = root["cloud"];
  cloud.AllowOnly({"bootDelay", "bootJitter", "listingDelay", "terminationDelay", "callDelay", "hidden"});
  ReadInto(scenario.cloud.boot_delay, cloud["bootDelay"]);
  ReadInto(scenario.cloud.boot_jitter, cloud["bootJitter"]);
  ReadInto(scenario.cloud.listing_delay, cloud["listingDelay"]);
  ReadInto(scenario.cloud.termination_delay, cloud["terminationDelay"]);
  ReadInto(scenario.call_delay, cloud["callDelay"]);
  scenario.hidden = cloud["hidden"].Amounts();
  ReadProvisioner(root["provisioner"], scenario.provisioner);
  for (const Value entry : root["events"].Items()) scenario.events.push_back(ReadEvent(entry));
}

}  // namespace
}  // namespace sim

absl::StatusOr<Scenario> ParseScenario(std::string_view name, std::string text, Problem problem) {
  Scenario scenario{.problem = std::move(problem)};
  int documents = 0;
  absl::Status status = document::Parse(name, std::move(text), [&](document::Value root) {
    if (++documents > 1) root.Fail("a scenario is one document");
    sim::ReadRoot(root, scenario);
  });
  if (!status.ok()) return status;
  sim::FillDefaults(scenario);
  status = documents == 0 ? absl::InvalidArgumentError("the scenario is empty") : sim::CheckScenario(scenario);
  status.Update(Provisioner::Create(scenario.provisioner).status());
  if (!status.ok()) return absl::InvalidArgumentError(text::Excerpt(name) + ": " + std::string(status.message()));
  return scenario;
}

}  // namespace stowage
