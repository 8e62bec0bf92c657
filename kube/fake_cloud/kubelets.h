// The kubelets, device plugins and device drivers of a cloud's machines. They keep nothing that a restart would miss.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "kube/client/watch.h"
#include "kube/fake_cloud/journaled_cloud.h"
#include "kube/fake_cloud/objects.h"

namespace stowage::fake_cloud {

// For one thread at a time, which is also the one that calls `warn`.
class Kubelets {
 public:
  Kubelets(JournaledCloud& cloud, kube::Api& api, const Cancellation& stop, std::function<void(std::string_view)> warn)
      : cloud_(cloud), api_(api), context_{.cancellation = stop}, warn_(std::move(warn)) {}

  void SeeNodes(std::vector<kube::Change> changes);
  void SeePods(std::vector<kube::Change> changes);
  void SeeDeviceClasses(const std::vector<kube::Change>& changes);
  // Makes the writes that are due, several at a time. True if it left some pods for the next call.
  bool Step();
  // Of a failure, unless it has warned of one just now.
  void Warn(const std::string& subject, const absl::Status& status);

 private:
  struct Tended {
    absl::Time retry_at = absl::InfinitePast();
    absl::Time renew_at = absl::InfinitePast();
    bool resources_reported = false;
    bool slices_published = false;
  };
  // Chores that run together share nothing that they change.
  struct Chore {
    std::string subject;
    std::function<absl::Status()> run;
    absl::Time* retry_at = nullptr;
    absl::Status outcome;
  };

  void RunAll(std::vector<Chore>& chores);
  bool SlicesAreDue(const Host& host, const Tended& tended) const;

  absl::Status Register(const Host& host);
  absl::Status TendNode(const Host& host, SeenNode& node, Tended& tended);
  absl::Status Silence(const std::string& name, SeenNode& node);
  absl::Status RenewLease(const Host& host, const SeenNode& node);
  absl::Status ReportResources(const Host& host, const SeenNode& node);
  absl::Status PublishSlices(const Host& host, const SeenNode& node);
  absl::Status TendPod(const std::string& key, SeenPod& pod);

  JournaledCloud& cloud_;
  kube::Api& api_;
  const CallContext context_;
  const std::function<void(std::string_view)> warn_;

  std::map<std::string, SeenNode> nodes_;  // by name
  std::map<std::string, SeenPod> pods_;    // those with a need, by "namespace/name"
  std::map<std::string, Tended> tended_;   // by machine id
  std::set<std::string> device_classes_;
  absl::Time quiet_until_ = absl::InfinitePast();
};

}  // namespace stowage::fake_cloud
