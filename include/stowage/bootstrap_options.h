// How a new machine joins the cluster. Providers turn this, with each launch's labels, taints and hugepages, into the
// machine's boot data; see docs/providers/bootstrap.md.
//
//   options.bootstrap = {.kind = BootstrapKind::kK3s, .server = "https://10.0.0.2:6443",
//                        .token_file = "/etc/stowage/join-token", .version = "v1.33.4+k3s1"};
//
// A setting that is missing or malformed fails the launch with InvalidArgument, before anything is bought.
#pragma once

#include <string>

namespace stowage {

enum class BootstrapKind {
  kNone,  // only the node class's own user data, if it has any
  kK3s,
  kKubeadm,
  kEks,
  kTemplate,
};

struct BootstrapOptions {
  BootstrapKind kind = BootstrapKind::kNone;
  std::string server;  // "https://host:port"
  // The join token, or a file that is read at each launch so that the token can be rotated. LaunchRequest::ticket
  // may bring one instead.
  std::string token;
  std::string token_file;
  // k3s: the release to install, such as "v1.33.4+k3s1". EKS: the Kubernetes version, such as "1.33".
  std::string version;
  std::string installer_url = "https://get.k3s.io";  // k3s
  bool external_ip = false;           // k3s: agents announce their public address, to join from another network
  std::string ca_cert_hash;           // "sha256:...", for kubeadm, and for k3s with a ticket's token
  std::string cluster_name;           // EKS
  std::string certificate_authority;  // EKS, in base64
  std::string service_cidr;           // EKS
  std::string template_text;          // kTemplate: boot data with {{stowage.NAME}} placeholders

  bool operator==(const BootstrapOptions&) const = default;
};

}  // namespace stowage
