// The renderers behind Render. Each takes options whose `token` is filled in and a node that has passed Check.
#pragma once

#include "stowage/boot_data.h"

namespace stowage::bootstrap {

// After this, no setting, label, taint or fact holds a quote, a space, a `$` or a control character.
absl::Status Check(const BootstrapOptions& options, const Node& node);

std::string RenderK3s(const BootstrapOptions& options, const Node& node);
std::string RenderKubeadm(const BootstrapOptions& options, const Node& node);
std::string RenderNodeConfig(const BootstrapOptions& options, const Node& node);
std::string RenderEksWindows(const BootstrapOptions& options, const Node& node);
absl::StatusOr<std::string> RenderBottlerocket(const BootstrapOptions& options, const Node& node);
absl::StatusOr<std::string> RenderTemplate(const BootstrapOptions& options, const Node& node);

}  // namespace stowage::bootstrap
