// Plain virtual machines: an optional public address, a network interface, then the VM.
#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "providers/azure/fleet.h"
#include "stowage/boot_data.h"
#include "support/text/json.h"

namespace stowage::azure {
namespace {

using document::Value;
using text::Json;

// What a VM is made with, and is deleted with it.
struct Part {
  const char* type;
  const char* suffix;
  const char* version;
};
constexpr Part kInterface = {"Microsoft.Network/networkInterfaces", "-nic", kNetworkVersion};
constexpr Part kAddress = {"Microsoft.Network/publicIPAddresses", "-ip", kNetworkVersion};

// The name of the machine that the resource was made for, if any.
std::string OwnerOf(const Part& part, Value resource) {
  const std::string name = MachineNameIn(resource["name"].Text());
  return resource["name"].Text() == name + part.suffix ? name : "";
}

Json Reference(const std::string& id) { return Json::Object({{"id", id}}); }

// Windows must have one. Nobody learns it; an administrator can reset it through Azure.
std::string ThrowawayPassword() {
  std::random_device random;
  std::string password = "Aa!";
  while (password.size() < 48) password += std::to_string(random());
  return password;
}

Json StorageProfile(const Order& order) {
  const ImageFamily& family = order.settings.image;
  std::string_view variant = order.sku.generation2 ? family.generation2 : family.generation1;
  if (order.sku.size.arm64) variant = family.arm64;
  const Json marketplace =
      Json::Object({{"publisher", family.publisher}, {"offer", family.offer}, {"sku", variant}, {"version", "latest"}});
  const Image* own = order.settings.ImageFor(order.sku);
  const char* tier = order.sku.size.premium_storage ? "Premium_LRS" : "StandardSSD_LRS";
  return Json::Object({{"imageReference", own == nullptr ? marketplace : Reference(own->id)},
                       {"osDisk", Json::Object({{"name", order.name + "-os"},
                                                {"createOption", "FromImage"},
                                                {"caching", "ReadWrite"},
                                                {"diskSizeGB", order.settings.disk_gb},
                                                {"deleteOption", "Delete"},
                                                {"managedDisk", Json::Object({{"storageAccountType", tier}})}})}});
}

Json OsProfile(const Order& order, const AzureOptions& options, const std::string& boot_data) {
  Json profile = Json::Object({{"computerName", order.name}, {"adminUsername", options.admin_username}});
  if (!boot_data.empty()) profile.Set("customData", absl::Base64Escape(boot_data));
  if (order.settings.windows()) {
    return profile.Set("adminPassword", ThrowawayPassword())
        .Set("windowsConfiguration", Json::Object({{"provisionVMAgent", true}, {"enableAutomaticUpdates", false}}));
  }
  const Json key = Json::Object(
      {{"path", "/home/" + options.admin_username + "/.ssh/authorized_keys"}, {"keyData", options.ssh_public_key}});
  return profile.Set("linuxConfiguration", Json::Object({{"disablePasswordAuthentication", true},
                                                         {"ssh", Json::Object({{"publicKeys", Json::Array({key})}})}}));
}

std::optional<Json> SecurityProfile(const NodeSettings& settings) {
  const bool trusted = settings.trusted_launch();
  if (!trusted && !settings.encryption_at_host) return std::nullopt;
  Json profile = Json::Object();
  if (settings.encryption_at_host) profile.Set("encryptionAtHost", true);
  if (!trusted) return profile;
  return profile.Set("securityType", "TrustedLaunch")
      .Set("uefiSettings", Json::Object({{"secureBootEnabled", settings.secure_boot}, {"vTpmEnabled", settings.vtpm}}));
}

class VmFleet final : public Fleet {
 public:
  VmFleet(Arm& arm, const AzureOptions& options, const AzureRegion& region)
      : arm_(arm),
        options_(options),
        region_(region),
        providers_(arm.Scope(region.resource_group) + "/providers/"),
        vms_(providers_ + "Microsoft.Compute/virtualMachines") {}

  absl::Status Check(const Order& order) const override {
    const auto missing = [&](const std::string& what) {
      return absl::InvalidArgumentError("azure: a launch in " + region_.name + " needs " + what);
    };
    if (region_.resource_group.empty()) return missing("resourceGroup");
    if (SubnetOf(order.settings, region_).empty()) return missing("subnetId");
    if (!order.settings.windows() && options_.ssh_public_key.empty()) return missing("sshPublicKey");
    const absl::StatusOr<std::string> data = BootData(order, region_.public_ip ? "255.255.255.255" : "");
    if (data.ok() && data->size() > kMostBootData) return missing("boot data of less than 64 KiB");
    return data.status();
  }

  absl::Status Create(const Order& order, const CallContext& context) override {
    const absl::StatusOr<std::string> address = region_.public_ip ? CreateAddress(order, context) : std::string();
    if (!address.ok()) return address.status();
    if (absl::Status status = Put(kInterface, order, InterfaceBody(order), context); !status.ok()) return status;
    const absl::StatusOr<std::string> boot_data = BootData(order, *address);
    if (!boot_data.ok()) return boot_data.status();
    return arm_.Apply({.method = "PUT",
                       .path = VmId(order.name) + kComputeVersion,
                       .body = VmBody(order, *boot_data).text(),
                       .only_if_absent = true},
                      context);
  }

  // Windows only stores its custom data, so an extension has to run it. The same settings do not run twice.
  absl::Status Finish(const Order& order, const CallContext& context) override {
    if (!order.settings.windows()) return absl::OkStatus();
    if (options_.bootstrap.kind == BootstrapKind::kNone && order.settings.user_data.empty()) return absl::OkStatus();
    constexpr char kCommand[] =
        "powershell -NoProfile -ExecutionPolicy Bypass -Command "
        R"x("Invoke-Expression ([IO.File]::ReadAllText('C:\AzureData\CustomData.bin'))")x";
    const Json properties = Json::Object({{"publisher", "Microsoft.Compute"},
                                          {"type", "CustomScriptExtension"},
                                          {"typeHandlerVersion", "1.10"},
                                          {"autoUpgradeMinorVersion", true},
                                          {"settings", Json::Object({{"commandToExecute", kCommand}})}});
    return arm_.Apply({.method = "PUT",
                       .path = VmId(order.name) + "/extensions/stowage-join" + kComputeVersion,
                       .body = Json::Object({{"location", region_.name}, {"properties", properties}}).text(),
                       .wait = false},
                      context);
  }

  absl::StatusOr<Instance> Read(const std::string& name, const CallContext& context) override {
    Instance instance;
    absl::Status status = arm_.Get(VmId(name) + kComputeVersion + "&%24expand=instanceView", context,
                                   [&](Value vm) { instance = ReadVm(vm); });
    if (!status.ok()) return status;
    return instance;
  }

  absl::StatusOr<Instance> Find(const std::string& machine_id, const CallContext& context) override {
    const std::string name = MachineNameIn(machine_id.substr(machine_id.rfind('/') + 1));
    if (name.empty() || region_.resource_group.empty() || !absl::EqualsIgnoreCase(machine_id, ProviderId(VmId(name)))) {
      return absl::NotFoundError("not a machine of " + region_.name);
    }
    return Read(name, context);
  }

  absl::StatusOr<Listing> List(const CallContext& context) override {
    if (region_.resource_group.empty()) {
      return absl::FailedPreconditionError("azure: " + region_.name + " has no resourceGroup to look for machines in");
    }
    Listing listing;
    const auto read = [&](Value vm) {
      if (IsHere(vm)) listing.instances.push_back(ReadVm(vm));
    };
    const absl::Status status = arm_.List(vms_ + kComputeVersion, context, read, &listing.pages);
    if (!status.ok()) return NotOfAMachine(status);
    return listing;
  }

  absl::StatusOr<Networks> ListNetworks(const CallContext& context) override {
    Networks networks;
    absl::Status status = arm_.List(providers_ + kInterface.type + kInterface.version, context, [&](Value resource) {
      const std::string name = OwnerOf(kInterface, resource);
      if (name.empty()) return;
      Network& network = networks[name];
      network.security_group_id = resource["properties"]["networkSecurityGroup"]["id"].String();
      // All the addresses of an interface are in one subnet.
      for (const Value each : resource["properties"]["ipConfigurations"].Items()) {
        network.subnet_id = each["properties"]["subnet"]["id"].String(network.subnet_id);
      }
    });
    if (!status.ok()) return status;
    return networks;
  }

  absl::Status Delete(const std::string& name, const CallContext& context) override {
    return arm_.Apply({.method = "DELETE", .path = VmId(name) + kComputeVersion, .wait = false}, context);
  }

  absl::Status DeleteLeftovers(const std::string& name, const CallContext& context) override {
    for (const Part& part : Parts()) {
      const std::string path = PartId(part, name) + part.version;
      bool ours = false;
      absl::Status status = arm_.Get(path, context, [&](Value resource) { ours = IsOurs(resource); });
      if (status.ok() && ours) status = arm_.Apply({.method = "DELETE", .path = path}, context);
      if (!status.ok() && !absl::IsNotFound(status)) return status;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Leftovers> ListLeftovers(const CallContext& context) override {
    Leftovers leftovers;
    if (region_.resource_group.empty()) return leftovers;
    for (const Part& part : Parts()) {
      absl::Status status = arm_.List(providers_ + part.type + part.version, context, [&](Value resource) {
        const Value properties = resource["properties"];
        const bool attached = properties["virtualMachine"] || properties["ipConfiguration"];
        if (attached || !IsHere(resource) || !IsOurs(resource)) return;
        const std::string key = resource["tags"][kKeyTag].String();
        if (OwnerOf(part, resource) == MachineName(options_.cluster, key))
          leftovers.emplace(key, LaunchTime(resource["tags"]));
      });
      if (!status.ok()) return status;
    }
    return leftovers;
  }

 private:
  std::string VmId(const std::string& name) const { return vms_ + "/" + name; }
  std::string PartId(const Part& part, const std::string& name) const {
    return providers_ + part.type + "/" + name + part.suffix;
  }
  // In an order in which they can be deleted.
  std::vector<Part> Parts() const {
    return region_.public_ip ? std::vector{kInterface, kAddress} : std::vector{kInterface};
  }
  // Regions may share a resource group.
  bool IsHere(Value resource) const { return absl::EqualsIgnoreCase(resource["location"].String(), region_.name); }
  bool IsOurs(Value resource) const { return resource["tags"][kClusterTag].Text() == options_.cluster; }

  Instance ReadVm(Value vm) const {
    Instance instance = ReadInstance(vm, vm["tags"], absl::AsciiStrToLower(vm["location"].String()));
    instance.machine.id = ProviderId(VmId(instance.name));
    instance.machine.instance_type = vm["properties"]["hardwareProfile"]["vmSize"].String();
    const Value image = vm["properties"]["storageProfile"]["imageReference"];
    if (image["id"] || image["offer"]) instance.image_id = image["id"].String();
    if (const std::string id = image["id"].String(); !id.empty() && !image["exactVersion"].Text().empty()) {
      instance.image_id =
          id.substr(0, absl::AsciiStrToLower(id).find("/versions/")) + "/versions/" + image["exactVersion"].String();
    }
    for (const Value status : vm["properties"]["instanceView"]["statuses"].Items()) {
      if (!instance.failure.ok() && status["code"].Text().starts_with("ProvisioningState/failed")) {
        instance.failure = AzureError(absl::StatusCode::kAborted, status);
      }
    }
    return instance;
  }

  // The node takes the VM's name, by which Azure's disk driver and cloud controller look it up.
  absl::StatusOr<std::string> BootData(const Order& order, const std::string& address) const {
    return bootstrap::Render(options_.bootstrap, {.name = {order.name},
                                                  .provider_id = {ProviderId(VmId(order.name))},
                                                  .external_ip = {address},
                                                  .windows = order.settings.windows(),
                                                  .labels = order.labels,
                                                  .taints = order.request.taints,
                                                  .hugepages = order.request.hugepages,
                                                  .kubelet = KubeletOf(order.settings, order.sku.size),
                                                  .user_data = order.settings.user_data,
                                                  .ticket = order.request.ticket});
  }

  Json Envelope(const Order& order, const Json& properties) const {
    return Json::Object(
        {{"location", region_.name}, {"tags", Json::StringMap(order.tags)}, {"properties", properties}});
  }

  absl::Status Put(const Part& part, const Order& order, const Json& body, const CallContext& context) {
    return arm_.Apply({.method = "PUT", .path = PartId(part, order.name) + part.version, .body = body.text()}, context);
  }

  absl::StatusOr<std::string> CreateAddress(const Order& order, const CallContext& context) {
    const Json body = Envelope(order, Json::Object({{"publicIPAllocationMethod", "Static"}}))
                          .Set("sku", Json::Object({{"name", "Standard"}}));
    absl::Status status = Put(kAddress, order, body, context);
    if (!status.ok()) return status;
    std::string address;
    status = arm_.Get(PartId(kAddress, order.name) + kAddress.version, context,
                      [&](Value resource) { address = resource["properties"]["ipAddress"].Required().String(); });
    if (!status.ok()) return status;
    return address;
  }

  Json InterfaceBody(const Order& order) const {
    Json addressing = Json::Object({{"primary", true},
                                    {"privateIPAllocationMethod", "Dynamic"},
                                    {"subnet", Reference(SubnetOf(order.settings, region_))}});
    if (region_.public_ip) {
      addressing.Set(
          "publicIPAddress",
          Reference(PartId(kAddress, order.name)).Set("properties", Json::Object({{"deleteOption", "Delete"}})));
    }
    if (!region_.load_balancer_pool_ids.empty()) {
      Json pools = Json::Array();
      for (const std::string& id : region_.load_balancer_pool_ids) pools.Push(Reference(id));
      addressing.Set("loadBalancerBackendAddressPools", pools);
    }
    // Forwarding lets the node send its pods' packets.
    Json properties = Json::Object(
        {{"ipConfigurations", Json::Array({Json::Object({{"name", "primary"}, {"properties", addressing}})})},
         {"enableAcceleratedNetworking", order.sku.size.accelerated_networking},
         {"enableIPForwarding", true}});
    if (!region_.network_security_group_id.empty()) {
      properties.Set("networkSecurityGroup", Reference(region_.network_security_group_id));
    }
    return Envelope(order, properties);
  }

  Json VmBody(const Order& order, const std::string& boot_data) const {
    const Json interface = Reference(PartId(kInterface, order.name))
                               .Set("properties", Json::Object({{"primary", true}, {"deleteOption", "Delete"}}));
    Json properties = Json::Object({{"hardwareProfile", Json::Object({{"vmSize", order.sku.size.name}})},
                                    {"storageProfile", StorageProfile(order)},
                                    {"osProfile", OsProfile(order, options_, boot_data)},
                                    {"networkProfile", Json::Object({{"networkInterfaces", Json::Array({interface})}})},
                                    {"priority", order.spot() ? "Spot" : "Regular"}});
    // At -1 a spot machine is evicted only for capacity, and never costs more than on demand.
    if (order.spot())
      properties.Set("evictionPolicy", "Delete").Set("billingProfile", Json::Object({{"maxPrice", -1}}));
    if (const std::optional<Json> security = SecurityProfile(order.settings))
      properties.Set("securityProfile", *security);
    Json body = Envelope(order, properties);
    if (!order.zone().empty()) body.Set("zones", Json::Array({order.zone()}));
    if (const Image* image = order.settings.ImageFor(order.sku); image != nullptr && !image->plan.empty())
      body.Set("plan", Json::StringMap(image->plan));
    if (!options_.node_identity_id.empty()) {
      const Json identities = Json::Object({{options_.node_identity_id, Json::Object()}});
      body.Set("identity", Json::Object({{"type", "UserAssigned"}, {"userAssignedIdentities", identities}}));
    }
    return body;
  }

  Arm& arm_;
  const AzureOptions& options_;
  const AzureRegion& region_;
  const std::string providers_;
  const std::string vms_;
};

}  // namespace

std::unique_ptr<Fleet> MakeVmFleet(Arm& arm, const AzureOptions& options, const AzureRegion& region) {
  return std::make_unique<VmFleet>(arm, options, region);
}

}  // namespace stowage::azure
