#include "kube/controller/claim_store.h"

#include <algorithm>

#include "kube/controller/names.h"

namespace stowage::controller {
namespace {

using http::Json;

absl::StatusOr<ClaimObject> ParseClaim(absl::StatusOr<std::string> reply) {
  if (!reply.ok()) return reply.status();
  ClaimObject object;
  absl::Status status =
      document::Parse("NodeClaim", *std::move(reply), [&](document::Value root) { object = ReadClaimObject(root); });
  if (!status.ok()) return status;
  return object;
}

absl::Status StoreOne(kube::Api& api, const Claim& claim, const Mirror& mirror) {
  const std::string path = kNodeClaims.Path(claim.name);
  const auto known = mirror.claims.find(claim.name);
  absl::Status status = absl::NotFoundError("");
  if (known != mirror.claims.end())
    status = api.Replace(path, ClaimJson(claim, Json::Raw(known->second.metadata))).status();
  if (absl::IsNotFound(status)) {
    // Only a machine that is yet to be launched is sure to follow the pool's template as it now stands.
    const std::string hash = claim.phase == ClaimPhase::kLaunching ? mirror.TemplateHash(claim.pool) : "";
    status = api.Create(kNodeClaims.Path(), ClaimJson(claim, NewClaimMetadata(claim, hash))).status();
  }
  if (!absl::IsAborted(status) && !absl::IsAlreadyExists(status)) return status;
  // The mirror lags. A later revision is another leader's, and stands until the provisioner has seen it.
  const absl::StatusOr<ClaimObject> current = ParseClaim(api.Get(path));
  if (!current.ok()) return current.status();
  if (current->claim.revision > claim.revision) return absl::AbortedError("a later revision is stored");
  return api.Replace(path, ClaimJson(claim, Json::Raw(current->metadata))).status();
}

absl::Status EraseOne(kube::Api& api, const std::string& name) {
  const std::string path = kNodeClaims.Path(name);
  if (absl::Status deleted = api.Delete(path).status(); !deleted.ok()) return deleted;
  absl::StatusOr<ClaimObject> object = ParseClaim(api.Get(path));
  if (!object.ok() || std::erase(object->finalizers, kFinalizer) == 0) return object.status();
  const Json metadata =
      Json::Object({{"resourceVersion", object->resource_version}, {"finalizers", Json::Strings(object->finalizers)}});
  return api.Patch(path, Json::Object({{"metadata", metadata}}).text()).status();
}

}  // namespace

void ClaimStore::Intend(const std::vector<Claim>& claims) {
  std::erase_if(intended_, [&](const auto& entry) {
    const auto stored = mirror_->claims.find(entry.first);
    return stored == mirror_->claims.end() || stored->second.claim.revision >= entry.second.revision;
  });
  for (const Claim& claim : claims) intended_[claim.name] = claim;
}

const Claim& ClaimStore::Latest(const std::string& name) const {
  const auto intended = intended_.find(name);
  return intended != intended_.end() ? intended->second : mirror_->claims.at(name).claim;
}

void ClaimStore::Store(const std::vector<Claim>& claims) {
  std::vector<const Claim*> launching;
  std::vector<const Claim*> others;
  for (const Claim& claim : claims) (claim.phase == ClaimPhase::kLaunching ? launching : others).push_back(&claim);
  // A new claim must not be stored beside the one that it replaces.
  if (StoreAll(others)) StoreAll(launching);
}

bool ClaimStore::StoreAll(const std::vector<const Claim*>& claims) {
  std::vector<Writer::Write> writes;
  writes.reserve(claims.size());
  for (const Claim* claim : claims)
    writes.emplace_back([=, this](kube::Api& api) { return StoreOne(api, *claim, *mirror_); });
  const std::vector<absl::Status> results = writer_->Run("store a claim", writes);
  return std::all_of(results.begin(), results.end(), [](const absl::Status& each) { return each.ok(); });
}

void ClaimStore::Erase(const std::vector<std::string>& names) {
  std::vector<Writer::Write> writes;
  writes.reserve(names.size());
  for (const std::string& name : names) writes.emplace_back([&name](kube::Api& api) { return EraseOne(api, name); });
  writer_->Run("erase a claim", writes);
}

}  // namespace stowage::controller
