#include "kube/client/survey.h"

#include <map>

#include "kube/client/list.h"

namespace stowage::kube {
namespace {

// What every cluster has. An object comes before those that it names, so that they exist when they are listed; and a
// workload before its pods, so that none that has just been made counts as missing.
constexpr Resource kBuiltIn[] = {
    {"apps/v1", "deployments", "Deployment"},
    {"apps/v1", "replicasets", "ReplicaSet"},
    {"apps/v1", "statefulsets", "StatefulSet"},
    {"apps/v1", "daemonsets", "DaemonSet"},
    {"batch/v1", "jobs", "Job"},
    {"v1", "podtemplates", "PodTemplate"},
    kPods,
    kNodes,
    {"v1", "namespaces", "Namespace"},
    {"v1", "limitranges", "LimitRange"},
    {"v1", "persistentvolumeclaims", "PersistentVolumeClaim"},
    {"v1", "persistentvolumes", "PersistentVolume"},
    {"storage.k8s.io/v1", "storageclasses", "StorageClass"},
    {"storage.k8s.io/v1", "csinodes", "CSINode"},
    {"scheduling.k8s.io/v1", "priorityclasses", "PriorityClass"},
    {"node.k8s.io/v1", "runtimeclasses", "RuntimeClass"},
    {"policy/v1", "poddisruptionbudgets", "PodDisruptionBudget"},
};

struct OptionalKind {
  std::string_view group;
  std::string_view plural;
  std::string_view kind;
};

// Ours come last, as an object replaces an earlier one of its kind and name.
constexpr OptionalKind kOptionalKinds[] = {
    {"scheduling.k8s.io", "podgroups", "PodGroup"},
    {"scheduling.volcano.sh", "podgroups", "PodGroup"},
    {"scheduling.x-k8s.io", "podgroups", "PodGroup"},
    {"autoscaling.x-k8s.io", "capacitybuffers", "CapacityBuffer"},
    {"karpenter.sh", "provisioners", "Provisioner"},
    {"karpenter.sh", "nodepools", "NodePool"},
    {"karpenter.sh", "nodeclaims", "NodeClaim"},
    {"karpenter.sh", "nodeoverlays", "NodeOverlay"},
    {"karpenter.k8s.aws", "awsnodetemplates", "AWSNodeTemplate"},
    {"karpenter.k8s.aws", "ec2nodeclasses", "EC2NodeClass"},
    {"karpenter.azure.com", "aksnodeclasses", "AKSNodeClass"},
    {"stowage.dev", "nodepools", "NodePool"},
    {"stowage.dev", "nodeclaims", "NodeClaim"},
    {"stowage.dev", "nodeoverlays", "NodeOverlay"},
    {"stowage.dev", "quotas", "Quota"},
    {"stowage.dev", "settings", "Settings"},
};

// The "group/version" names of each group, the server's favourite first.
using GroupVersions = std::map<std::string, std::vector<std::string>>;

absl::StatusOr<GroupVersions> DiscoverGroups(Channel& channel) {
  absl::StatusOr<std::string> reply = channel.Send({.path = "/apis"});
  if (!reply.ok()) return reply.status();
  GroupVersions groups;
  absl::Status status = document::Parse("/apis", *std::move(reply), [&](document::Value root) {
    for (const document::Value group : root["groups"].Required().Items()) {
      for (const document::Value version : group["versions"].Items()) {
        groups[group["name"].String()].push_back(version["groupVersion"].String());
      }
    }
  });
  if (!status.ok()) return status;
  return groups;
}

absl::StatusOr<bool> Serves(Channel& channel, const Resource& resource) {
  const std::string path = std::string("/apis/").append(resource.api_version);
  absl::StatusOr<std::string> reply = channel.Send({.path = path});
  if (!reply.ok()) return reply.status();
  bool served = false;
  absl::Status status = document::Parse(path, *std::move(reply), [&](document::Value root) {
    for (const document::Value each : root["resources"].Items()) served |= each["name"].Text() == resource.plural;
  });
  if (!status.ok()) return status;
  return served;
}

// Whatever the server said, the fault is not in the user's input.
absl::Status SurveyFailure(std::string_view what, const absl::Status& status) {
  const bool plain = absl::IsPermissionDenied(status) || absl::IsCancelled(status);
  return {plain ? status.code() : absl::StatusCode::kUnavailable,
          std::string("cannot list the cluster's ").append(what).append(": ").append(std::string(status.message()))};
}

}  // namespace

absl::StatusOr<std::vector<std::string>> Survey(Api& api, const std::function<absl::Status(std::string json)>& take) {
  Channel channel(api.link());
  absl::StatusOr<GroupVersions> groups = DiscoverGroups(channel);
  if (!groups.ok()) return SurveyFailure("API groups", groups.status());

  std::vector<std::string> kinds;
  const auto hand_over = [&](const Resource& resource, absl::StatusOr<Listing> listing) {
    if (!listing.ok()) return SurveyFailure(resource.plural, listing.status());
    kinds.emplace_back(resource.kind);
    for (ListedObject& object : listing->objects) {
      if (absl::Status status = take(std::move(object.json)); !status.ok()) return status;
    }
    return absl::OkStatus();
  };
  for (const Resource& resource : kBuiltIn) {
    if (absl::Status status = hand_over(resource, List(channel, resource)); !status.ok()) return status;
  }
  for (const OptionalKind& each : kOptionalKinds) {
    for (const std::string& api_version : (*groups)[std::string(each.group)]) {
      const Resource resource{api_version, each.plural, each.kind};
      // Listing a kind that does not exist is forbidden, rather than not found, to a user with few rights.
      const absl::StatusOr<bool> served = Serves(channel, resource);
      if (!served.ok()) return SurveyFailure(each.plural, served.status());
      if (!*served) continue;
      if (absl::Status status = hand_over(resource, List(channel, resource)); !status.ok()) return status;
      break;
    }
  }
  return kinds;
}

}  // namespace stowage::kube
