// When the cluster mints a join token for each launch. Header only.
#pragma once

#include <string>

#include "stowage/bootstrap_options.h"
#include "stowage/cloud_provider.h"

namespace stowage::providers {

// The boot data needs a token, and the settings have none.
inline bool NeedsMintedToken(const BootstrapOptions& join) {
  const bool in_template =
      join.kind == BootstrapKind::kTemplate && join.template_text.find("stowage.token") != std::string::npos;
  return (join.kind == BootstrapKind::kK3s || join.kind == BootstrapKind::kKubeadm || in_template) &&
         join.token.empty() && join.token_file.empty();
}

// What the controller would bring, for trying whether boot data can be written.
inline JoinTicket MadeUpTicket(const BootstrapOptions& join) {
  return {.token = NeedsMintedToken(join) ? "000000.0000000000000000" : ""};
}

}  // namespace stowage::providers
