// DeviceClasses, ResourceClaims and their templates.
#include "kube/manifests/devices.h"
#include "support/text/escape.h"

namespace stowage::manifests {
namespace {

struct DeviceClassRecord {
  DeviceClass device_class;
  absl::Time created;
};

struct ClaimSpec {
  DeviceClaim claim;  // with no name
  std::vector<std::string> unsupported;
};

struct ClaimTemplateRecord {
  ClaimSpec spec;
};

struct ResourceClaimRecord {
  ClaimSpec spec;
  bool deleting = false;
  std::optional<ClaimedDevices> claimed;
};

std::vector<std::string> ReadDeviceSelectors(Value list, Unknowns unknowns) {
  std::vector<std::string> expressions;
  for (const Value selector : list.Items()) {
    unknowns.AllowOnly(selector, {"cel"});
    if (selector["cel"]) expressions.push_back(selector["cel"]["expression"].Required().Verbatim());
  }
  return expressions;
}

void ReadDeviceClass(Value object, const Meta& meta, Objects& objects) {
  const Value spec = object["spec"];
  WarnOfUnknownFields(spec, {"selectors", "config", "extendedResourceName"});
  objects.TableOf<DeviceClassRecord>().Put(
      object, meta.name,
      {{meta.name, ReadDeviceSelectors(spec["selectors"], {}), spec["extendedResourceName"].String()},
       object["metadata"]["creationTimestamp"].Time()});
}

// Of the classes that name one extended resource, Kubernetes takes the newest, and then the first by name.
void JoinDeviceClasses(const Objects& objects, Problem& problem) {
  std::vector<DeviceClassRecord> records = objects.All<DeviceClassRecord>();
  std::ranges::sort(records, [](const DeviceClassRecord& a, const DeviceClassRecord& b) {
    return std::tie(a.created, b.device_class.name) < std::tie(b.created, a.device_class.name);
  });
  for (DeviceClassRecord& record : records) problem.device_classes.push_back(std::move(record.device_class));
}

DeviceChoice ReadDeviceChoice(Value entry, Unknowns unknowns) {
  unknowns.AllowOnly(entry, {"name", "deviceClassName", "selectors", "allocationMode", "count", "adminAccess",
                             "tolerations", "capacity"});
  unknowns.AllowOnly(entry["capacity"], {"requests"});
  const std::string_view mode = entry["allocationMode"].Text("ExactCount");
  if (!IsOneOf(mode, {"ExactCount", "All"})) unknowns.Flag(entry["allocationMode"], "is neither ExactCount nor All");
  return {.device_class = entry["deviceClassName"].Required().String(),
          .selectors = ReadDeviceSelectors(entry["selectors"], unknowns),
          .count = mode == "All" ? 1 : entry["count"].Int(1, 1),
          .all = mode == "All",
          .capacity = entry["capacity"]["requests"].Amounts(),
          .tolerations = ReadTolerations(entry["tolerations"], unknowns),
          .admin_access = entry["adminAccess"].Bool()};
}

DeviceRequest ReadDeviceRequest(Value entry, Unknowns unknowns) {
  DeviceRequest request{.name = entry["name"].Required().String()};
  // Before v1beta2, what is now under `exactly` lay beside the name.
  if (entry["deviceClassName"]) return {request.name, {ReadDeviceChoice(entry, unknowns)}};
  unknowns.AllowOnly(entry, {"name", "exactly", "firstAvailable"});
  if (entry["exactly"]) request.choices.push_back(ReadDeviceChoice(entry["exactly"], unknowns));
  for (const Value choice : entry["firstAvailable"].Items())
    request.choices.emplace_back(ReadDeviceChoice(choice, unknowns)).name = choice["name"].Required().String();
  if (request.choices.empty() || (entry["exactly"] && request.choices.size() > 1))
    unknowns.Flag(entry, "takes exactly one of `exactly` and `firstAvailable`");
  return request;
}

ClaimSpec ReadDeviceClaimSpec(Value spec, const Meta& meta) {
  ClaimSpec read;
  const Unknowns unknowns(&read.unsupported);
  const Value devices = spec["devices"];
  unknowns.AllowOnly(spec, {"devices"});
  unknowns.AllowOnly(devices, {"requests", "constraints", "config"});
  for (const Value entry : devices["requests"].Items())
    read.claim.requests.push_back(ReadDeviceRequest(entry, unknowns));
  for (const Value entry : devices["constraints"].Items()) {
    unknowns.AllowOnly(entry, {"requests", "matchAttribute", "distinctAttribute"});
    const bool distinct = static_cast<bool>(entry["distinctAttribute"]);
    if (distinct == static_cast<bool>(entry["matchAttribute"]))
      unknowns.Flag(entry, "takes exactly one of matchAttribute and distinctAttribute");
    read.claim.constraints.push_back(
        {entry[distinct ? "distinctAttribute" : "matchAttribute"].String(), entry["requests"].Strings(), distinct});
  }
  for (std::string& phrase : read.unsupported)
    phrase = fmt::format("{} {}: {}", meta.kind, text::Excerpt(meta.name), phrase);
  return read;
}

ClaimedDevices ReadAllocation(Value object, const Meta& meta) {
  const Value allocation = object["status"]["allocation"];
  ClaimedDevices claimed{{.claim = meta.Key()}};
  const Owner owner = ReadOwner(object);
  const std::string pod =
      owner.kind == "Pod" ? owner.name : object["status"]["reservedFor"].ItemWith("resource", "pods")["name"].String();
  if (!pod.empty()) claimed.allocation.pod = meta.namespace_name + '/' + pod;
  for (const Value result : allocation["devices"]["results"].Items()) {
    if (result["adminAccess"].Bool()) continue;
    claimed.allocation.devices.push_back({result["driver"].String(), result["pool"].String(), result["device"].String(),
                                          result["consumedCapacity"].Amounts()});
  }
  for (const Value term : allocation["nodeSelector"]["nodeSelectorTerms"].Items()) {
    for (const std::string& name : term["matchFields"].ItemWith("key", kNodeNameField)["values"].Strings())
      claimed.node = name;
  }
  return claimed;
}

void ReadResourceClaim(Value object, const Meta& meta, Objects& objects) {
  ResourceClaimRecord record{ReadDeviceClaimSpec(object["spec"].Required(), meta), meta.deleting};
  if (object["status"]["allocation"]) record.claimed = ReadAllocation(object, meta);
  objects.TableOf<ResourceClaimRecord>().Put(object, meta.Key(), std::move(record));
}

void ReadResourceClaimTemplate(Value object, const Meta& meta, Objects& objects) {
  objects.TableOf<ClaimTemplateRecord>().Put(object, meta.Key(),
                                             {ReadDeviceClaimSpec(object["spec"].Required()["spec"].Required(), meta)});
}

}  // namespace

std::vector<DeviceClaimUse> ReadDeviceClaimUses(Value pod, Unknowns unknowns) {
  std::vector<DeviceClaimUse> uses;
  for (const Value entry : pod["spec"]["resourceClaims"].Items()) {
    unknowns.AllowOnly(entry, {"name", "resourceClaimName", "resourceClaimTemplateName"});
    DeviceClaimUse use{entry["resourceClaimName"].String(), entry["resourceClaimTemplateName"].String()};
    if (use.claim.empty() == use.from_template.empty()) {
      unknowns.Flag(entry, "takes exactly one of resourceClaimName and resourceClaimTemplateName");
      continue;
    }
    if (use.claim.empty())
      use.claim =
          pod["status"]["resourceClaimStatuses"].ItemWith("name", entry["name"].Text())["resourceClaimName"].String();
    uses.push_back(std::move(use));
  }
  return uses;
}

void AddDeviceClaim(const Objects& objects, const std::string& namespace_name, const DeviceClaimUse& use,
                    PodSpec& spec) {
  const bool own = !use.from_template.empty();
  const auto* made = objects.Find<ResourceClaimRecord>(namespace_name + '/' + use.claim);
  const auto* source = own ? objects.Find<ClaimTemplateRecord>(namespace_name + '/' + use.from_template) : nullptr;
  if (made == nullptr && source == nullptr) {
    spec.unsupported.push_back(
        own ? fmt::format("ResourceClaimTemplate {} is not in the input", text::Excerpt(use.from_template))
            : fmt::format("ResourceClaim {} is not in the input", text::Excerpt(use.claim)));
    return;
  }
  const ClaimSpec& found = made != nullptr ? made->spec : source->spec;
  spec.device_claims.emplace_back(found.claim).name = own ? "" : use.claim;
  spec.unsupported.insert(spec.unsupported.end(), found.unsupported.begin(), found.unsupported.end());
  if (!own && made->deleting)
    spec.unsupported.push_back(fmt::format("ResourceClaim {} is being deleted", text::Excerpt(use.claim)));
}

std::vector<ClaimedDevices> AllocationsIn(const Objects& objects) {
  std::vector<ClaimedDevices> all;
  for (const ResourceClaimRecord& record : objects.Records<ResourceClaimRecord>()) {
    if (record.claimed) all.push_back(*record.claimed);
  }
  std::ranges::sort(all, {}, [](const ClaimedDevices& each) -> const std::string& { return each.allocation.claim; });
  return all;
}

extern const Reader kDeviceClassReader = {ReadDeviceClass, kIn<&Objects::TableOf<DeviceClassRecord>>, nullptr,
                                          JoinDeviceClasses};
extern const Reader kResourceClaimReader = {ReadResourceClaim, kIn<&Objects::TableOf<ResourceClaimRecord>>};
extern const Reader kResourceClaimTemplateReader = {ReadResourceClaimTemplate,
                                                    kIn<&Objects::TableOf<ClaimTemplateRecord>>};

}  // namespace stowage::manifests
