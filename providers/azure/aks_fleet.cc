// AKS's Machines API, which makes the VM and joins it to the cluster.
#include <atomic>

#include "absl/strings/match.h"
#include "providers/azure/fleet.h"
#include "providers/bootstrap/script.h"
#include "providers/common/name_locks.h"
#include "support/text/escape.h"
#include "support/text/json.h"

namespace stowage::azure {
namespace {

using document::Value;
using text::Json;

constexpr char kModeLabel[] = "kubernetes.azure.com/mode";

// AKS refuses the labels that it or the kubelet sets.
bool AksTakesLabel(const std::string& key) {
  const std::string domain = key.find('/') == std::string::npos ? "" : "." + key.substr(0, key.find('/'));
  if (domain.ends_with(".kubernetes.azure.com") || key == "agentpool" || key == "storageprofile" ||
      key == "storagetier" || key == "accelerator") {
    return false;
  }
  return bootstrap::KubeletMaySet(key) && !domain.ends_with(".kubernetes.io");
}

Json KubernetesProfile(const Order& order) {
  Labels labels = order.labels;
  std::erase_if(labels, [](const auto& label) { return !AksTakesLabel(label.first); });
  // AKS would put `nodeTaints` back after a controller had removed them, and start-up taints must be removable.
  const Json taints = Json::Strings(bootstrap::TaintArguments(order.request.taints));
  Json profile = Json::Object({{"nodeLabels", Json::StringMap(labels)},
                               {"nodeInitializationTaints", taints},
                               {"maxPods", KubeletOf(order.settings, order.sku.size).max_pods.value_or(0)}});
  if (order.settings.aks && !order.settings.aks->version.empty())
    profile.Set("orchestratorVersion", order.settings.aks->version);
  Json config = Json::Object();
  for (const auto& [name, json] : order.settings.kubelet_config) config.Set(name, Json::Raw(json));
  if (!order.settings.kubelet_config.empty()) profile.Set("kubeletConfig", config);
  if (order.settings.artifact_streaming) profile.Set("artifactStreamingProfile", Json::Object({{"enabled", true}}));
  return profile;
}

bool IsSystemNode(const Order& order) {
  const std::string* mode = FindLabel(order.labels, kModeLabel);
  return mode != nullptr && *mode == "system";
}

Json MachineBody(const Order& order, const AzureRegion& region) {
  const NodeSettings& settings = order.settings;
  Json hardware = Json::Object({{"vmSize", order.sku.size.name}});
  if (order.sku.size.gpus > 0) {
    hardware.Set("gpuProfile", Json::Object({{"driver", settings.gpu_driver ? "Install" : "None"}}));
  }
  Json properties =
      Json::Object({{"hardware", hardware},
                    {"operatingSystem", Json::Object({{"osType", settings.windows() ? "Windows" : "Linux"},
                                                      {"osSKU", settings.image.name},
                                                      {"osDiskSizeGB", settings.disk_gb},
                                                      {"enableFIPS", settings.fips}})},
                    {"kubernetes", KubernetesProfile(order)},
                    {"security", Json::Object({{"enableEncryptionAtHost", settings.encryption_at_host},
                                               {"enableVTPM", settings.vtpm},
                                               {"enableSecureBoot", settings.secure_boot}})},
                    {"mode", IsSystemNode(order) ? "System" : "User"},
                    {"priority", order.spot() ? "Spot" : "Regular"},
                    {"tags", Json::StringMap(order.tags)}});
  const std::string& subnet = SubnetOf(settings, region);
  if (!subnet.empty()) properties.Set("network", Json::Object({{"vnetSubnetID", subnet}}));
  Json body = Json::Object({{"properties", properties}});
  if (!order.zone().empty()) body.Set("zones", Json::Array({order.zone()}));
  return body;
}

class AksFleet final : public Fleet {
 public:
  AksFleet(Arm& arm, const AzureOptions& options, const AksCluster& cluster)
      : arm_(arm),
        options_(options),
        region_(options.regions.front()),
        cluster_(ClusterId(arm, cluster)),
        pool_(AgentPoolId(arm, cluster)) {}

  absl::Status Check(const Order& order) const override {
    for (const auto& [name, bytes] : order.request.hugepages) {
      if (bytes > Quantity()) return absl::InvalidArgumentError("azure: AKS cannot reserve hugepages");
    }
    // For its checks on labels and taints.
    return bootstrap::Render({}, {.labels = order.labels, .taints = order.request.taints}).status();
  }

  absl::Status Create(const Order& order, const CallContext& context) override {
    if (absl::Status status = EnsurePool(context); !status.ok()) return status;
    Arm::Change change = {.method = "PUT",
                          .path = MachinePath(order.name),
                          .body = MachineBody(order, region_).text(),
                          .only_if_absent = true};
    if (order.spot() && IsSystemNode(order)) change.headers.emplace_back("AllowSpotVMSystemNode", "true");
    return arm_.Apply(change, context);
  }

  absl::StatusOr<Instance> Read(const std::string& name, const CallContext& context) override {
    Instance instance;
    absl::Status status = arm_.Get(MachinePath(name), context, [&](Value machine) { instance = ReadMachine(machine); });
    if (!status.ok()) return status;
    return instance;
  }

  // AKS builds the VM's name around the machine's.
  absl::StatusOr<Instance> Find(const std::string& machine_id, const CallContext& context) override {
    const std::string name = MachineNameIn(machine_id.substr(machine_id.rfind('/') + 1));
    if (machine_id.starts_with("azure://") && !name.empty()) {
      absl::StatusOr<Instance> instance = Read(name, context);
      if (absl::IsNotFound(instance.status())) {
        if (absl::Status status = CheckCluster(context); !status.ok()) return status;
      }
      if (!instance.ok() || absl::EqualsIgnoreCase(instance->machine.id, machine_id)) return instance;
    }
    return absl::NotFoundError("not a machine of this AKS cluster");
  }

  absl::StatusOr<Listing> List(const CallContext& context) override {
    Listing listing;
    const auto read = [&](Value machine) { listing.instances.push_back(ReadMachine(machine)); };
    absl::Status status = arm_.List(pool_ + "/machines" + kAksVersion, context, read, &listing.pages);
    // A pool that is yet to be made has no machines.
    if (absl::IsNotFound(status) && listing.instances.empty()) status = CheckCluster(context);
    if (!status.ok()) return NotOfAMachine(status);
    return listing;
  }

  absl::StatusOr<Networks> ListNetworks(const CallContext& context) override {
    Networks networks;
    absl::Status status = arm_.List(pool_ + "/machines" + kAksVersion, context, [&](Value machine) {
      networks[machine["name"].String()].subnet_id = machine["properties"]["network"]["vnetSubnetID"].String();
    });
    if (!status.ok()) return status;
    return networks;
  }

  absl::Status Delete(const std::string& name, const CallContext& context) override {
    absl::Status status = arm_.Apply({.method = "POST",
                                      .path = pool_ + "/deleteMachines" + kAksVersion,
                                      .body = Json::Object({{"machineNames", Json::Array({name})}}).text(),
                                      .wait = false},
                                     context);
    if (status.ok() || IsPassing(status)) return status;
    // AKS refuses a repeat of a call whose reply was lost.
    const absl::StatusOr<Instance> after = Read(name, context);
    if (after.ok()) return after->deleting ? absl::OkStatus() : status;
    return absl::IsNotFound(after.status()) ? absl::OkStatus() : after.status();
  }

  // AKS deletes a machine's parts itself.
  absl::Status DeleteLeftovers(const std::string& /*name*/, const CallContext& /*context*/) override {
    return absl::OkStatus();
  }

  // A machine that failed before it had a VM has no id, so nobody can ask to terminate it. One that was evicted may
  // have no claim left.
  absl::StatusOr<Leftovers> ListLeftovers(const CallContext& context) override {
    const absl::StatusOr<Listing> listing = List(context);
    if (!listing.ok()) return listing.status();
    Leftovers leftovers;
    for (const Instance& each : listing->instances) {
      if (each.cluster == options_.cluster && each.is_only_a_record() && !each.deleting)
        leftovers[each.machine.idempotency_key] = each.machine.launched;
    }
    return leftovers;
  }

 private:
  std::string MachinePath(const std::string& name) const { return pool_ + "/machines/" + name + kAksVersion; }

  // A cluster that is not there is a mistake in the settings, and says nothing of its machines.
  absl::Status CheckCluster(const CallContext& context) {
    return NotOfAMachine(arm_.Get(cluster_ + kAksVersion, context, [](Value /*cluster*/) {}));
  }

  Instance ReadMachine(Value machine) const {
    const Value properties = machine["properties"];
    Instance instance = ReadInstance(machine, properties["tags"], region_.name);
    instance.machine.id = ProviderId(properties["resourceId"].String());
    instance.machine.instance_type = properties["hardware"]["vmSize"].String();
    const Value status = properties["status"];
    if (!instance.failure.ok()) instance.failure = AzureError(absl::StatusCode::kAborted, status["provisioningError"]);
    // One that is still being made may simply have no VM yet.
    instance.vm_gone = status["vmState"].Text() == "Deleted" && properties["provisioningState"].Text() != "Creating";
    if (instance.vm_gone) instance.machine.state = MachineState::kTerminating;
    instance.version = properties["kubernetes"]["currentOrchestratorVersion"].String();
    // Making it again also serves for any action that AKS may add.
    if (const std::string_view action = status["driftAction"].Text(); !action.empty() && action != "Synced")
      instance.outdated = text::Excerpt(status["driftReason"].Text().empty() ? action : status["driftReason"].Text());
    return instance;
  }

  absl::Status EnsurePool(const CallContext& context) {
    if (has_pool_) return absl::OkStatus();
    const providers::NameLocks::Guard turn(making_pool_, "", context);
    if (!turn.status().ok()) return turn.status();
    std::string mode = "Machines";
    absl::Status status =
        arm_.Get(pool_ + kAksVersion, context, [&](Value pool) { mode = pool["properties"]["mode"].String(); });
    if (absl::IsNotFound(status)) {
      const Json body = Json::Object({{"properties", Json::Object({{"mode", mode}})}});
      status = arm_.Apply({.method = "PUT", .path = pool_ + kAksVersion, .body = body.text()}, context);
    }
    if (status.ok() && mode != "Machines") {
      return absl::InvalidArgumentError("azure: aks.agentPool names a pool whose mode is not Machines");
    }
    has_pool_ = status.ok();
    return status;
  }

  Arm& arm_;
  const AzureOptions& options_;
  const AzureRegion& region_;
  const std::string cluster_;
  const std::string pool_;
  providers::NameLocks making_pool_;
  std::atomic<bool> has_pool_ = false;
};

}  // namespace

std::unique_ptr<Fleet> MakeAksFleet(Arm& arm, const AzureOptions& options, const AksCluster& cluster) {
  return std::make_unique<AksFleet>(arm, options, cluster);
}

}  // namespace stowage::azure
