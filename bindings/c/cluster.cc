// The cluster's callbacks as a ClusterAccess.
#include <map>
#include <set>

#include "absl/time/clock.h"
#include "bindings/c/call.h"
#include "bindings/c/callbacks.h"
#include "bindings/c/input.h"
#include "bindings/c/provisioner_fields.h"
#include "bindings/c/wire.h"

namespace stowage::c {
namespace {

// A replica that its controller has not made yet has no name to be placed under, and may never come.
void DropUnmadeReplicas(Problem& problem) {
  for (PodSet& set : problem.pods) {
    if (set.role != PodRole::kHeadroom) set.replicas = 0;
  }
  std::erase_if(problem.pods, [](const PodSet& set) { return set.pods.empty() && set.replicas == 0; });
}

// The provisioner names every replica before a solve could refuse so many.
absl::Status CheckReplicas(const Problem& problem) {
  constexpr int64_t kMostReplicas = 5'000'000;
  int64_t replicas = 0;
  for (const PodSet& set : problem.pods) replicas += std::max(set.replicas, 0);
  if (replicas <= kMostReplicas) return absl::OkStatus();
  return absl::InvalidArgumentError("the problem has over " + std::to_string(kMostReplicas) + " replicas");
}

// A Node object does not say when its pods last changed, which `consolidateAfter` counts from.
class PodChanges {
 public:
  void Stamp(Problem& problem, absl::Time now) {
    std::map<std::string, History> nodes;
    for (const PodSet& set : problem.pods) {
      if (set.role == PodRole::kDaemon) continue;
      for (const Pod& pod : set.pods) {
        if (!pod.node.empty()) nodes[pod.node].pods.insert(set.namespace_name + '/' + pod.name);
      }
    }
    for (Node& node : problem.nodes) {
      History& history = nodes[node.name];
      const auto before = nodes_.find(node.name);
      history.changed = before != nodes_.end() && before->second.pods == history.pods ? before->second.changed : now;
      if (node.last_pod_change == absl::InfinitePast()) node.last_pod_change = history.changed;
    }
    nodes_ = std::move(nodes);
  }

 private:
  struct History {
    std::set<std::string> pods;
    absl::Time changed = absl::InfinitePast();
  };
  std::map<std::string, History> nodes_;
};

class CallbackCluster final : public ClusterAccess {
 public:
  CallbackCluster(const stowage_callbacks& callbacks, const Cancellation& stop)
      : callbacks_(callbacks), context_{.cancellation = stop} {}

  absl::StatusOr<Snapshot> Read() override {
    absl::StatusOr<Snapshot> snapshot = TryToRead();
    if (!snapshot.ok() && !context_.cancellation.cancelled()) {
      Warn("READ_FAILED", {std::string(snapshot.status().message())});
    }
    return snapshot;
  }

  void Apply(const Actions& actions) override {
    const absl::StatusOr<std::string> bytes = Write("Actions", actions);
    if (!bytes.ok()) return Warn("APPLY_FAILED", {std::string(bytes.status().message())});
    if (!bytes->empty()) Ask(callbacks_.apply, callbacks_.user, *bytes, context_);
  }

 private:
  absl::StatusOr<Snapshot> TryToRead() {
    const CallAnswer answer = Ask(callbacks_.read, callbacks_.user, "", context_);
    if (!answer.status.ok()) return answer.status;
    absl::StatusOr<SnapshotReply> reply = Parse<SnapshotReply>("Snapshot", answer.reply);
    if (!reply.ok()) return reply.status();
    const bool from_manifests = !reply->input.problem;
    absl::StatusOr<Reading> reading = ReadInput(std::move(reply->input), context_.cancellation);
    if (!reading.ok()) return reading.status();
    if (from_manifests) {
      DropUnmadeReplicas(reading->problem);
      pod_changes_.Stamp(reading->problem, absl::Now());
    }
    if (absl::Status status = CheckReplicas(reading->problem); !status.ok()) return status;
    WarnOnce(std::move(reading->warnings));
    return Snapshot{std::move(reading->problem), std::move(reply->claims)};
  }

  void WarnOnce(std::vector<std::string> warnings) {
    std::erase(warnings, "the input has no pods to place");  // no slip in a running cluster
    std::set<std::string> standing(warnings.begin(), warnings.end());
    std::erase_if(warnings, [&](const std::string& warning) { return warned_.contains(warning); });
    warned_ = std::move(standing);
    Warn("INPUT_WARNING", warnings);
  }

  void Warn(const char* reason, const std::vector<std::string>& messages) {
    Actions actions;
    for (const std::string& message : messages) {
      actions.events.push_back({.reason = reason, .warning = true, .message = Mended(message)});
    }
    Apply(actions);
  }

  stowage_callbacks callbacks_;
  CallContext context_;
  PodChanges pod_changes_;
  std::set<std::string> warned_;
};

}  // namespace

std::unique_ptr<ClusterAccess> MakeCallbackCluster(const stowage_callbacks& callbacks, const Cancellation& stop) {
  return std::make_unique<CallbackCluster>(callbacks, stop);
}

}  // namespace stowage::c
