// Shows whether the providers file that is on disk is the one that serves.
#pragma once

#include "kube/controller/reporter.h"

namespace stowage::controller {

inline void ShowProvidersFile(const Options& options, Reporter& reporter, Metrics& metrics) {
  if (!options.providers_file_status) return;
  const absl::Status status = options.providers_file_status();
  metrics.Set(kProvidersFileValid, {{{}, status.ok() ? 1.0 : 0.0}});
  if (!status.ok())
    reporter.Raise(LogLevel::kError,
                   "the changed providers file is refused, so the old one serves: " + std::string(status.message()));
}

}  // namespace stowage::controller
