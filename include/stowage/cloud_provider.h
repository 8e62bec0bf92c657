// The one interface between Stowage and a cloud.
//
//   absl::StatusOr<Inventory> inventory = provider.ListOfferings({});
//   LaunchResult result = provider.Launch({.idempotency_key = "claim-7/1", .name = "web-1", .offerings = {offering}});
//   if (result.machine.ok()) ...
//
// Errors are typed by their status code. From Launch:
//   Unavailable, DeadlineExceeded,         it may have taken effect, so it is repeated as it was
//   Cancelled, Aborted, Unknown, Internal
//   ResourceExhausted                      out of capacity or over quota; LaunchResult::shortages says where
//   any other, such as PermissionDenied    nothing was made; it counts as a failure, and is not repeated
// From Terminate and GetMachine, NotFound means no such machine in this cluster. After any other error, they and the
// listings are called again. docs/providers/writing.md says when.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "stowage/cancellation.h"
#include "stowage/inspection.h"
#include "stowage/offering.h"
#include "stowage/pool.h"

namespace stowage {

struct CallContext {
  absl::Time deadline = absl::InfiniteFuture();
  Cancellation cancellation;
};

enum class MachineState { kPending, kRunning, kTerminating };

struct Machine {
  std::string id;  // the Node's `spec.providerID`
  std::string name;
  std::string pool;
  std::string idempotency_key;  // of the launch that made it; it also says which cluster the machine is for
  std::string offering_id;
  std::string instance_type;
  std::string region;
  std::string zone;
  std::string capacity_type;
  MachineState state = MachineState::kPending;
  absl::Time launched = absl::InfinitePast();
  // From ListMachines: how it differs from what its node class now resolves to, such as "its image is no longer
  // selected". Empty if it does not, or if that is not known.
  std::string drift;

  bool operator==(const Machine&) const = default;
};

struct ListOfferingsRequest {
  // Decides allocatable resources and the operating system; each offering carries its name. A provider takes the
  // first class that is for it, or its defaults if there is none.
  std::vector<NodeClass> node_classes;
  CallContext context;
};

// What the cluster hands to one new machine. Its caller fills it in just before the launch, and never stores it.
struct JoinTicket {
  std::string token;              // a secret, minted for this launch; if empty, the provider's own settings have one
  bool cloud_controller = false;  // the cluster has a cloud controller manager, which will initialise the node

  bool operator==(const JoinTicket&) const = default;
};

struct LaunchRequest {
  // However often a request is repeated, one key makes at most one machine.
  std::string idempotency_key;
  std::string name;
  std::string pool;
  std::vector<Offering> offerings;      // as listed by this provider, best first; one of them is launched
  std::vector<NodeClass> node_classes;  // as in ListOfferingsRequest
  // What the node boots with. The labels are true whichever offering is launched: the pool's, and those that all the
  // offerings share, such as the type, zone and capacity type if they agree on them. The others are added to the Node
  // once the Machine shows which was launched.
  Labels labels;
  std::vector<Taint> taints;
  Resources hugepages;
  CallContext context;
  JoinTicket ticket;  // may differ when a request is repeated
};

// What a launch of `offering` makes. The provider adds the id, the state and the time.
inline Machine MachineFor(const LaunchRequest& request, const Offering& offering) {
  return {.name = request.name,
          .pool = request.pool,
          .idempotency_key = request.idempotency_key,
          .offering_id = offering.id,
          .instance_type = offering.instance_type,
          .region = offering.region,
          .zone = offering.zone,
          .capacity_type = offering.capacity_type};
}

// Offerings that are not worth asking for again for a while.
struct Shortage {
  enum class Cause { kOutOfCapacity, kOverQuota };
  Cause cause = Cause::kOutOfCapacity;
  Requirements scope;  // on offerings' labels
  absl::Duration avoid_for = absl::Minutes(3);
  std::string message;

  bool operator==(const Shortage&) const = default;
};

struct LaunchResult {
  absl::StatusOr<Machine> machine;
  std::vector<Shortage> shortages;  // may come beside a success, for the offerings that were passed over
};

struct MachineRequest {
  std::string id;
  CallContext context;
};

struct ListMachinesRequest {
  CallContext context;
  std::vector<NodeClass> node_classes;  // all that are in use, for Machine::drift
};

struct MachineList {
  std::vector<Machine> machines;
  // Regions that did not answer. A machine of theirs that is missing above may well exist.
  std::vector<std::string> unreachable_regions;
};

struct Interruption {
  enum class Kind {
    kReclaimed,  // the machine is going
    kAtRisk,     // it may go soon
  };
  std::string machine_id;
  Kind kind = Kind::kReclaimed;
  absl::Time when = absl::InfinitePast();

  bool operator==(const Interruption&) const = default;
};

struct PollInterruptionsRequest {
  CallContext context;
};

struct InspectRequest {
  std::vector<NodeClass> node_classes;  // as in ListOfferingsRequest
  // Also try each permission, by dry runs where the cloud has them. Without this it is cheap enough for every minute.
  bool thorough = false;
  CallContext context;
};

struct SweepRequest {
  // No more launches will come, so what is kept for them goes too, however lately it was used.
  bool everything = false;
  CallContext context;
};

// A provider serves one cluster, and neither sees nor terminates another's machines. Every method may be called from
// many threads at once, and none throws or keeps a reference to its request. Destroy it only once no call is under
// way; its machines run on. Methods added later will have defaults.
class CloudProvider {
 public:
  virtual ~CloudProvider() = default;

  // An offering with no known price is left out.
  virtual absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& request) = 0;
  // A launch that fails for good leaves nothing behind.
  virtual LaunchResult Launch(const LaunchRequest& request) = 0;
  // NotFound once the machine is gone.
  virtual absl::Status Terminate(const MachineRequest& request) = 0;
  // A machine that was just launched may be missing from these two for a short while.
  virtual absl::StatusOr<Machine> GetMachine(const MachineRequest& request) = 0;
  virtual absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& request) = 0;
  // Notices since the last call; one may come more than once.
  virtual absl::StatusOr<std::vector<Interruption>> PollInterruptions(const PollInterruptionsRequest& /*request*/) {
    return std::vector<Interruption>();
  }
  // Changes nothing. What is wrong with the set-up is a finding; an error means that the inspection itself failed.
  virtual absl::StatusOr<Inspection> Inspect(const InspectRequest& /*request*/) { return Inspection(); }
  // Deletes what launches have left behind and no machine needs, such as idle launch templates. It never ends a
  // machine. A Driver calls it every 10 minutes, as a loop of your own should.
  virtual absl::Status Sweep(const SweepRequest& /*request*/) { return absl::OkStatus(); }
};

}  // namespace stowage
