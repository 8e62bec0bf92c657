// Boot data that joins a machine to the cluster. Link stowage::bootstrap.
//
//   absl::StatusOr<std::string> data = bootstrap::Render(options.bootstrap, {
//       .name = {request.name}, .provider_id = {"azure://" + vm_id},
//       .external_ip = {.command = "curl -fsS ..."},
//       .labels = labels, .taints = request.taints, .hugepages = request.hugepages, .kubelet = kubelet});
//
// The result is what cloud-init takes on Linux and a bare PowerShell script on Windows. It is not encoded, and it holds
// the join token, so it never goes into a message.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "stowage/bootstrap_options.h"
#include "stowage/cloud_provider.h"

namespace stowage::bootstrap {

// Something that is known now, or else is printed at boot by a command: sh on Linux, PowerShell on Windows. Commands
// are the provider's own code and never hold users' text.
struct Fact {
  std::string text;
  std::string command;

  bool known() const { return !text.empty() || !command.empty(); }
};

struct Node {
  // EKS works these out for itself. Elsewhere, one that is not known is left to the kubelet.
  Fact name;
  Fact provider_id;
  Fact external_ip;  // needed only with BootstrapOptions::external_ip
  bool windows = false;
  Labels labels;  // those that a kubelet may not give itself are left out
  std::vector<Taint> taints;
  Resources hugepages;  // bytes by resource name
  KubeletSettings kubelet;
  // Further fields of the kubelet's configuration, each as JSON text. Only AL2023 under EKS can take them.
  Labels kubelet_extras;
  bool raid_local_disks = false;  // likewise
  std::string user_data;          // the node class's own, which runs first
  JoinTicket ticket;              // the launch's
  bool bottlerocket = false;      // the image takes settings in TOML, as `user_data` must then be
};

// InvalidArgument names a setting, label or taint that is missing, malformed or of no use to this kind of boot.
absl::StatusOr<std::string> Render(const BootstrapOptions& options, const Node& node);

}  // namespace stowage::bootstrap
