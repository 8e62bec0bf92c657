// The token in a join's `tokenFile`.
#pragma once

#include <string>
#include <string_view>

#include "cli/doctor/cluster.h"
#include "stowage/bootstrap_options.h"

namespace stowage::cli::doctor {

struct JoinToken {
  std::string authority_hash;  // that a k3s token may start with
  // Both are empty unless it is a bootstrap token. Kubernetes holds only the second to be a secret.
  std::string id;
  std::string secret;

  static JoinToken Parse(std::string_view text, BootstrapKind kind);
};

// Whether the API server would take it. A null `cluster` could not be reached.
void CheckToken(const Cluster* cluster, const JoinToken& token, BootstrapKind kind, Check& check);

}  // namespace stowage::cli::doctor
