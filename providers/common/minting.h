// When the cluster mints a join token for each launch. Header only.
#pragma once

#include <string>

#include "stowage/bootstrap_options.h"

namespace stowage::providers {

// The boot data needs a token, and the settings have none.
inline bool NeedsMintedToken(const BootstrapOptions& join) {
  const bool in_template =
      join.kind == BootstrapKind::kTemplate && join.template_text.find("stowage.token") != std::string::npos;
  return (join.kind == BootstrapKind::kK3s || join.kind == BootstrapKind::kKubeadm || in_template) &&
         join.token.empty() && join.token_file.empty();
}

}  // namespace stowage::providers
