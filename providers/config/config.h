// The file that names a cluster's providers; docs/providers/config.md describes it. Private to the project; link
// stowage::config.
//
//   absl::StatusOr<config::ProvidersFile> file = config::LoadProviders("providers.yaml");
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "providers/common/ticketed.h"
#include "stowage/bootstrap_options.h"
#include "stowage/cloud_provider.h"

namespace stowage::config {

struct ProvidersFile {
  std::string cluster;
  std::unique_ptr<CloudProvider> cloud;           // all that the file names, as one
  std::map<std::string, BootstrapOptions> joins;  // by provider, for those that write boot data
};

using providers::TicketOffice;

// Calls no cloud. InvalidArgument gives the file, line and field at fault. Only those who launch need `tickets`.
absl::StatusOr<ProvidersFile> LoadProviders(const std::string& path, const TicketOffice& tickets = nullptr);

}  // namespace stowage::config
