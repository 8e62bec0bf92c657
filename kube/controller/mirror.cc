#include "kube/controller/mirror.h"

#include <algorithm>

namespace stowage::controller {
namespace {

constexpr char kSource[] = "cluster";

std::string_view NodeWorkedOn(const PodFacts& pod) {
  return pod.daemon || pod.terminating || pod.finished ? std::string_view() : pod.node;
}

// Alone, as a problem has only the classes that its pools take.
ClassFacts ReadClassFacts(document::Value object) {
  ClassFacts facts{.uid = object["metadata"]["uid"].String(),
                   .generation = object["metadata"]["generation"].Int(),
                   .conditions = ReadConditions(object)};
  ManifestReader reader;
  const absl::Status read = reader.AddText(kSource, object.Json());
  absl::StatusOr<Manifests> built = read.ok() ? reader.Build() : read;
  facts.fault = WithoutPlace(std::string(built.status().message()));
  if (built.ok() && !built->problem.node_classes.empty())
    facts.node_class = std::move(built->problem.node_classes.front());
  return facts;
}

absl::Time PendingSince(const PodFacts& before, const PodFacts& pod, absl::Time now) {
  if (!pod.pending() || pod.gated || pod.daemon) return absl::InfiniteFuture();
  if (before.uid == pod.uid && (before.gated || before.pending_since != absl::InfiniteFuture()))
    return std::min(before.pending_since, now);
  // The time of its creation is in whole seconds, so it serves only for a pod that is seen late.
  return pod.created != absl::InfinitePast() && pod.created + absl::Seconds(2) < now ? pod.created : now;
}

}  // namespace

std::string WithoutPlace(std::string message) {
  const size_t start = message.find(std::string(kSource) + ':');
  const size_t end = message.find(": ", start);
  return end == std::string::npos ? message : message.erase(start, end + 2 - start);
}

std::span<const kube::Kind> FollowedKinds() {
  static const std::vector<kube::Kind> followed = [] {
    std::vector<kube::Kind> kinds(kube::Kinds().begin(), kube::Kinds().end());
    std::erase_if(kinds, [](const kube::Kind& each) { return each.role == Role::kUnwatched; });
    std::ranges::stable_sort(kinds, {}, &kube::Kind::role);
    return kinds;
  }();
  return followed;
}

void Mirror::Apply(const kube::Kind& kind, const kube::Change& change, absl::Time now) {
  const std::string subject = std::string(kind.resource.kind) + ' ' + change.key;
  const std::string told_key = std::string(kind.resource.api_version) + subject;
  ++version;
  unreadable[&kind].erase(change.key);
  if (kind.role == Role::kClaim) unreadable_claims.erase(change.key);
  absl::StatusOr<std::vector<std::string>> warnings = Feed(kind, change);
  if (change.json.empty()) {
    DropFacts(kind, change.key, now);
    told_.erase(told_key);
    return;
  }
  std::string uid;
  absl::Status status = warnings.status();
  status.Update(document::Parse(kSource, change.json, [&](document::Value object) {
    uid = object["metadata"]["uid"].String();
    object.SetSubject(subject);
    KeepFacts(kind, change.key, object, now);
  }));
  if (!status.ok()) {
    unreadable[&kind].insert(change.key);
    if (kind.role == Role::kClaim) unreadable_claims.insert(claims.extract(change.key));
  }
  // A slip in a workload would be told of each of its pods, and `stowage plan` tells it once.
  if (status.ok() && (warnings->empty() || kind.role == Role::kPod)) {
    told_.erase(told_key);
    return;
  }
  const std::vector<std::string> news = status.ok() ? *warnings : std::vector{std::string(status.message())};
  if (std::exchange(told_[told_key], news) == news) return;
  for (const std::string& message : news) {
    notices_.push_back(
        {kind.resource, change.key, uid, status.ok() ? "LikelySlip" : "Unreadable", WithoutPlace(message)});
  }
}

absl::StatusOr<std::vector<std::string>> Mirror::Feed(const kube::Kind& kind, const kube::Change& change) {
  const auto feed = [&](ManifestReader& into) {
    if (change.json.empty()) into.Remove(kind.resource.api_version, kind.resource.kind, change.key);
    return into.Follow(kSource, change.json);
  };
  switch (kind.role) {
    case Role::kClaim:  // the provisioner adds booting nodes itself
      return std::vector<std::string>();
    case Role::kUnsupported:
      return absl::UnimplementedError("the controller keeps no room for it; use a pool's `headroom`");
    case Role::kKarpenterPool:
    case Role::kKarpenterOverlay:
      return feed(karpenter_reader);
    case Role::kNodeClass:
      feed(karpenter_reader).IgnoreError();
      return feed(reader);
    default:
      return feed(reader);
  }
}

void Mirror::KeepFacts(const kube::Kind& kind, const std::string& key, document::Value object, absl::Time now) {
  if (kind.role == Role::kPod) {
    KeepPod(key, ReadPodFacts(object), now);
  } else if (kind.role == Role::kNode) {
    nodes[key] = ReadNodeFacts(object);
  } else if (kind.role == Role::kClaim) {
    claims[key] = ReadClaimObject(object);
  } else if (kind.role == Role::kPool || kind.role == Role::kKarpenterPool) {
    (kind.role == Role::kPool ? pools : karpenter_pools)[key] = ReadPoolFacts(object);
  } else if (kind.role == Role::kNodeClass) {
    classes[{&kind, key}] = ReadClassFacts(object);
  } else if (kind.role == Role::kRequest) {
    requests[key] = ReadRequestFacts(object);
  } else if (kind.role == Role::kVolumeClaim) {
    bound_volume_claims.erase(key);
    if (object["status"]["phase"].Text() == "Bound") bound_volume_claims.insert(key);
  }
}

void Mirror::DropFacts(const kube::Kind& kind, const std::string& key, absl::Time now) {
  if (kind.role == Role::kPod) {
    KeepPod(key, {}, now);
    pods.erase(key);
  } else if (kind.role == Role::kNode) {
    nodes.erase(key);
    last_pod_change.erase(key);
  } else if (kind.role == Role::kClaim) {
    claims.erase(key);
  } else if (kind.role == Role::kPool || kind.role == Role::kKarpenterPool) {
    (kind.role == Role::kPool ? pools : karpenter_pools).erase(key);
  } else if (kind.role == Role::kNodeClass) {
    classes.erase({&kind, key});
  } else if (kind.role == Role::kRequest) {
    requests.erase(key);
  } else if (kind.role == Role::kVolumeClaim) {
    bound_volume_claims.erase(key);
  }
}

void Mirror::KeepPod(const std::string& key, PodFacts pod, absl::Time now) {
  PodFacts& kept = pods[key];
  if (NodeWorkedOn(kept) != NodeWorkedOn(pod)) {
    for (const std::string& node : {kept.node, pod.node}) {
      if (nodes.contains(node)) last_pod_change[node] = now;
    }
  }
  if (kept.uid == pod.uid && kept.pending_since != absl::InfiniteFuture() && !pod.node.empty())
    waits_.push_back(now - kept.pending_since);
  pod.pending_since = PendingSince(kept, pod, now);
  kept = std::move(pod);
}

}  // namespace stowage::controller
