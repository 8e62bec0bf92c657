// The machines of one region, whether they are plain VMs or AKS's.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "providers/azure/node_settings.h"

namespace stowage::azure {

// A tag's name cannot hold a slash.
inline constexpr char kTagPrefix[] = "stowage.dev_";
inline constexpr char kClusterTag[] = "stowage.dev_cluster";
inline constexpr char kKeyTag[] = "stowage.dev_launch-key";
inline constexpr char kNameTag[] = "stowage.dev_name";
inline constexpr char kPoolTag[] = "stowage.dev_pool";
inline constexpr char kOfferingTag[] = "stowage.dev_offering";
inline constexpr char kLaunchedTag[] = "stowage.dev_launched";

inline constexpr char kSubnet[] = "Microsoft.Network/virtualNetworks/subnets";
inline constexpr char kSecurityGroup[] = "Microsoft.Network/networkSecurityGroups";
inline constexpr char kBackendPool[] = "Microsoft.Network/loadBalancers/backendAddressPools";
inline constexpr size_t kMostBootData = 65535;

// A machine as Azure has it.
struct Instance {
  std::string name;  // Azure's
  std::string cluster;
  Machine machine;                      // its id is empty while AKS has yet to make its VM
  absl::Status failure;                 // why it could not be provisioned
  std::optional<std::string> image_id;  // empty for the marketplace's; missing if it is not known
  bool deleting = false;
  // AKS only.
  bool vm_gone = false;  // it was evicted, or deleted behind AKS's back, and AKS keeps the machine until told otherwise
  std::string version;   // of Kubernetes
  std::string outdated;  // why AKS wants it made again

  bool is_only_a_record() const { return vm_gone || (!failure.ok() && machine.id.empty()); }
};

struct Listing {
  std::vector<Instance> instances;
  int pages = 0;
};

// When each launch began, by its key.
using Leftovers = std::map<std::string, absl::Time>;

// Azure holds the interface of a VM that it refused for three minutes.
inline bool IsInterfaceHeld(const absl::Status& status) { return ErrorMentions(status, "NicReservedForAnotherVm"); }

// Where a machine is connected. An id is empty if there is none.
struct Network {
  std::string subnet_id;
  std::string security_group_id;
};
using Networks = std::map<std::string, Network>;  // by the machine's name

// One try at one offering.
struct Order {
  const std::string& name;
  const LaunchRequest& request;
  const NodeSettings& settings;
  const Offering& offering;
  const Sku& sku;
  Labels labels;  // the request's, with this offering's in place of the first's
  Labels tags;

  bool spot() const { return offering.capacity_type == kSpot; }
  // "1" for "eastus-1", and empty for no zone.
  std::string zone() const {
    return offering.zone == kNoZone ? "" : offering.zone.substr(offering.zone.rfind('-') + 1);
  }
};

// Safe to use from many threads.
class Fleet {
 public:
  virtual ~Fleet() = default;

  // InvalidArgument for what would fail whatever the state of the cloud. Makes no call.
  virtual absl::Status Check(const Order& order) const = 0;
  // Waits for the outcome. Does not change a machine that has the name already.
  virtual absl::Status Create(const Order& order, const CallContext& context) = 0;
  // What remains to do once the machine exists. Safe to repeat.
  virtual absl::Status Finish(const Order& /*order*/, const CallContext& /*context*/) { return absl::OkStatus(); }

  // NotFound if there is none. These three do not look at the cluster's tag.
  virtual absl::StatusOr<Instance> Read(const std::string& name, const CallContext& context) = 0;
  virtual absl::StatusOr<Instance> Find(const std::string& machine_id, const CallContext& context) = 0;
  virtual absl::StatusOr<Listing> List(const CallContext& context) = 0;
  virtual absl::StatusOr<Networks> ListNetworks(const CallContext& context) = 0;

  // Starts to delete a machine, whose tag the caller has checked.
  virtual absl::Status Delete(const std::string& name, const CallContext& context) = 0;
  // Deletes what was made for a machine that does not exist, but no disk: one that outlives its VM was kept on purpose.
  virtual absl::Status DeleteLeftovers(const std::string& name, const CallContext& context) = 0;
  // The launches under this cluster's name that have something in Azure, but no VM.
  virtual absl::StatusOr<Leftovers> ListLeftovers(const CallContext& context) = 0;
};

// Empty if neither names one.
inline const std::string& SubnetOf(const NodeSettings& settings, const AzureRegion& region) {
  return settings.subnet_id.empty() ? region.subnet_id : settings.subnet_id;
}

// The arguments must outlive the fleet.
std::unique_ptr<Fleet> MakeVmFleet(Arm& arm, const AzureOptions& options, const AzureRegion& region);
std::unique_ptr<Fleet> MakeAksFleet(Arm& arm, const AzureOptions& options, const AksCluster& cluster);

// Azure's name for the machine of a launch, which is what makes a launch safe to repeat.
std::string MachineName(const std::string& cluster, const std::string& idempotency_key);
// The first such name in `text`; empty if there is none.
std::string MachineNameIn(std::string_view text);
// A VM's resource id as Kubernetes' Azure cloud provider spells it.
std::string ProviderId(std::string resource_id);

// The fields that VMs and AKS's machines spell alike.
Instance ReadInstance(document::Value resource, document::Value tags, const std::string& region);
absl::Time LaunchTime(document::Value tags);

}  // namespace stowage::azure
