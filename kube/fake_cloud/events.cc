#include "kube/fake_cloud/events.h"

#include <utility>

#include "kube/client/api.h"
#include "providers/common/scope.h"
#include "providers/common/taints.h"

namespace stowage::fake_cloud {
namespace {

using kube::Timestamp;
using text::Json;

using Kind = Event::Kind;

void ReadLaunch(document::Value line, Event& event) {
  event.machine = {.id = event.machine.id,
                   .name = line["claim"].Required().String(),
                   .pool = line["pool"].String(),
                   .idempotency_key = line["token"].String(),
                   .offering_id = line["offering"].Required().String(),
                   .instance_type = line["instanceType"].String(),
                   .region = line["region"].String(),
                   .zone = line["zone"].String(),
                   .capacity_type = line["capacityType"].String(),
                   .launched = event.time};
  const document::Value node = line["node"].Required();
  event.node = {node["labels"].StringMap(), {}, node["capacity"].Amounts(), node["allocatable"].Amounts()};
  for (const document::Value taint : node["taints"].Items()) {
    event.node.taints.push_back(
        {taint["key"].String(), taint["value"].String(), providers::ReadEffect(taint["effect"])});
  }
}

void ReadDelays(document::Value line, Event& event) {
  line.AllowOnly({"event", "launch", "boot", "resources", "shutdown"});
  if (line["launch"]) event.launch_delay = line["launch"].Duration();
  if (line["boot"]) event.boot_delay = line["boot"].Duration();
  if (line["resources"]) event.resources_delay = line["resources"].Duration();
  if (line["shutdown"]) event.shutdown_delay = line["shutdown"].Duration();
}

Inspection ReadInspection(document::Value line) {
  line.AllowOnly({"event", "selections", "findings"});
  Inspection inspection;
  for (const document::Value each : line["selections"].Items()) {
    each.AllowOnly({"kind", "id", "provider", "region", "details"});
    inspection.selections.push_back({each["kind"].Required().String(), each["id"].Required().String(),
                                     each["provider"].String(), each["region"].String(), each["details"].StringMap()});
  }
  for (const document::Value each : line["findings"].Items()) {
    each.AllowOnly({"check", "verdict", "message", "remedy", "provider", "region"});
    using Verdict = Finding::Verdict;
    inspection.findings.push_back(
        {each["check"].Required().String(),
         each["verdict"].OneOf<Verdict>(
             {{"fault", Verdict::kFault}, {"warning", Verdict::kWarning}, {"sound", Verdict::kSound}}),
         each["message"].String(), each["remedy"].String(), each["provider"].String(), each["region"].String()});
  }
  return inspection;
}

Event ReadEvent(document::Value line) {
  Event event{.kind = line["event"].Required().OneOf<Kind>({{"launch", Kind::kLaunch},
                                                            {"boot", Kind::kBoot},
                                                            {"register", Kind::kRegister},
                                                            {"notice", Kind::kNotice},
                                                            {"terminate", Kind::kTerminate},
                                                            {"sell-out", Kind::kSellOut},
                                                            {"restock", Kind::kRestock},
                                                            {"interrupt", Kind::kInterrupt},
                                                            {"lose", Kind::kLose},
                                                            {"hide", Kind::kHide},
                                                            {"show", Kind::kShow},
                                                            {"delays", Kind::kDelays},
                                                            {"inspection", Kind::kInspection}})};
  if (event.kind == Kind::kSellOut || event.kind == Kind::kRestock) {
    line.AllowOnly({"event", "instanceType", "region", "zone", "capacityType", "labels"});
    event.scope = providers::ReadScope(line);
    return event;
  }
  if (event.kind == Kind::kInspection) {
    event.inspection = ReadInspection(line);
    return event;
  }
  if (event.kind == Kind::kDelays) {
    ReadDelays(line, event);
    return event;
  }
  event.machine.id = line["machine"].Required().String();
  if (event.kind == Kind::kLose || event.kind == Kind::kHide || event.kind == Kind::kShow) {
    line.AllowOnly({"event", "machine"});
  } else if (event.kind == Kind::kInterrupt) {
    line.AllowOnly({"event", "machine", "notice"});
    event.notice = line["notice"].Duration(absl::Minutes(2));
    if (event.notice > absl::Hours(24 * 365)) line["notice"].FailExpecting("at most a year");
  } else {
    event.time = line["time"].Required().Time();
    if (event.kind == Kind::kNotice) event.ends = line["ends"].Required().Time();
    if (event.kind == Kind::kLaunch) ReadLaunch(line, event);
  }
  return event;
}

Json LineAbout(const Machine& machine, std::string_view event, absl::Time time) {
  return Json::Object({{"event", event}, {"time", Timestamp(time)}, {"machine", machine.id}, {"claim", machine.name}});
}

}  // namespace

absl::StatusOr<Event> ParseEvent(const std::string& place, std::string line) {
  std::vector<Event> events;
  absl::Status status =
      document::Parse(place, std::move(line), [&](document::Value root) { events.push_back(ReadEvent(root)); });
  if (!status.ok()) return status;
  if (events.size() != 1) return absl::InvalidArgumentError(place + ": expected one JSON object");
  return std::move(events.front());
}

std::string LaunchLine(const Machine& machine, Money price_per_hour, const NodeFacts& node) {
  return LineAbout(machine, "launch", machine.launched)
      .Set("token", machine.idempotency_key)
      .Set("pool", machine.pool)
      .Set("offering", machine.offering_id)
      .Set("instanceType", machine.instance_type)
      .Set("region", machine.region)
      .Set("zone", machine.zone)
      .Set("capacityType", machine.capacity_type)
      .Set("pricePerHour", Json::Raw(price_per_hour.ToString()))
      .Set("node", Json::Object({{"labels", Json::StringMap(node.labels)},
                                 {"taints", providers::TaintsJson(node.taints)},
                                 {"capacity", Json::Amounts(node.capacity)},
                                 {"allocatable", Json::Amounts(node.allocatable)}}))
      .text();
}

std::string BootLine(const Machine& machine, absl::Time now) { return LineAbout(machine, "boot", now).text(); }

std::string RegisterLine(const Machine& machine, absl::Time now) { return LineAbout(machine, "register", now).text(); }

std::string NoticeLine(const Machine& machine, absl::Time now, absl::Time ends) {
  return LineAbout(machine, "notice", now).Set("ends", Timestamp(ends)).text();
}

std::string TerminateLine(const Machine& machine, absl::Time now, std::string_view cause) {
  return LineAbout(machine, "terminate", now).Set("cause", cause).text();
}

}  // namespace stowage::fake_cloud
