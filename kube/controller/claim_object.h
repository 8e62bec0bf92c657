// A Claim as a NodeClaim object. deploy/crds.yaml has the schema.
#pragma once

#include <string>
#include <vector>

#include "kube/controller/condition.h"
#include "stowage/provisioner.h"
#include "support/document/document.h"
#include "support/text/json.h"

namespace stowage::controller {

struct ClaimObject {
  Claim claim;
  std::string metadata;  // as JSON, to be written back as it is
  std::string object_uid;
  std::string template_hash;
  bool has_other_hash = false;  // of another version
  std::string resource_version;
  std::vector<std::string> finalizers;
  Conditions conditions;
};

ClaimObject ReadClaimObject(document::Value object);
// Of the API server's reply, or its error.
absl::StatusOr<ClaimObject> ParseClaim(absl::StatusOr<std::string> reply);
// `released` is not written: it stands for the metadata's deletionTimestamp.
std::string ClaimJson(const Claim& claim, const text::Json& metadata, const Conditions& conditions = {});
text::Json NewClaimMetadata(const Claim& claim, const std::string& template_hash);

// "Launching", "Booting", ...
std::string_view NameOf(ClaimPhase phase);

}  // namespace stowage::controller
