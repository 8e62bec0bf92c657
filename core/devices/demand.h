// What pods ask of devices, with their names resolved and their selectors compiled.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/devices/cel/selector.h"
#include "stowage/problem.h"

namespace stowage::devices {

// With a class's name, a resource that stands for its devices, as the class's `extended_resource` does.
inline constexpr std::string_view kClassResourcePrefix = "deviceclass.resource.kubernetes.io/";

// What the scheduler allocates in one go: claims, and extended resources that devices may stand behind.
struct Demand {
  struct Choice {
    DeviceChoice asked;
    std::vector<int> constraints;  // those of the demand's that hold for it
    int filter = 0;                // in Demands
  };
  struct Request {
    int claim = 0;
    std::vector<Choice> choices;
    // If set, it is for this extended resource. A node with no such device meets it, if at all, by a device plugin.
    std::string resource;
  };
  struct Constraint {
    std::string attribute;
    bool distinct = false;
    int column = 0;  // in Demands::attributes
  };

  std::vector<Request> requests;
  std::vector<Constraint> constraints;
  std::string resource;    // set if all that it asks for is this extended resource
  std::string fault;       // why it cannot be judged, as a phrase for PodSpec::unsupported
  bool of_daemon = false;  // where it cannot be met it takes nothing, as its pod does not start
  int64_t pods = 0;

  static Demand OfClaims(const std::vector<const DeviceClaim*>& claims);
  static Demand OfResource(const std::string& name, int count);
  // Adds the request of a demand that OfResource made.
  void Include(const Demand& of_resource);
  // The same for demands that differ only in their names.
  std::string Key() const;
  // "2 of class gpu.nvidia.com"
  std::string Summary() const;
};

// Which devices a choice may take, and how much of each.
struct Filter {
  bool has_class = false;
  std::vector<cel::Selector> selectors;  // the class's first
  std::string resource;                  // it also takes the devices that are counted as this
  Resources capacity;
  std::vector<Toleration> tolerations;
};

// All the demands of a problem. What is worked out for some devices holds for one such set.
class Demands {
 public:
  Demands(std::vector<Demand> demands, const std::vector<DeviceClass>& classes);

  const std::vector<Demand>& all() const { return demands_; }
  const std::vector<Filter>& filters() const { return filters_; }
  // Those that some constraint reads.
  const std::vector<std::string>& attributes() const { return attributes_; }
  // The extended resources that a class stands behind, each with its filter.
  const std::map<std::string, int>& class_resources() const { return class_resources_; }

 private:
  absl::StatusOr<int> FilterOf(const DeviceChoice& choice, const std::string& resource,
                               const std::vector<DeviceClass>& classes);

  std::vector<Demand> demands_;
  std::vector<Filter> filters_;
  std::map<std::string, int> filter_ids_;
  std::vector<std::string> attributes_;
  std::map<std::string, int> class_resources_;
};

}  // namespace stowage::devices
