#include "kube/controller/claim_object.h"

#include <array>

#include "kube/controller/names.h"
#include "providers/common/taints.h"
#include "support/text/json.h"

namespace stowage::controller {
namespace {

using document::Value;
using text::Json;

constexpr std::array<std::string_view, 5> kPhaseNames = {"Launching", "Booting", "Ready", "Draining", "Terminating"};

template <typename Enum, typename Namer>
Enum ReadEnum(Value word, Enum last, Namer name_of) {
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    if (word.Required().Text() == name_of(static_cast<Enum>(i))) return static_cast<Enum>(i);
  }
  word.Fail("is not a value that this release knows");
  return last;
}

std::optional<absl::Duration> ReadSpan(Value span) { return span ? std::optional(span.Duration()) : std::nullopt; }

std::optional<LaunchFailure> ReadLaunchFailure(Value failure) {
  if (!failure) return std::nullopt;
  return LaunchFailure{.workloads = failure["workloads"].Strings(),
                       .workload_failures = failure["workloadFailures"].Int(),
                       .pool_failures = failure["poolFailures"].Int(),
                       .next_try = failure["nextTry"].Time(),
                       .settings = failure["settings"].String(),
                       .message = failure["message"].String()};
}

Offering ReadOffering(Value entry) {
  Offering offering{.id = entry["id"].String(),
                    .instance_type = entry["instanceType"].String(),
                    .region = entry["region"].String(),
                    .zone = entry["zone"].String(),
                    .capacity_type = entry["capacityType"].String(),
                    .price_per_hour = entry["pricePerHour"].Dollars(),
                    .node_class = entry["nodeClass"].String(),
                    .labels = entry["labels"].StringMap(),
                    .capacity = entry["capacity"].Amounts(),
                    .allocatable = entry["allocatable"].Amounts()};
  if (entry["available"]) offering.available = static_cast<int64_t>(entry["available"].Number());
  return offering;
}

// Leaves out what is empty, so that the object reads well.
class Fields {
 public:
  Fields& Set(std::string_view key, const Json& value) {
    const std::string& text = value.text();
    if (text != "\"\"" && text != "{}" && text != "[]" && text != "false") json_.Set(key, value);
    return *this;
  }
  Fields& SetTime(std::string_view key, absl::Time time) {
    if (time == absl::InfinitePast() || time == absl::InfiniteFuture()) return *this;
    return Set(key, absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", time, absl::UTCTimeZone()));
  }
  Fields& SetSpan(std::string_view key, std::optional<absl::Duration> span) {
    if (!span) return *this;
    if (*span == absl::ZeroDuration()) return Set(key, "0s");
    return Set(key, *span == absl::InfiniteDuration() ? "Never" : absl::FormatDuration(*span));
  }
  const Json& json() const { return json_; }

 private:
  Json json_ = Json::Object();
};

Json OfferingJson(const Offering& offering) {
  Fields fields;
  fields.Set("id", offering.id)
      .Set("instanceType", offering.instance_type)
      .Set("region", offering.region)
      .Set("zone", offering.zone)
      .Set("capacityType", offering.capacity_type)
      .Set("pricePerHour", offering.price_per_hour.ToString())
      .Set("nodeClass", offering.node_class)
      .Set("labels", Json::StringMap(offering.labels))
      .Set("capacity", Json::Amounts(offering.capacity))
      .Set("allocatable", Json::Amounts(offering.allocatable));
  if (offering.available) fields.Set("available", *offering.available);
  return fields.json();
}

Json SpecJson(const Claim& claim) {
  Json offerings = Json::Array();
  for (const Offering& offering : claim.offerings) offerings.Push(OfferingJson(offering));
  Json taints = Json::Array();
  for (const Taint& taint : claim.taints) {
    taints.Push(Fields()
                    .Set("key", taint.key)
                    .Set("value", taint.value)
                    .Set("effect", providers::EffectName(taint.effect))
                    .json());
  }
  Fields expected;
  expected.Set("capacity", Json::Amounts(claim.capacity)).Set("allocatable", Json::Amounts(claim.allocatable));
  return Fields()
      .Set("pool", claim.pool)
      .Set("uid", claim.uid)
      .Set("attempt", claim.attempt)
      .Set("labels", Json::StringMap(claim.labels))
      .Set("taints", taints)
      .Set("hugepages", Json::Amounts(claim.hugepages))
      .Set("offerings", offerings)
      .Set("expected", expected.json())
      .Set("requests", Json::Amounts(claim.requests))
      .SetSpan("expireAfter", claim.expire_after)
      .SetSpan("terminationGracePeriod", claim.termination_grace_period)
      .json();
}

Json LaunchFailureJson(const std::optional<LaunchFailure>& failure) {
  if (!failure) return Json::Object();
  return Fields()
      .Set("workloads", Json::Strings(failure->workloads))
      .Set("workloadFailures", failure->workload_failures)
      .Set("poolFailures", failure->pool_failures)
      .SetTime("nextTry", failure->next_try)
      .Set("settings", failure->settings)
      .Set("message", failure->message)
      .json();
}

Json StatusJson(const Claim& claim, const Conditions& conditions) {
  return Fields()
      .Set("revision", claim.revision)
      .Set("phase", NameOf(claim.phase))
      .SetTime("created", claim.created)
      .SetTime("phaseSince", claim.phase_since)
      .Set("providerID", claim.machine_id)
      .Set("nodeName", claim.node)
      .Set("pods", Json::Strings(claim.pods))
      .Set("atRisk", claim.at_risk)
      .Set("cause", claim.cause ? stowage::NameOf(*claim.cause) : "")
      .SetTime("deadline", claim.deadline)
      .Set("evicting", claim.evicting)
      .Set("outOfSight", claim.out_of_sight)
      .Set("failure", LaunchFailureJson(claim.failure))
      .Set("conditions", ConditionsJson(conditions))
      .json();
}

}  // namespace

std::string_view NameOf(ClaimPhase phase) { return kPhaseNames.at(static_cast<size_t>(phase)); }

ClaimObject ReadClaimObject(Value object) {
  const Value metadata = object["metadata"];
  const Value spec = object["spec"];
  const Value status = object["status"];
  Claim claim{
      .name = metadata["name"].String(),
      .uid = spec["uid"].String(),
      .attempt = spec["attempt"].Int(1, 1),
      .revision = status["revision"].Int(),
      .pool = spec["pool"].String(),
      .phase = ReadEnum(status["phase"], ClaimPhase::kTerminating, [](ClaimPhase each) { return NameOf(each); }),
      .created = status["created"].Time(),
      .phase_since = status["phaseSince"].Time(),
      .labels = spec["labels"].StringMap(),
      .hugepages = spec["hugepages"].Amounts(),
      .capacity = spec["expected"]["capacity"].Amounts(),
      .allocatable = spec["expected"]["allocatable"].Amounts(),
      .requests = spec["requests"].Amounts(),
      .pods = status["pods"].Strings(),
      .machine_id = status["providerID"].String(),
      .node = status["nodeName"].String(),
      .at_risk = status["atRisk"].Bool(),
      .deadline = status["deadline"].Time(absl::InfiniteFuture()),
      .released = static_cast<bool>(metadata["deletionTimestamp"]),
      .expire_after = ReadSpan(spec["expireAfter"]),
      .termination_grace_period = ReadSpan(spec["terminationGracePeriod"]),
      .evicting = status["evicting"].Bool(),
      .out_of_sight = status["outOfSight"].Bool(),
      .failure = ReadLaunchFailure(status["failure"])};
  for (const Value entry : spec["offerings"].Items()) claim.offerings.push_back(ReadOffering(entry));
  for (const Value taint : spec["taints"].Items()) {
    claim.taints.push_back(
        {taint["key"].String(), taint["value"].String(), providers::ReadEffect(taint["effect"].Required())});
  }
  if (status["cause"]) {
    claim.cause = ReadEnum(status["cause"], RemovalCause::kUnderutilized,
                           [](RemovalCause each) { return stowage::NameOf(each); });
  }
  return {.claim = std::move(claim),
          .metadata = metadata.Json(),
          .object_uid = metadata["uid"].String(),
          .template_hash = metadata["annotations"][kTemplateHashAnnotation].String(),
          .has_other_hash = static_cast<bool>(metadata["annotations"][kAnyTemplateHash]),
          .resource_version = metadata["resourceVersion"].String(),
          .finalizers = metadata["finalizers"].Strings(),
          .conditions = ReadConditions(object)};
}

absl::StatusOr<ClaimObject> ParseClaim(absl::StatusOr<std::string> reply) {
  if (!reply.ok()) return reply.status();
  ClaimObject object;
  absl::Status status =
      document::Parse("NodeClaim", *std::move(reply), [&](Value root) { object = ReadClaimObject(root); });
  if (!status.ok()) return status;
  return object;
}

std::string ClaimJson(const Claim& claim, const Json& metadata, const Conditions& conditions) {
  return Json::Object({{"apiVersion", kNodeClaims.api_version},
                       {"kind", kNodeClaims.kind},
                       {"metadata", metadata},
                       {"spec", SpecJson(claim)},
                       {"status", StatusJson(claim, conditions)}})
      .text();
}

Json NewClaimMetadata(const Claim& claim, const std::string& template_hash) {
  return Fields()
      .Set("name", claim.name)
      .Set("annotations", Fields().Set(kTemplateHashAnnotation, template_hash).json())
      .Set("finalizers", Json::Array({kFinalizer}))
      .json();
}

}  // namespace stowage::controller
