#include "kube/fake_cloud/objects.h"

#include <algorithm>
#include <utility>

#include "kube/client/api.h"
#include "providers/common/taints.h"

namespace stowage::fake_cloud {
namespace {

using kube::Timestamp;
using text::Json;

constexpr int kLeaseSeconds = 40;
constexpr std::string_view kKubeletsConditions[] = {"PodReadyToStartContainers", "Initialized", "ContainersReady",
                                                    "Ready"};

template <typename T>
absl::StatusOr<T> ReadObject(const std::string& key, std::string&& json, T (*read)(document::Value)) {
  T object;
  absl::Status status = document::Parse(key, std::move(json), [&](document::Value root) { object = read(root); });
  if (!status.ok()) return status;
  return object;
}

bool IsTrue(document::Value object, std::string_view condition) {
  return object["status"]["conditions"].ItemWith("type", condition)["status"].Text() == "True";
}

SeenNode NodeIn(document::Value node) {
  return {node["metadata"]["uid"].String(), node["spec"]["providerID"].String(), IsTrue(node, "Ready")};
}

SeenPod PodIn(document::Value object) {
  const document::Value metadata = object["metadata"];
  SeenPod pod{.uid = metadata["uid"].String(),
              .version = metadata["resourceVersion"].String(),
              .node = object["spec"]["nodeName"].String()};
  const std::string_view phase = object["status"]["phase"].Text();
  const bool ended = phase == "Succeeded" || phase == "Failed";
  if (pod.node.empty()) return pod;
  if (metadata["deletionTimestamp"]) {
    pod.killed_at = metadata["deletionTimestamp"].Time();
    pod.grace = ended ? absl::ZeroDuration() : absl::Seconds(metadata["deletionGracePeriodSeconds"].Int());
    pod.end_awaited = !ended && !metadata["finalizers"].Items().empty();
    if (pod.end_awaited || metadata["deletionGracePeriodSeconds"].Text() != "0") pod.need = SeenPod::Need::kFinish;
    return pod;
  }
  for (const document::Value gate : object["spec"]["readinessGates"].Items()) {
    pod.gates_open = pod.gates_open && IsTrue(object, gate["conditionType"].Text());
  }
  if (ended || (phase == "Running" && IsTrue(object, "Ready") == pod.gates_open)) return pod;
  pod.need = SeenPod::Need::kRun;
  for (const document::Value container : object["spec"]["containers"].Items()) {
    pod.containers.push_back({container["name"].String(), container["image"].String()});
  }
  for (const document::Value condition : object["status"]["conditions"].Items()) {
    if (std::count(std::begin(kKubeletsConditions), std::end(kKubeletsConditions), condition["type"].Text()) == 0) {
      pod.others_conditions.push_back(condition.Json());
    }
  }
  return pod;
}

SeenClaim ClaimIn(document::Value claim) {
  const document::Value expected = claim["spec"]["expected"];
  return {claim["status"]["providerID"].String(),
          LateOf(expected["capacity"].Amounts(), expected["allocatable"].Amounts())};
}

bool IsLate(std::string_view name) {
  return name.find('/') != std::string_view::npos && !name.starts_with(kAttachLimitPrefix);
}

Json AmountsAtBoot(const Resources& all) {
  Resources early;
  for (const auto& [name, amount] : all) {
    if (!IsLate(name)) early[name] = amount;
  }
  return Json::Amounts(early);
}

Json Condition(std::string_view type, bool holds, absl::Time now) {
  return Json::Object({{"type", type}, {"status", holds ? "True" : "False"}, {"lastTransitionTime", Timestamp(now)}});
}

Json HealthyConditions(absl::Time now) {
  Json conditions = Json::Array();
  for (const std::string_view type : {"MemoryPressure", "DiskPressure", "PIDPressure", "Ready"}) {
    conditions.Push(Condition(type, type == "Ready", now).Set("lastHeartbeatTime", Timestamp(now)));
  }
  return conditions;
}

std::string StatusPatch(std::string_view precondition, const std::string& value, const Json& status) {
  return Json::Object({{"metadata", Json::Object({{precondition, value}})}, {"status", status}}).text();
}

}  // namespace

absl::StatusOr<SeenNode> ReadNode(const std::string& key, std::string json) {
  return ReadObject("Node " + key, std::move(json), NodeIn);
}

absl::StatusOr<SeenPod> ReadPod(const std::string& key, std::string json) {
  return ReadObject("Pod " + key, std::move(json), PodIn);
}

absl::StatusOr<SeenClaim> ReadClaim(const std::string& key, std::string json) {
  return ReadObject("NodeClaim " + key, std::move(json), ClaimIn);
}

LateResources LateOf(const Resources& capacity, const Resources& allocatable) {
  LateResources late;
  for (const auto& [name, amount] : allocatable) {
    if (!IsLate(name) || name.starts_with(kDevicesPrefix)) continue;
    late.allocatable[name] = amount;
    late.capacity[name] = std::max(capacity.Get(name), amount);
  }
  return late;
}

std::string NewNode(const Host& host, absl::Time now) {
  const NodeFacts& node = *host.node;
  return Json::Object(
             {{"apiVersion", "v1"},
              {"kind", "Node"},
              {"metadata", Json::Object({{"name", host.name}, {"labels", Json::StringMap(node.labels)}})},
              {"spec", Json::Object({{"providerID", host.id}, {"taints", providers::TaintsJson(node.taints)}})},
              {"status", Json::Object({{"capacity", AmountsAtBoot(node.capacity)},
                                       {"allocatable", AmountsAtBoot(node.allocatable)},
                                       {"conditions", HealthyConditions(now)},
                                       {"nodeInfo", Json::Object({{"kubeletVersion", "fake"}})}})}})
      .text();
}

std::string NewLease(const std::string& node, const std::string& node_uid, absl::Time now) {
  const Json owner = Json::Object({{"apiVersion", "v1"}, {"kind", "Node"}, {"name", node}, {"uid", node_uid}});
  return Json::Object({{"apiVersion", kube::kLeases.api_version},
                       {"kind", kube::kLeases.kind},
                       {"metadata", Json::Object({{"name", node}, {"ownerReferences", Json::Array().Push(owner)}})},
                       {"spec", Json::Object({{"holderIdentity", node},
                                              {"leaseDurationSeconds", kLeaseSeconds},
                                              {"renewTime", Timestamp(now)}})}})
      .text();
}

std::string DeleteAtOnce(const std::string& uid) {
  return Json::Object({{"gracePeriodSeconds", 0}, {"preconditions", Json::Object({{"uid", uid}})}}).text();
}

std::string NodeReadyPatch(const std::string& uid, absl::Time now) {
  return StatusPatch("uid", uid, Json::Object({{"conditions", HealthyConditions(now)}}));
}

std::string NodeSilentPatch(const std::string& uid, absl::Time now) {
  const Json ready = Json::Object({{"type", "Ready"},
                                   {"status", "Unknown"},
                                   {"reason", "NodeStatusUnknown"},
                                   {"lastTransitionTime", Timestamp(now)}});
  return StatusPatch("uid", uid, Json::Object({{"conditions", Json::Array().Push(ready)}}));
}

std::string NodeResourcesPatch(const std::string& uid, const LateResources& resources) {
  return StatusPatch("uid", uid,
                     Json::Object({{"capacity", Json::Amounts(resources.capacity)},
                                   {"allocatable", Json::Amounts(resources.allocatable)}}));
}

std::string LeasePatch(absl::Time now) {
  return Json::Object({{"spec", Json::Object({{"renewTime", Timestamp(now)}})}}).text();
}

std::string PodRunningPatch(const SeenPod& pod, absl::Time now) {
  // A merge patch replaces a list whole.
  Json conditions = Json::Array();
  for (const std::string& each : pod.others_conditions) conditions.Push(Json::Raw(each));
  for (const std::string_view type : kKubeletsConditions) {
    conditions.Push(Condition(type, type != "Ready" || pod.gates_open, now));
  }
  const Json running = Json::Object({{"running", Json::Object({{"startedAt", Timestamp(now)}})}});
  Json containers = Json::Array();
  for (const SeenPod::Container& each : pod.containers) {
    containers.Push(Json::Object(
        {{"name", each.name}, {"image", each.image}, {"ready", true}, {"started", true}, {"state", running}}));
  }
  return StatusPatch("resourceVersion", pod.version,
                     Json::Object({{"phase", "Running"},
                                   {"startTime", Timestamp(now)},
                                   {"conditions", conditions},
                                   {"containerStatuses", containers}}));
}

std::string PodEndedPatch(const SeenPod& pod) {
  return StatusPatch("resourceVersion", pod.version, Json::Object({{"phase", "Failed"}}));
}

}  // namespace stowage::fake_cloud
