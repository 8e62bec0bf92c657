// Says what Stowage would do if every pool were its own, and changes nothing.
#pragma once

#include <string>

#include "kube/controller/karpenter.h"
#include "kube/controller/reporter.h"

namespace stowage::controller {

class DryRun {
 public:
  DryRun(const Options& options, Reporter& reporter, Metrics& metrics)
      : options_(&options), reporter_(&reporter), metrics_(&metrics), catalogs_(options.lister) {}

  // Logs the plan if it differs from the last.
  absl::Status Report(const Mirror& mirror, absl::Time now);

 private:
  const Options* options_;
  Reporter* reporter_;
  Metrics* metrics_;
  CatalogCache catalogs_;
  std::vector<std::string> said_;
};

}  // namespace stowage::controller
