// What a provider's descriptor reads its section of the providers file with. Faults are recorded in the document.
#pragma once

#include <filesystem>

#include "stowage/bootstrap_options.h"
#include "stowage/http_options.h"
#include "stowage/multi_provider.h"
#include "support/document/document.h"

namespace stowage::config {

// What each entry of `providers` may draw on.
struct Shared {
  document::Value root;
  std::filesystem::path folder;  // that holds the file
  std::shared_ptr<const http::Transport> transport;

  // Empty if the value is missing.
  std::string Path(document::Value value) const { return value ? (folder / value.Text()).string() : ""; }
  std::string Cluster() const { return root["cluster"].Required().String(); }
  // A cloud's own section takes the place of the file's.
  BootstrapOptions Bootstrap(document::Value cloud) const;
  HttpOptions Http(document::Value cloud) const;
};

// What a descriptor makes of its entry.
struct Part : MultiPart {
  BootstrapOptions join;  // left as it is if the cloud joins its machines itself
};

// Takes the provider, or records why there is none.
void Adopt(absl::StatusOr<std::unique_ptr<CloudProvider>> provider, document::Value section, MultiPart& part);

}  // namespace stowage::config
