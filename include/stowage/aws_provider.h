// Amazon EC2, in any number of regions. Link stowage::aws. docs/providers/aws.md is the manual.
//
//   absl::StatusOr<std::unique_ptr<CloudProvider>> aws = MakeAwsProvider(
//       {.cluster = "shop", .regions = {{"us-east-1"}}, .bootstrap = {.kind = BootstrapKind::kEks}});
//   absl::StatusOr<Inventory> inventory = (*aws)->ListOfferings({.node_classes = classes});
//
// It takes the first node class whose provider is "aws" or empty, and reads its `spec_json` as an EC2NodeClass's spec.
// Credentials are found as the AWS SDKs find them, at the first call. Threads and errors are as cloud_provider.h says.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "stowage/bootstrap_options.h"
#include "stowage/cloud_provider.h"
#include "stowage/http_options.h"

namespace stowage {

struct AwsRegion {
  std::string name;
  std::string interruption_queue_url;  // an SQS queue of this cluster's own; empty for no notices
};

// Where pods get their addresses, which decides how many fit on a node and whether they draw on its subnet.
enum class AwsPodNetwork {
  kAuto,  // kOverlay under k3s and kubeadm, else kVpc
  kVpc,
  kVpcPrefixes,  // the VPC CNI with prefix delegation
  kOverlay,
};

struct AwsOptions {
  std::string cluster;  // tags the machines; letters, digits and "-_."
  std::vector<AwsRegion> regions;
  std::string profile;            // if set, credentials come from this profile alone
  std::string default_spec_json;  // an EC2NodeClass's spec, for requests that bring none
  // For EKS, what is left empty is read from the cluster of this name in the first region. Only that
  // region has offerings then, as nodes must be in the cluster's VPC.
  BootstrapOptions bootstrap;
  AwsPodNetwork pod_network = AwsPodNetwork::kAuto;
  int reserved_interfaces = 0;           // network interfaces on each node that hold no pod addresses
  double memory_overhead_percent = 7.5;  // of a type's memory, which the kernel never sees
  bool efa = false;                      // attach Elastic Fabric Adapters where a type has them, and offer them
  // URLs by service ("ec2", "pricing", "servicequotas", "ssm", "sqs", "sts", "iam", "eks", "arc-zonal-shift") or "*"
  // for all others. "{region}" stands for the region. AWS_ENDPOINT_URL and its per-service forms apply where this is
  // silent.
  std::map<std::string, std::string> endpoints;
  absl::Duration region_timeout = absl::Seconds(90);  // how long a region has to list or poll
  HttpOptions http;
  // For tests: these stand in for the environment (empty means unset) and the clock, and are called from any thread.
  std::function<std::string(const std::string& name)> environment;
  std::function<absl::Time()> clock;
  // The VPC CNI gives pods addresses from subnets of their own, and none from a node's first interface.
  bool custom_networking = false;
  bool fips = false;  // call AWS's FIPS endpoints, as AWS_USE_FIPS_ENDPOINT=true also asks
  // Under the bootstrap kinds kNone and kTemplate: the fields of a class, of "kubelet" and "instanceStorePolicy", that
  // the boot data carries out without being given them. A class that sets any other cannot launch.
  std::vector<std::string> boot_data_applies;
};

// Makes no request. InvalidArgument for a malformed option.
absl::StatusOr<std::unique_ptr<CloudProvider>> MakeAwsProvider(AwsOptions options);

}  // namespace stowage
