// Room that is asked for before its pods are made, for all of them or none: Kubernetes' ProvisioningRequest.
// docs/guides/admission.md says how one is served.
//
//   snapshot.requests["default/training"] = {.pods = {{.spec = worker, .count = 8}}};
//   Actions actions = provisioner->Step(snapshot, results, now);
//   Store(actions.requests["default/training"]);  // and give it back as the request's `status`
#pragma once

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "stowage/pod.h"

namespace stowage {

// A request never goes back to an earlier one.
enum class RequestPhase {
  kPending,
  kProvisioned,  // all its room is on ready nodes, and is kept for ten minutes
  kExpired,      // that time is over, or its pods have come
  kFailed,       // the machines that were launched for it are gone
};

struct RequestStatus {
  RequestPhase phase = RequestPhase::kPending;
  absl::Time since = absl::InfinitePast();
  std::string reason;   // an open-ended code, such as "CAPACITY_IS_NOT_FOUND"
  std::string message;  // one sentence
  // Once it is provisioned, those of the region, the zone and its topology keys that all its nodes share.
  Labels place;

  bool operator==(const RequestStatus&) const = default;
};

struct RequestedPods {
  PodSpec spec;  // of its `group`, only `topology_key` counts, which holds for the whole request
  int count = 1;

  bool operator==(const RequestedPods&) const = default;
};

struct RoomRequest {
  std::string uid;  // change it whenever `pods` changes
  std::vector<RequestedPods> pods;
  bool may_buy = true;  // else it takes only the room that ready nodes have
  // From then on it fails as soon as no room is found. One that could never be met fails at once.
  absl::Time valid_until = absl::InfiniteFuture();
  std::string fault;  // why it cannot be served as it stands
  // The pods that take its room, as "namespace/name". Nothing is bought for them while it is pending or has failed.
  std::vector<std::string> consumers;
  RequestStatus status;  // as stored; it may lag behind the writes

  bool operator==(const RoomRequest&) const = default;
};

}  // namespace stowage
