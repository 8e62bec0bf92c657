#include "kube/controller/feed.h"

#include "fmt/format.h"

namespace stowage::controller {

Feed::Feed(kube::Api& api, bool dry_run) {
  for (const Followed& kind : FollowedKinds()) {
    const bool optional = kind.optional || (dry_run && kind.resource.api_version.starts_with("stowage.dev/"));
    watches_.push_back(kube::Watch::Start(api, kind.resource, {optional, [this] { news_ = true; }}));
  }
}

absl::Status Feed::status() const {
  for (size_t i = 0; i < watches_.size(); ++i) {
    const absl::Status status = watches_[i]->status();
    if (status.ok()) continue;
    const kube::Resource& resource = FollowedKinds()[i].resource;
    return {status.code(), fmt::format("waiting for {} of {}: {}{}", resource.plural, resource.api_version,
                                       std::string(status.message()),
                                       absl::IsNotFound(status) ? " (is deploy/crds.yaml applied?)" : "")};
  }
  return absl::OkStatus();
}

absl::Status Feed::Update(Mirror& mirror, absl::Time now) {
  // Judged first: a list that ends after the changes were taken is not in the mirror.
  absl::Status whole = status();
  for (size_t i = 0; i < watches_.size(); ++i) {
    for (const kube::Change& change : watches_[i]->TakeChanges()) mirror.Apply(FollowedKinds()[i], change, now);
  }
  return whole;
}

}  // namespace stowage::controller
