// An EC2NodeClass, with defaults filled in.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "providers/aws/descriptor/descriptor.h"
#include "stowage/aws_provider.h"
#include "stowage/http_client.h"

namespace stowage::aws {

// Picks out resources; all that it sets must match. Of a list of terms, any may match.
struct Term {
  std::string id;
  std::string name;
  std::string owner;
  std::string ssm_parameter;
  std::string match_criteria;
  Labels tags;

  auto operator<=>(const Term&) const = default;
};
using Terms = std::vector<Term>;

enum class ImageFamily { kAl2023, kAl2, kBottlerocket, kWindows, kCustom };

struct Disk {
  std::string device;  // empty: the image's root device
  int64_t gibibytes = 0;
  bool ephemeral_storage = false;  // holds the kubelet's folder
  http::Form ebs;                  // its other fields, as EC2 names them
};

struct ClassSpec {
  std::string name;
  ImageFamily family = ImageFamily::kAl2023;
  bool custom_boot = false;  // amiFamily is Custom, though an alias may name the images' family
  std::string windows_year;
  std::string alias_version;  // if set, the images are the family's EKS ones, of this version or "latest"
  Terms images;
  Terms subnets;
  Terms security_groups;
  Terms reservations;
  std::string role;
  std::string instance_profile;
  std::string user_data;
  std::string fleet_context;
  Labels tags;
  KubeletSettings kubelet;
  Labels kubelet_extras;    // the fields that do not bear on allocatable, as JSON
  std::vector<Disk> disks;  // exactly one holds ephemeral storage
  bool raid_local_disks = false;
  bool metadata_off = false;
  bool unlimited_credits = true;
  bool tracks_connections = false;
  int prefixes = 0;                                 // that the first interface starts with
  AwsPodNetwork pod_network = AwsPodNetwork::kVpc;  // never kAuto
  // As EC2 names them: fields of the launch template, and of its first network interface.
  http::Form template_fields;
  http::Form interface_fields;

  bool windows() const { return family == ImageFamily::kWindows; }
  // "node class NAME: ", to begin a message.
  std::string Subject() const { return name.empty() ? "the default node class: " : "node class " + name + ": "; }
};

// The first of the classes that is for AWS, or the options' default. InvalidArgument names a field that is malformed
// or that cannot be honoured.
absl::StatusOr<ClassSpec> ReadClass(const std::vector<NodeClass>& classes, const AwsOptions& options);
// Linux on a disk of the default size, in a cluster with these options.
ClassSpec PlainClass(const AwsOptions& options);

}  // namespace stowage::aws
