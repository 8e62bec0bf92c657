// The file that names a cluster's providers; docs/providers/config.md describes it. Private to the project; link
// stowage::config.
//
//   absl::StatusOr<config::ProvidersFile> file = config::LoadProviders("providers.yaml");
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "providers/common/ticketed.h"
#include "stowage/bootstrap_options.h"
#include "stowage/cloud_provider.h"
#include "stowage/http_options.h"

namespace stowage::config {

struct ProvidersFile {
  std::string cluster;
  std::unique_ptr<CloudProvider> cloud;           // all that the file names, as one
  std::map<std::string, BootstrapOptions> joins;  // by provider, for those that write boot data
};

using providers::TicketOffice;

// Calls no cloud. InvalidArgument gives the file, line and field at fault. Only those who launch need `tickets`.
absl::StatusOr<ProvidersFile> LoadProviders(const std::string& path, const TicketOffice& tickets = nullptr);

struct ProvidersOrigin {
  std::string path;
  std::optional<std::string> text;                   // stands in for the file's
  std::shared_ptr<const http::Transport> transport;  // if empty, libcurl
};

absl::StatusOr<ProvidersFile> LoadProvidersFrom(const ProvidersOrigin& origin, const TicketOffice& tickets);

}  // namespace stowage::config
