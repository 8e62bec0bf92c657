// Devices, and the claims that pods make on them: Kubernetes' dynamic resource allocation. docs/devices.md says how
// they are planned.
//
//   problem.device_classes.push_back({.name = "gpu", .selectors = {"device.driver == 'gpu.nvidia.com'"}});
//   const DeviceRequest two = {.name = "gpus", .choices = {{.device_class = "gpu", .count = 2}}};
//   trainer.spec.device_claims.push_back({.requests = {two}});
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "stowage/requirements.h"
#include "stowage/resources.h"
#include "stowage/taints.h"

namespace stowage {

// Followed by a driver's name. In a PlannedNode's `allocatable` and `requested`, how many of its devices the node has,
// and how many of those its pods use.
inline constexpr char kDevicesPrefix[] = "devices/";

struct DeviceAttribute {
  enum class Kind { kString, kInt, kBool, kVersion };
  std::string value;  // "L40S", "-3", "true" or "8.9.0"
  Kind kind = Kind::kString;

  bool operator==(const DeviceAttribute&) const = default;
};

struct DeviceCapacity {
  Quantity value;
  // The rest is for a device that allows multiple allocations. A request that names no amount takes this, else all.
  std::optional<Quantity> default_request;
  // A request is raised to the next of these values, or to `min` and then to a whole number of steps above it.
  std::vector<Quantity> valid_values;
  std::optional<Quantity> min;
  std::optional<Quantity> max;
  std::optional<Quantity> step;

  bool operator==(const DeviceCapacity&) const = default;
};

// What the partitions of one piece of hardware draw on, or what one of them draws.
struct CounterSet {
  std::string name;
  Resources counters;

  bool operator==(const CounterSet&) const = default;
};

struct Device {
  std::string name;
  // By "DOMAIN/name". A name with no domain is in the driver's.
  std::map<std::string, DeviceAttribute> attributes;
  std::map<std::string, DeviceCapacity> capacity;
  bool allow_multiple_allocations = false;
  std::vector<Taint> taints;
  std::vector<CounterSet> consumes;  // of the sets of any slice in its pool

  bool operator==(const Device&) const = default;
};

// Devices of one driver, in the order in which the scheduler tries them.
struct DeviceSlice {
  std::string driver;
  std::string pool;  // may be empty for nodes that do not exist yet
  std::vector<Device> devices;
  std::vector<CounterSet> counter_sets;
  // The resource under which a device plugin offers the same hardware, such as "nvidia.com/gpu". Pods that ask for it
  // and pods with claims then draw on one stock.
  std::string counted_as;

  bool operator==(const DeviceSlice&) const = default;
};

// Devices that a pool's nodes have. The rules that match a type replace what else is known of their drivers.
struct DeviceRule {
  DeviceSlice slice;
  Requirements requirements;  // on the labels of the instance type and the fixed labels of the pool

  bool operator==(const DeviceRule&) const = default;
};

struct DeviceClass {
  std::string name;
  std::vector<std::string> selectors;  // in CEL; all must hold
  // A pod that asks for this resource gets devices of the class, on a node where no device plugin offers it.
  std::string extended_resource;

  bool operator==(const DeviceClass&) const = default;
};

// One way to meet a request.
struct DeviceChoice {
  std::string name;  // within `firstAvailable`; else empty
  std::string device_class;
  std::vector<std::string> selectors;
  int count = 1;
  bool all = false;    // every device of the node that matches, and at least one, whatever `count` is
  Resources capacity;  // of each device
  std::vector<Toleration> tolerations;
  bool admin_access = false;  // sees devices without taking them

  bool operator==(const DeviceChoice&) const = default;
};

struct DeviceRequest {
  std::string name;
  std::vector<DeviceChoice> choices;  // the first that can be had is taken

  bool operator==(const DeviceRequest&) const = default;
};

// The devices of some requests all have one value of an attribute, or each has its own.
struct DeviceConstraint {
  std::string attribute;              // "DOMAIN/name"
  std::vector<std::string> requests;  // each "request" or "request/choice"; none: all
  bool distinct = false;

  bool operator==(const DeviceConstraint&) const = default;
};

struct DeviceClaim {
  // In the pod's namespace. Pods that name one claim share its devices, and so a node. Empty: each pod has its own.
  std::string name;
  std::vector<DeviceRequest> requests;
  std::vector<DeviceConstraint> constraints;

  bool operator==(const DeviceClaim&) const = default;
};

struct AllocatedDevice {
  std::string driver;
  std::string pool;
  std::string device;
  Resources consumed;  // of a device that allows multiple allocations

  bool operator==(const AllocatedDevice&) const = default;
};

// Devices of a node that a claim holds. A pod on the node with no allocation is taken to be about to get its devices.
struct DeviceAllocation {
  std::string claim;  // "namespace/name"
  std::string pod;    // "namespace/name" of the pod that it was made for, or else of one that it is reserved for
  std::vector<AllocatedDevice> devices;

  bool operator==(const DeviceAllocation&) const = default;
};

}  // namespace stowage
