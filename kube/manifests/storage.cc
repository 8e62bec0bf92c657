// Claims, volumes and storage classes, and where they let a pod go.
#include "absl/strings/str_split.h"
#include "kube/manifests/join.h"
#include "support/text/escape.h"

namespace stowage::manifests {
namespace {

constexpr char kOlderClassAnnotation[] = "volume.beta.kubernetes.io/storage-class";

bool IsZonal(std::string_view driver) { return FindZonalDriver(&ZonalDriver::driver, driver) != nullptr; }

bool IsNodeLocal(std::string_view driver) {
  return IsOneOf(driver, {"rancher.io/local-path", "topolvm.io", "openebs.io/local", "local.csi.openebs.io"});
}

// Returns why the volume cannot be planned for, or nothing.
std::string DescribeUnbound(const Objects& objects, const Claim& claim, Volume& volume, Warnings& warnings) {
  const StorageClass* storage = ClassOf(objects, claim);
  if (claim.storage_class == "" || (storage != nullptr && storage->driver == kNoProvisioner)) {
    return "is unbound, and no free PersistentVolume matches it, nor can one be made";
  }
  if (storage == nullptr) {
    warnings.Add(fmt::format("{}: is not in the input, so its volumes are taken to be made wherever their pods go",
                             claim.storage_class ? "StorageClass " + text::Excerpt(*claim.storage_class)
                                                 : std::string("The default StorageClass")));
  } else {
    volume.driver = storage->driver;
    volume.node_affinity = storage->allowed_topologies;
    const NodeAffinity& allowed = volume.node_affinity;
    const bool one_place =
        allowed.size() == 1 && std::ranges::all_of(allowed[0], [](auto& each) { return each.values.size() == 1; });
    if (!storage->waits_for_pod && !one_place && (IsZonal(storage->driver) || !allowed.empty())) {
      return fmt::format(
          "is unbound, and StorageClass {} picks a zone without regard to the pod; bind it first, or use "
          "volumeBindingMode: WaitForFirstConsumer",
          text::Excerpt(storage->name));
    }
  }
  if (!claim.selected_node.empty()) {
    Require({kNodeNameField, Operator::kIn, {claim.selected_node}}, volume.node_affinity);
  }
  if (!volume.claim.empty() && (!claim.many_nodes || IsZonal(volume.driver))) {
    volume.topology_key = IsNodeLocal(volume.driver) ? kHostnameLabel : kZoneLabel;
  }
  return "";
}

std::string Describe(const Objects& objects, const Claim& claim, const PersistentVolume* chosen, Volume& volume,
                     Warnings& warnings) {
  if (claim.unreadable) return "cannot be read";
  if (!claim.usable) return "is lost or being deleted";
  volume.single_pod = claim.single_pod && !volume.claim.empty();
  if (claim.volume_name.empty() && chosen == nullptr) return DescribeUnbound(objects, claim, volume, warnings);
  const PersistentVolume* bound = chosen != nullptr ? chosen : objects.volumes.Find(claim.volume_name);
  if (bound == nullptr || bound->unreadable) {
    return fmt::format("is bound to PersistentVolume {}, which {}", text::Excerpt(claim.volume_name),
                       bound == nullptr ? "is not in the input" : "cannot be read");
  }
  volume.driver = bound->driver;
  volume.node_affinity = bound->node_affinity;
  return "";
}

// All but where it is.
PersistentVolume VolumeOf(Value object, const Meta& meta) {
  const Value spec = object["spec"];
  PersistentVolume volume{
      .name = meta.name,
      .driver = spec["csi"]["driver"].String(),
      .host_directory = spec["local"] || spec["hostPath"],
      .claimed = spec["claimRef"] || IsOneOf(object["status"]["phase"].Text(), {"Bound", "Released"}),
      .discardable = SaysTrue(object["metadata"]["annotations"][kDiscardVolumesAnnotation].Text())};
  for (const Value source : spec.Fields()) {
    if (const ZonalDriver* heir = FindZonalDriver(&ZonalDriver::old_source, source.key())) volume.driver = heir->driver;
  }
  return volume;
}

void ReadClaim(Value object, const Meta& meta, Objects& objects) {
  Claim claim = ReadClaimSpec(object);
  claim.usable = !meta.deleting && object["status"]["phase"].Text() != "Lost";
  claim.ephemeral = ReadOwner(object).kind == "Pod";
  objects.claims.Put(object, meta.Key(), std::move(claim));
}

void SalvageClaim(Value object, const Meta& meta, Objects& objects, Fault& /*fault*/) {
  objects.claims.Set(meta.Key(), {.volume_name = object["spec"]["volumeName"].String(), .unreadable = true});
}

void ReadOffer(Value object, const Meta& meta, PersistentVolume& volume) {
  const Value spec = object["spec"];
  const Value reservation = spec["claimRef"];
  volume.available = !meta.deleting && IsOneOf(object["status"]["phase"].Text(), {"", "Available", "Pending"});
  if (!volume.available) return;
  if (reservation)
    volume.reserved_for = reservation["namespace"].String("default") + '/' + reservation["name"].String();
  volume.storage_class =
      object["metadata"]["annotations"][kOlderClassAnnotation].String(spec["storageClassName"].Text());
  volume.capacity = spec["capacity"]["storage"].Amount();
  volume.access_modes = spec["accessModes"].Strings();
  volume.block = spec["volumeMode"].Text() == "Block";
  volume.labels = object["metadata"]["labels"].StringMap();
}

void ReadPersistentVolume(Value object, const Meta& meta, Objects& objects) {
  PersistentVolume volume = VolumeOf(object, meta);
  volume.node_affinity = ReadNodeTerms(object["spec"]["nodeAffinity"]["required"]);
  ReadOffer(object, meta, volume);
  Labels labels = object["metadata"]["labels"].StringMap();
  AddCanonicalLabels(labels);
  for (const char* key : {kZoneLabel, kRegionLabel}) {
    const std::string* value = FindLabel(labels, key);
    // A volume that spans zones lists them as "a__b". The scheduler ignores an empty label.
    if (value != nullptr && !value->empty())
      Require({key, Operator::kIn, absl::StrSplit(*value, "__")}, volume.node_affinity);
  }
  objects.volumes.Put(object, meta.name, std::move(volume));
}

void SalvagePersistentVolume(Value object, const Meta& meta, Objects& objects, Fault& /*fault*/) {
  PersistentVolume volume = VolumeOf(object, meta);
  volume.unreadable = true;
  volume.claimed = volume.claimed || object["status"]["phase"].Text() != "Available";
  const Value spec = object["spec"];
  const PersistentVolume* last = objects.volumes.Find(meta.name);
  if (auto terms = IfReadable(object, [&] { return ReadNodeTerms(spec["nodeAffinity"]["required"]); })) {
    volume.node_affinity = *std::move(terms);
  } else if (last != nullptr && !last->may_be_anywhere && !last->node_affinity.empty()) {
    volume.node_affinity = last->node_affinity;
  } else {
    volume.may_be_anywhere = !IsZonal(volume.driver) && !spec["nfs"];
  }
  objects.volumes.Set(meta.name, std::move(volume));
}

void ReadStorageClass(Value object, const Meta& meta, Objects& objects) {
  const Value annotations = object["metadata"]["annotations"];
  StorageClass storage{
      .name = meta.name,
      .driver = object["provisioner"].String(),
      .waits_for_pod = object["volumeBindingMode"].OneOf<bool>({{"Immediate", false}, {"WaitForFirstConsumer", true}}),
      .is_default = SaysTrue(annotations["storageclass.kubernetes.io/is-default-class"].Text()) ||
                    SaysTrue(annotations["storageclass.beta.kubernetes.io/is-default-class"].Text()),
      .created = object["metadata"]["creationTimestamp"].Time()};
  if (const ZonalDriver* heir = FindZonalDriver(&ZonalDriver::old_provisioner, storage.driver))
    storage.driver = heir->driver;
  for (const Value term : object["allowedTopologies"].Items()) {
    Requirements& allowed = storage.allowed_topologies.emplace_back();
    for (const Value entry : term["matchLabelExpressions"].Items()) {
      if (entry["values"].Items().empty()) entry["values"].Fail("needs at least one value");
      const std::string_view key = entry["key"].Required().Text();
      std::vector<std::string> values = entry["values"].Strings();
      // Azure's disk driver marks a node outside any zone with "", which the stable label never holds.
      const bool no_zone = values == std::vector<std::string>{""};
      allowed.push_back({std::string(no_zone ? key : CanonicalKey(key)), Operator::kIn, std::move(values)});
    }
  }
  objects.storage_classes.Put(object, meta.name, std::move(storage));
}

void ReadCsiNode(Value object, const Meta& meta, Objects& objects) {
  Resources limits;
  for (const Value driver : object["spec"]["drivers"].Items()) {
    const Value count = driver["allocatable"]["count"];
    if (count) limits[kAttachLimitPrefix + driver["name"].Required().String()] = Quantity::Units(count.Int());
  }
  objects.attach_limits.Put(object, meta.name, std::move(limits));
}

}  // namespace

const StorageClass* ClassOf(const Objects& objects, const Claim& claim) {
  if (claim.storage_class) return objects.storage_classes.Find(*claim.storage_class);
  const StorageClass* newest = nullptr;
  for (const StorageClass& each : objects.storage_classes) {
    if (each.is_default && (newest == nullptr || each.created > newest->created)) newest = &each;
  }
  return newest;
}

Claim ReadClaimSpec(Value claim) {
  const Value spec = claim["spec"];
  const Value annotations = claim["metadata"]["annotations"];
  Claim read{.volume_name = spec["volumeName"].String(),
             .selected_node = annotations["volume.kubernetes.io/selected-node"].String()};
  for (const Value name : {spec["storageClassName"], annotations[kOlderClassAnnotation]}) {
    if (name) read.storage_class = name.String();
  }
  for (const Value mode : spec["accessModes"].Items()) {
    read.single_pod = read.single_pod || mode.Text() == "ReadWriteOncePod";
    read.many_nodes = read.many_nodes || mode.Text().ends_with("Many");
  }
  if (read.volume_name.empty()) {
    read.size = spec["resources"]["requests"]["storage"].Amount();
    read.access_modes = spec["accessModes"].Strings();
    read.block = spec["volumeMode"].Text() == "Block";
    read.selector = ReadLabelSelector(spec["selector"]);
  }
  return read;
}

void AddVolume(const Objects& objects, const std::string& namespace_name, const ClaimUse& use,
               const PersistentVolume* chosen, PodSpec& spec, Warnings& warnings) {
  const Claim* listed = use.name.empty() ? nullptr : objects.claims.Find(namespace_name + '/' + use.name);
  Volume volume{.claim = listed != nullptr ? use.name : ""};
  std::string fault = "is not in the input";
  if (listed != nullptr) {
    fault = Describe(objects, *listed, chosen, volume, warnings);
  } else if (use.if_missing) {
    // A StatefulSet's claim outlives its pod, so its volume will stay where it is made. No other pod shares it.
    if (!use.if_missing->ephemeral) volume.claim = use.name;
    fault = Describe(objects, *use.if_missing, chosen, volume, warnings);
    volume.claim.clear();
    volume.single_pod = false;
  }
  if (fault.empty()) {
    spec.volumes.push_back(std::move(volume));
  } else if (listed == nullptr && use.if_missing) {
    spec.unsupported.push_back("the claim made from its template " + fault);
  } else {
    spec.unsupported.push_back(fmt::format("PersistentVolumeClaim {} {}", text::Excerpt(use.name), fault));
  }
}

extern const Reader kClaimReader = {ReadClaim, kIn<&Objects::claims>, SalvageClaim};
extern const Reader kVolumeReader = {ReadPersistentVolume, kIn<&Objects::volumes>, SalvagePersistentVolume};
extern const Reader kStorageClassReader = {ReadStorageClass, kIn<&Objects::storage_classes>};
extern const Reader kCsiNodeReader = {ReadCsiNode, kIn<&Objects::attach_limits>};

}  // namespace stowage::manifests
