// The pods that stand in for those of a RoomRequest. Header-only, for the manifest reader.
#pragma once

#include <string>
#include <string_view>

#include "stowage/room_request.h"

namespace stowage::core {

// Kubernetes allows no colon in a name.
inline constexpr std::string_view kPlaceholderStem = "request:";

// For a pod's "namespace/name".
inline bool IsPlaceholder(std::string_view pod) { return pod.substr(pod.find('/') + 1).starts_with(kPlaceholderStem); }

// A set with no pods yet, for one of the `pods` of the request "namespace/name". All its sets are one group.
inline PodSet PlaceholderSet(const std::string& key, const RoomRequest& request, size_t index) {
  const size_t slash = key.find('/');
  const std::string name = key.substr(slash + 1);
  const std::string group = std::string(kPlaceholderStem) + name;
  PodSet set{.name = group + ':' + std::to_string(index), .spec = request.pods[index].spec};
  if (slash != std::string::npos) set.namespace_name = key.substr(0, slash);
  set.spec.group = {.name = group, .topology_key = set.spec.group.topology_key};
  // As a job's pods, they are not kept apart like a service's replicas.
  set.spec.labels.try_emplace("batch.kubernetes.io/job-name", name);
  return set;
}

}  // namespace stowage::core
