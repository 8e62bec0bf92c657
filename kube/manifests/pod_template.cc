#include "kube/manifests/pod_template.h"

#include "kube/kinds/names.h"
#include "kube/manifests/devices.h"

namespace stowage::manifests {
namespace {

// Beside kPlacementFields.
const Words kFieldsRead = {"containers",        "initContainers",   "nodeName",    "volumes",
                           "resources",         "resourceClaims",   "overhead",    "priority",
                           "priorityClassName", "runtimeClassName", "hostNetwork", "schedulingGates",
                           "schedulingGroup",   "workloadRef"};

// The rest of a PodSpec.
const Words kFieldsWithoutBearing = {"restartPolicy",
                                     "terminationGracePeriodSeconds",
                                     "dnsPolicy",
                                     "securityContext",
                                     "serviceAccount",
                                     "serviceAccountName",
                                     "schedulerName",
                                     "enableServiceLinks",
                                     "preemptionPolicy",
                                     "automountServiceAccountToken",
                                     "imagePullSecrets",
                                     "activeDeadlineSeconds",
                                     "dnsConfig",
                                     "ephemeralContainers",
                                     "hostAliases",
                                     "hostIPC",
                                     "hostPID",
                                     "hostUsers",
                                     "hostname",
                                     "hostnameOverride",
                                     "os",
                                     "readinessGates",
                                     "setHostnameAsFQDN",
                                     "shareProcessNamespace",
                                     "subdomain"};

void CheckFieldNames(Value pod_spec, Unknowns unknowns) {
  for (const Value field : pod_spec.Fields()) {
    const std::string_view key = field.key();
    if (IsOneOf(key, kFieldsRead) || IsOneOf(key, kPlacementFields) || IsOneOf(key, kFieldsWithoutBearing)) continue;
    std::string hint = document::Suggestion(key, kPlacementFields);
    if (hint.empty()) hint = document::Suggestion(key, kFieldsRead);
    if (!hint.empty()) {
      unknowns.Flag(field, "is not a known field" + hint);
    } else if (IsOneOf(key, {"nodeAffinity", "podAffinity", "podAntiAffinity"})) {
      unknowns.Flag(field, "belongs under `affinity`");
    } else {
      field.Warn("is not a known field, and is ignored" + document::Suggestion(key, kFieldsWithoutBearing));
    }
  }
}

void CheckContainerFieldNames(Value container, Unknowns unknowns) {
  for (const Value field : container.Fields()) {
    const std::string_view key = field.key();
    if (IsOneOf(key, {"name", "image", "resources", "ports"})) continue;
    if (IsOneOf(key, {"requests", "limits"})) {
      unknowns.Flag(field, "belongs under `resources`");
    } else if (IsOneOf(key, kPlacementFields)) {
      unknowns.Flag(field, "belongs beside `containers`, not in one");
    } else if (const std::string hint = document::Suggestion(key, {"resources", "ports"}); !hint.empty()) {
      unknowns.Flag(field, "is not a known field" + hint);
    }
  }
  unknowns.AllowOnly(container["resources"], {"requests", "limits", "claims"});
}

void ReadHostPorts(Value container, PodTemplate& pod) {
  constexpr int kLastPort = 65535;
  for (const Value entry : container["ports"].Items()) {
    WarnOfUnknownFields(entry, {"containerPort", "name", "protocol", "hostPort", "hostIP"});
    int port = entry["hostPort"].Int(0, 0, kLastPort);
    if (port == 0 && pod.host_network) port = entry["containerPort"].Int(0, 0, kLastPort);
    if (port == 0) continue;
    const std::string_view protocol = entry["protocol"].Text();
    const std::string_view ip = entry["hostIP"].Text();
    pod.spec.host_ports.push_back({port, std::string(protocol.empty() ? "TCP" : protocol),
                                   std::string(IsOneOf(ip, {"0.0.0.0", "::"}) ? "" : ip)});
  }
}

// While a container is being resized in place, it holds the larger of what it had and what it asks for.
void RaiseToAllocated(Value statuses, Value container, Resources& requests) {
  for (const Value status : statuses.Items()) {
    if (status["name"].Text() != container["name"].Text()) continue;
    for (const Value held : {status["allocatedResources"], status["resources"]["requests"]}) {
      RaiseTo(held.Amounts(), requests);
    }
  }
}

void ReadContainers(Value list, Value statuses, Container::Kind kind, PodTemplate& pod) {
  for (const Value entry : list.Items()) {
    CheckContainerFieldNames(entry, Unknowns(&pod.spec.unsupported));
    Container container{kind, entry["image"].Verbatim(), ReadRequests(entry["resources"]["limits"])};
    container.requests.Override(ReadRequests(entry["resources"]["requests"]));
    RaiseToAllocated(statuses, entry, container.requests);
    if (kind == Container::Kind::kInit && entry["restartPolicy"].Text() == "Always") {
      container.kind = Container::Kind::kSidecar;
    }
    if (container.kind != Container::Kind::kInit) ReadHostPorts(entry, pod);
    pod.containers.push_back(std::move(container));
  }
}

// `pending_name` is the name of a Pod that waits for a node; its ephemeral claims may exist already.
void ReadVolumes(Value list, std::string_view pending_name, PodTemplate& pod) {
  for (const Value volume : list.Items()) {
    for (const Value source : volume.Fields()) {
      if (source.key() == "persistentVolumeClaim") {
        AddOnce({source["claimName"].Required().String()}, pod.claims);
      } else if (source.key() == "ephemeral") {
        pod.claims.push_back({pending_name.empty() ? "" : fmt::format("{}-{}", pending_name, volume["name"].Text()),
                              ReadClaimSpec(source["volumeClaimTemplate"].Required())});
        pod.claims.back().if_missing->ephemeral = true;
      } else if (IsOneOf(source.key(), {"iscsi", "rbd"}) ||
                 FindZonalDriver(&ZonalDriver::old_source, source.key()) != nullptr) {
        Unknowns(&pod.spec.unsupported).Refuse(source, "(a disk with no PersistentVolume) is not modelled");
      }
    }
  }
}

class Hasher {
 public:
  void Add(size_t number) { hash_ = (hash_ ^ number) * 0x9E37'79B9'7F4A'7C15 + (hash_ >> 29); }
  void Add(const std::string& text) { Add(std::hash<std::string>()(text)); }
  void Add(Quantity amount) { Add(amount.millis()); }
  void Add(const Requirement& requirement) { AddAll(requirement.key, requirement.values); }
  void Add(const Toleration& toleration) { AddAll(toleration.key, toleration.value); }
  void Add(const DeviceClaimUse& use) { AddAll(use.claim, use.from_template); }
  void Add(const DeviceClaim& claim) { Add(claim.name); }
  void Add(const PodAffinityTerm& term) { Add(term.selector); }
  void Add(const PodSpread& spread) { Add(spread.selector); }
  void Add(const NodePreference& preference) { Add(preference.requirements); }
  void Add(const HostPort& port) { Add(port.port); }
  void Add(const Volume& volume) { Add(volume.claim); }
  void Add(const ClaimUse& use) { Add(use.name); }
  void Add(const Container& container) { AddAll(container.image, container.requests); }
  template <typename A, typename B>
  void Add(const std::pair<A, B>& pair) {
    AddAll(pair.first, pair.second);
  }
  template <typename T>
  void Add(const std::optional<T>& maybe) {
    if (maybe) Add(*maybe);
  }
  template <typename Range>
  auto Add(const Range& range) -> decltype(range.begin(), void()) {
    for (const auto& each : range) Add(each);
  }
  template <typename... Parts>
  size_t AddAll(const Parts&... parts) {
    (Add(parts), ...);
    return hash_;
  }

 private:
  size_t hash_ = 1;
};

}  // namespace

PodTemplate ReadPodTemplate(Value pod, const std::string& namespace_name, const Owner& owner, const Labels& implied,
                            const Labels& stand_ins) {
  const Value spec = pod["spec"].Required();
  PodTemplate into{.namespace_name = namespace_name,
                   .owner = owner,
                   .spec = {.labels = pod["metadata"]["labels"].StringMap()},
                   .pod_requests = ReadRequests(spec["resources"]["requests"]),
                   .pod_limits = ReadRequests(spec["resources"]["limits"]),
                   .overhead = ReadRequests(spec["overhead"]),
                   .priority_class = spec["priorityClassName"].String(),
                   .runtime_class = spec["runtimeClassName"].String(),
                   .gated = !spec["schedulingGates"].Items().empty(),
                   .host_network = spec["hostNetwork"].Bool()};
  if (const std::string_view name = spec["schedulerName"].Text(); name != "default-scheduler") into.scheduler = name;
  for (const char* key : {"cluster-autoscaler.kubernetes.io/consume-provisioning-request",
                          "autoscaling.x-k8s.io/consume-provisioning-request"}) {
    into.request = pod["metadata"]["annotations"][key].String(into.request);
  }
  into.spec.labels.insert(implied.begin(), implied.end());
  if (spec["priority"]) into.priority = spec["priority"].Int(0, std::numeric_limits<int>::min());

  const Unknowns unknowns(&into.spec.unsupported);
  WarnOfNearMisses(pod["metadata"], {"labels", "annotations"});
  CheckFieldNames(spec, unknowns);
  unknowns.AllowOnly(spec["resources"], {"requests", "limits"});
  into.device_claims = ReadDeviceClaimUses(pod, unknowns);
  if (spec["containers"].Items().empty()) spec["containers"].Warn("is missing, so the pod requests nothing");
  ReadContainers(spec["initContainers"], pod["status"]["initContainerStatuses"], Container::Kind::kInit, into);
  ReadContainers(spec["containers"], pod["status"]["containerStatuses"], Container::Kind::kMain, into);
  const bool pending_pod = pod.key().empty() && spec["nodeName"].Text().empty();
  ReadVolumes(spec["volumes"], pending_pod ? pod["metadata"]["name"].Text() : "", into);
  ReadPlacement(spec, stand_ins, into.spec);
  ReadGroup(pod, into);
  RefuseGpuShares(pod, into);
  return into;
}

std::string QualifiedKind(std::string_view kind, std::string_view group) {
  return kind == "Job" && !IsOneOf(group, {"", "batch"}) ? fmt::format("Job.{}", group) : std::string(kind);
}

Owner ReadOwner(Value object) {
  Owner owner;
  for (const Value entry : object["metadata"]["ownerReferences"].Items()) {
    if (!owner.kind.empty() && !entry["controller"].Bool()) continue;
    const std::string_view group = kube::GroupOf(entry["apiVersion"].Text());
    owner = {QualifiedKind(entry["kind"].Text(), group), entry["name"].String(), std::string(group)};
  }
  return owner;
}

absl::Duration ReadTerminationGrace(Value pod) {
  // Kubernetes takes any 64-bit number.
  constexpr double kLongest = std::numeric_limits<int32_t>::max();
  double seconds = pod["spec"]["terminationGracePeriodSeconds"].Number(absl::ToDoubleSeconds(Pod().termination_grace));
  if (pod["metadata"]["deletionTimestamp"]) seconds = pod["metadata"]["deletionGracePeriodSeconds"].Number(seconds);
  return absl::Seconds(std::clamp(seconds, 0.0, kLongest));
}

absl::Time ReadProtectedUntil(Value pod) {
  const Value annotations = pod["metadata"]["annotations"];
  if (AsksToStay(annotations["karpenter.sh/do-not-evict"]) ||
      SaysNo(annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"].Text())) {
    return absl::InfiniteFuture();
  }
  const Value wish = annotations[kDoNotDisruptAnnotation];
  absl::Duration duration;
  if (!absl::ParseDuration(wish.String(), &duration)) {
    return AsksToStay(wish) ? absl::InfiniteFuture() : absl::InfinitePast();
  }
  if (duration <= absl::ZeroDuration()) return absl::InfinitePast();
  return pod["status"]["startTime"].Time(absl::InfiniteFuture()) + duration;
}

size_t Hash(const PodSpec& spec) {
  return Hasher().AddAll(spec.labels, spec.requests, spec.node_selector, spec.node_affinity, spec.node_preferences,
                         spec.tolerations, spec.affinity, spec.anti_affinity, spec.spreads, spec.host_ports,
                         spec.volumes, spec.priority, spec.group.name, spec.unsupported, spec.device_claims);
}

size_t Hash(const PodTemplate& pod) {
  return Hasher().AddAll(Hash(pod.spec), pod.namespace_name, pod.owner.name, pod.containers, pod.pod_requests,
                         pod.pod_limits, pod.claims, pod.device_claims, pod.priority);
}

}  // namespace stowage::manifests
