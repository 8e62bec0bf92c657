// Makes changes to the cluster, several at a time, and only while this replica leads.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kube/client/api.h"
#include "kube/controller/reporter.h"

namespace stowage::controller {

class Writer {
 public:
  using Write = std::function<absl::Status(kube::Api&)>;

  Writer(kube::Api& api, std::function<bool()> leading, Reporter& reporter, Metrics& metrics)
      : api_(&api), leading_(std::move(leading)), reporter_(&reporter), metrics_(&metrics) {}

  // Starts the writes in order and waits for them. Once the server is out of reach, the rest fail at once. Faults
  // that are more than a lost race are logged as "could not <action>".
  std::vector<absl::Status> Run(const std::string& action, const std::vector<Write>& writes) const;

 private:
  kube::Api* api_;
  std::function<bool()> leading_;
  Reporter* reporter_;
  Metrics* metrics_;
};

// The body of a deletion that spares another object of the same name.
http::Json OnlyIfUid(const std::string& uid);

}  // namespace stowage::controller
