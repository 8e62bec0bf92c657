// The account's resources that a node class selects.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "providers/aws/cluster.h"
#include "providers/aws/instance_types.h"
#include "providers/aws/node_class.h"

namespace stowage::aws {

struct Zone {
  std::string id;
  std::set<std::string> types;
};

struct Subnet {
  std::string id;
  std::string zone;
  int64_t free_addresses = 0;
  bool ipv6_only = false;
  bool has_ipv6 = false;
  std::string vpc;
};

struct Reservation {
  std::string id;
  std::string type;
  std::string zone;
  bool windows = false;
  int64_t available = 0;
  bool block = false;
  absl::Time reclaimed = absl::InfiniteFuture();  // when EC2 starts to terminate a capacity block's machines

  // From then on it takes no new machines, and those that it has are drained.
  absl::Time closes() const { return reclaimed - absl::Minutes(10); }
};

struct Image {
  std::string id;
  bool arm64 = false;
  std::string device;  // the resource that it has drivers for, if it is one of an alias's variants
  absl::Time created;
  std::string root_device;
  int64_t root_gibibytes = 0;
  std::string name;
};

template <typename T>
struct Selected {
  T found;
  bool partial = false;  // a term selects nothing
};

using Subnets = Selected<std::vector<Subnet>>;
using SecurityGroups = Selected<Labels>;  // names by id
struct Images : Selected<std::vector<Image>> {
  std::set<std::string> lacking;  // the devices for which one of an alias's variants is missing
};

// Local and Wavelength zones are left out, as the region's prices do not hold there.
absl::StatusOr<std::map<std::string, Zone>> FetchZones(const Api& api);
// Those with the most free addresses first.
absl::StatusOr<Subnets> FetchSubnets(const Api& api, const Terms& terms);
absl::StatusOr<SecurityGroups> FetchSecurityGroups(const Api& api, const Terms& terms);
// Active reservations and capacity blocks, but no interruptible ones.
absl::StatusOr<std::vector<Reservation>> FetchReservations(const Api& api, const Terms& terms);
// The SSM parameters that name an alias's images, each with the resource that its image has drivers for.
absl::StatusOr<Labels> AliasParameters(const ClassSpec& spec, const std::string& kubernetes);
// Newest first. `alias` is empty, or from AliasParameters.
absl::StatusOr<Images> FetchImages(const Api& api, const Labels& alias, const Terms& terms, bool windows);
// Null if none suits the type.
const Image* ImageFor(const std::vector<Image>& images, const TypeInfo& type);
// Whether a machine in the subnet can be one of the cluster's nodes.
inline bool CanJoinFrom(const Subnet& subnet, const Cluster& cluster) {
  return (cluster.vpc.empty() || subnet.vpc == cluster.vpc) && (subnet.has_ipv6 || !cluster.ipv6());
}

}  // namespace stowage::aws
