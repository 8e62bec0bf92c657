#include "kube/controller/claim_store.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "kube/controller/names.h"
#include "kube/controller/template_hash.h"
#include "support/text/json.h"

namespace stowage::controller {
namespace {

using text::Json;

absl::StatusOr<std::string> WriteClaim(kube::Api& api, const Claim& claim, const std::string& hash,
                                       const ClaimObject* known, const Conditions& conditions) {
  const std::string path = kNodeClaims.Path(claim.name);
  absl::StatusOr<std::string> reply = absl::NotFoundError("");
  if (known != nullptr) reply = api.Replace(path, ClaimJson(claim, Json::Raw(known->metadata), conditions));
  if (absl::IsNotFound(reply.status())) {
    // Only a machine that is yet to be launched is sure to follow the pool's template as it now stands.
    const Json metadata = NewClaimMetadata(claim, claim.phase == ClaimPhase::kLaunching ? hash : "");
    reply = api.Create(kNodeClaims.Path(), ClaimJson(claim, metadata, conditions));
  }
  if (!absl::IsAborted(reply.status()) && !absl::IsAlreadyExists(reply.status())) return reply;
  // The mirror lags. A later revision is another leader's, and stands until the provisioner has seen it.
  const absl::StatusOr<ClaimObject> current = ParseClaim(api.Get(path));
  if (!current.ok()) return current.status();
  if (current->claim.revision > claim.revision) return absl::AbortedError("a later revision is stored");
  return api.Replace(path, ClaimJson(claim, Json::Raw(current->metadata), conditions));
}

// Sets `refusal` if the claim could be stored only without its conditions.
absl::Status StoreOne(kube::Api& api, const Claim& claim, const std::string& hash, const ClaimConditions& conditions,
                      absl::Status& refusal) {
  const ClaimObject* known = conditions.Stored(claim.name);
  const Conditions wanted = conditions.For(claim, absl::Now());
  absl::StatusOr<ClaimObject> stored = ParseClaim(WriteClaim(api, claim, hash, known, wanted));
  if (IsRefusal(stored.status()) && !wanted.empty()) {
    const absl::Status first = stored.status();
    stored = ParseClaim(WriteClaim(api, claim, hash, known, {}));
    if (stored.ok()) refusal = first;
  }
  if (!stored.ok() || ClaimJson(stored->claim, Json::Object()) == ClaimJson(claim, Json::Object()))
    return stored.status();
  return absl::DataLossError("the API server dropped some of its fields; apply this release's deploy/crds.yaml");
}

absl::Status EraseOne(kube::Api& api, const std::string& name) {
  const std::string path = kNodeClaims.Path(name);
  if (absl::Status deleted = api.Delete(path).status(); !deleted.ok()) return deleted;
  const absl::StatusOr<ClaimObject> object = ParseClaim(api.Get(path));
  if (!object.ok()) return object.status();
  return api.Patch(path, WithoutOurFinalizer(object->finalizers, object->resource_version)).status();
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

bool ClaimStore::VetReleases(std::vector<Claim>& claims) {
  std::set<std::string> vetted;
  std::vector<Claim*> fresh;
  for (Claim& claim : claims) {
    if (!claim.released || claim.phase == ClaimPhase::kTerminating) continue;
    if (auto known = vetted_.extract(mirror_->claims.at(claim.name).object_uid)) {
      vetted.insert(std::move(known));
    } else {
      fresh.push_back(&claim);
    }
  }
  vetted_ = std::move(vetted);
  if (fresh.empty()) return false;
  bool going = false;
  const auto read = [&](kube::Api& api, const char* definition) {
    absl::StatusOr<std::string> reply = api.Get(kDefinitions.Path(definition));
    if (!reply.ok()) return reply.status();
    return document::Parse("CustomResourceDefinition", *std::move(reply), [&](document::Value root) {
      going = static_cast<bool>(root["metadata"]["deletionTimestamp"]);
    });
  };
  const bool stays =
      writer_->Run("check a claim's release", std::vector{"nodeclaims.stowage.dev"}, read).front().ok() && !going;
  for (Claim* claim : fresh) {
    claim->released = stays;
    if (stays) vetted_.insert(mirror_->claims.at(claim->name).object_uid);
  }
  return going;
}

void ClaimStore::Store(const std::vector<Claim>& claims, const std::map<std::string, std::string>& hashes) {
  std::vector<const Claim*> launching;
  std::vector<const Claim*> others;
  for (const Claim& claim : claims) (claim.phase == ClaimPhase::kLaunching ? launching : others).push_back(&claim);
  std::vector<absl::Status> refusals(claims.size());
  const absl::Cleanup note_refusals = [&] {
    for (const absl::Status& each : refusals) {
      if (!each.ok()) conditions_->NoteRefusal(each);
    }
  };
  const auto store = [&](kube::Api& api, const Claim* claim) {
    return StoreOne(api, *claim, hashes.contains(claim->pool) ? hashes.at(claim->pool) : "", *conditions_,
                    refusals[claim - claims.data()]);
  };
  const std::vector<absl::Status> results = writer_->Run("store a claim", others, store);
  // A new claim must not be stored beside the one that it replaces.
  for (size_t i = 0; i < others.size(); ++i) {
    const auto stored = mirror_->claims.find(others[i]->name);
    const bool starting = stored == mirror_->claims.end() || stored->second.claim.phase < ClaimPhase::kReady;
    if (!results[i].ok() && starting && others[i]->phase == ClaimPhase::kTerminating) return;
  }
  writer_->Run("store a claim", launching, store);
}

void ClaimStore::Stamp(const std::vector<NodePool>& pools, const std::map<std::string, std::string>& hashes) {
  constexpr size_t kMostAtOnce = 200;
  if (!stamping_.due()) return;
  std::vector<std::pair<std::string, Json>> writes;  // paths and patches
  for (const auto& [name, object] : mirror_->claims) {
    const std::string& pool_name = object.claim.pool;
    if (!object.template_hash.empty() || object.claim.phase == ClaimPhase::kTerminating ||
        !hashes.contains(pool_name) || !mirror_->pools.contains(pool_name) || writes.size() == kMostAtOnce) {
      continue;
    }
    const NodePool& pool = *std::ranges::find(pools, pool_name, &NodePool::name);
    const Json annotations = Json::Object({{kTemplateHashAnnotation, FirstHash(object, pool, hashes.at(pool_name))}});
    const Json metadata = Json::Object({{"resourceVersion", object.resource_version}, {"annotations", annotations}});
    writes.emplace_back(kNodeClaims.Path(name), Json::Object({{"metadata", metadata}}));
  }
  if (writes.empty()) return;
  const absl::Time began = internal::SteadyNow();
  writer_->Run("stamp a claim", writes,
               [](kube::Api& api, const auto& each) { return api.Patch(each.first, each.second.text()).status(); });
  stamping_.Rest(began);
}

void ClaimStore::Erase(const std::vector<std::string>& names) { writer_->Run("erase a claim", names, EraseOne); }

}  // namespace stowage::controller
