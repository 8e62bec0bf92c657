// ProvisioningRequests, with the PodTemplates that they name and the pods that consume them.
#include "core/problem/placeholders.h"
#include "kube/manifests/join.h"
#include "support/text/escape.h"

namespace stowage::manifests {
namespace {

constexpr std::string_view kCheckCapacity = "check-capacity.autoscaling.x-k8s.io";
constexpr std::string_view kAtomicScaleUp = "best-effort-atomic-scale-up.autoscaling.x-k8s.io";
// As long as Cluster Autoscaler keeps trying.
constexpr int kDefaultValidSeconds = 7 * 24 * 3600;
// A template may be applied, or be seen by its watch, after its request.
constexpr absl::Duration kTemplateGrace = absl::Minutes(1);

struct RequestRecord {
  std::string namespace_name;
  std::string name;
  RoomRequest request;                                 // without pods and consumers
  std::vector<std::pair<std::string, int>> templates;  // and counts
  std::string topology_key;
  absl::Time created;
};

RequestStatus ReadRequestStatus(Value object) {
  for (const auto& [type, phase] : {std::pair{"Failed", RequestPhase::kFailed},
                                    {"BookingExpired", RequestPhase::kExpired},
                                    {"Provisioned", RequestPhase::kProvisioned}}) {
    if (!ConditionHolds(object, type)) continue;
    const Value condition = FindCondition(object, type);
    return {phase, condition["lastTransitionTime"].Time(), condition["reason"].Verbatim(),
            condition["message"].Verbatim(), object["status"]["provisioningClassDetails"].StringMap()};
  }
  return {};
}

// Whether it is Stowage's to serve.
bool IsServed(Value object, const Meta& meta) {
  const Value spec = object["spec"].Required();
  const Value name = spec["provisioningClassName"].Required();
  if (!IsOneOf(name.Text(), {kCheckCapacity, kAtomicScaleUp})) {
    name.Warn(fmt::format("is neither {} nor {}, so the request is skipped", kCheckCapacity, kAtomicScaleUp));
    return false;
  }
  // That parameter names one Cluster Autoscaler.
  return !meta.deleting && spec["parameters"]["processorInstance"].Text().empty();
}

RequestRecord StoredRequest(Value object, const Meta& meta) {
  return {.namespace_name = meta.namespace_name,
          .name = meta.name,
          .request = {.uid = object["metadata"]["uid"].String(), .status = ReadRequestStatus(object)},
          .created = object["metadata"]["creationTimestamp"].Time(absl::InfiniteFuture())};
}

// Parameters are strings, even those that hold a number.
absl::Duration ReadValidity(Value parameters) {
  if (parameters["noRetry"].OneOf<bool>({{"false", false}, {"true", true}})) return absl::ZeroDuration();
  const Value seconds = parameters["ValidUntilSeconds"];
  const std::optional<int64_t> number = seconds ? internal::ParseInteger(seconds.Text()) : kDefaultValidSeconds;
  if (number.value_or(-1) < 0) seconds.FailExpecting("a number of seconds");
  return absl::Seconds(number.value_or(0));
}

void ReadProvisioningRequest(Value object, const Meta& meta, Objects& objects) {
  Table<RequestRecord>& table = objects.TableOf<RequestRecord>();
  if (!IsServed(object, meta)) return table.Erase(meta.Key());
  const Value spec = object["spec"];
  const Value parameters = spec["parameters"];
  WarnOfUnknownFields(spec, {"provisioningClassName", "podSets", "parameters"});
  WarnOfNearMisses(parameters, {"ValidUntilSeconds", "noRetry", "topologyKey"});
  RequestRecord record = StoredRequest(object, meta);
  record.request.may_buy = spec["provisioningClassName"].Text() == kAtomicScaleUp;
  record.request.valid_until = record.created + ReadValidity(parameters);
  record.topology_key = CanonicalKey(parameters["topologyKey"].Text());
  for (const Value set : spec["podSets"].Required().Items()) {
    record.templates.emplace_back(set["podTemplateRef"]["name"].Required().String(),
                                  set["count"].Required().Int(1, 1, kMaxReplicas));
  }
  if (record.templates.empty()) spec["podSets"].Fail("is empty");
  table.Put(object, meta.Key(), std::move(record));
}

void SalvageProvisioningRequest(Value object, const Meta& meta, Objects& objects, Fault& fault) {
  if (!IsServed(object, meta)) return;
  RequestRecord record = StoredRequest(object, meta);
  record.request.fault = fault.report.message;
  record.request.valid_until = absl::InfinitePast();
  objects.TableOf<RequestRecord>().Set(meta.Key(), std::move(record));
}

RoomRequest WithPods(const Objects& objects, const Admission& admission, const RequestRecord& record) {
  RoomRequest request = record.request;
  if (request.status.phase > RequestPhase::kProvisioned) return request;
  for (const auto& [name, count] : record.templates) {
    const Workload* source = objects.workloads.Find(WorkloadKey(record.namespace_name, {"PodTemplate", name}));
    if (source == nullptr) {
      request.fault = fmt::format("its PodTemplate {} is missing or cannot be read", text::Excerpt(name));
      request.valid_until = record.created + kTemplateGrace;
      request.pods.clear();
      break;
    }
    PodTemplate pod = source->pod;
    pod.pod_group_api.clear();  // its PodGroup is made with its pods
    PodSpec& spec = request.pods.emplace_back(RequestedPods{admission.Admit(pod), count}).spec;
    std::string& key = spec.group.topology_key;
    if (key.empty()) key = record.topology_key;
    if (!record.topology_key.empty() && key != record.topology_key)
      spec.unsupported.emplace_back("a second topology for one pod, from the parameter topologyKey, is not modelled");
  }
  return request;
}

void AddConsumers(const Objects& objects, std::map<std::string, RoomRequest>& requests) {
  for (const PodRecord& record : objects.pods) {
    if (record.finished || record.pod.terminating) continue;
    const PodTemplate& pod = objects.shapes[record.shape];
    const auto found = pod.request.empty() ? requests.end() : requests.find(pod.namespace_name + '/' + pod.request);
    if (found != requests.end()) found->second.consumers.push_back(pod.namespace_name + '/' + record.pod.name);
  }
}

// A plan buys for a pending request as the controller would, unless the input has the pods that it is for.
void PlanRequests(const Objects& objects, std::map<std::string, RoomRequest> requests, Problem& problem,
                  Warnings& warnings, std::vector<Fault>& clashes) {
  for (const Workload& workload : objects.workloads) {
    if (workload.replicas > 0) requests.erase(workload.pod.namespace_name + '/' + workload.pod.request);
  }
  int64_t replicas = 0;
  for (const PodSet& set : problem.pods) replicas += set.PendingCount();
  for (const auto& [key, request] : requests) {
    if (request.status.phase != RequestPhase::kPending || !request.consumers.empty()) continue;
    const std::string subject = "ProvisioningRequest " + text::Excerpt(key);
    if (!request.fault.empty() || !request.may_buy) {
      warnings.Add(fmt::format("{}: {}, so it is skipped", subject,
                               request.fault.empty() ? "its class buys nothing" : request.fault));
      continue;
    }
    for (size_t index = 0; index < request.pods.size(); ++index) {
      PodSet& set = problem.pods.emplace_back(core::PlaceholderSet(key, request, index));
      replicas += set.replicas = request.pods[index].count;
      problem.planning_only.push_back(fmt::format("{}/{}-*", set.namespace_name, set.name));
    }
    if (replicas <= kMaxReplicas) continue;
    const std::string message = fmt::format("{}: its pods take the input past the limit of {}", subject, kMaxReplicas);
    return clashes.push_back({{"ProvisioningRequest", key, message}});
  }
}

}  // namespace

void JoinRequests(const Objects& objects, Joining how, Manifests& manifests, Warnings& warnings,
                  std::vector<Fault>& clashes) {
  const std::vector<RequestRecord> records = objects.All<RequestRecord>();
  if (records.empty()) return;
  const Admission admission(objects, how.live, warnings);
  std::map<std::string, RoomRequest> requests;
  for (const RequestRecord& record : records)
    requests[record.namespace_name + '/' + record.name] = WithPods(objects, admission, record);
  AddConsumers(objects, requests);
  if (how.live) {
    manifests.requests = std::move(requests);
  } else {
    PlanRequests(objects, std::move(requests), manifests.problem, warnings, clashes);
  }
}

extern const Reader kProvisioningRequestReader = {ReadProvisioningRequest, kIn<&Objects::TableOf<RequestRecord>>,
                                                  SalvageProvisioningRequest};

}  // namespace stowage::manifests
