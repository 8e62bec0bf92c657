// Shows what each pool holds and how it fares, in its status and in the metrics.
#pragma once

#include <map>
#include <set>
#include <string>

#include "kube/controller/pool_conditions.h"
#include "kube/controller/status_writer.h"

namespace stowage::controller {

class PoolStatus {
 public:
  PoolStatus(const Mirror& mirror, const Inspector& inspector, const ProvisionerOptions& options, Reporter& reporter,
             Metrics& metrics)
      : mirror_(&mirror), inspector_(&inspector), options_(&options), reporter_(&reporter), metrics_(&metrics) {}

  // Takes note of the pods that pools' limits keep waiting.
  void Note(const Actions& actions);
  // Sets the metrics, and returns the statuses to write. `now` is the time of day.
  StatusWriter::Statuses Review(const Reading& reading, absl::Time now);

 private:
  std::string RefusalBy(const std::string& pool) const;
  void TellOfNotices(const std::string& name, const PoolFacts& pool, const Conditions& conditions);

  const Mirror* mirror_;
  const Inspector* inspector_;
  const ProvisionerOptions* options_;
  Reporter* reporter_;
  Metrics* metrics_;
  std::map<std::string, std::string> refusals_;  // for a limit, by pod
  std::set<std::string> without_notices_;        // the uids of the pools that have been told so
};

}  // namespace stowage::controller
