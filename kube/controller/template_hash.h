// Tells whether a machine booted as its pool's machines would now.
#pragma once

#include <map>
#include <string>

#include "kube/controller/claim_object.h"

namespace stowage::controller {

// By pool, for those that are not faulty. A hash has one part for the pool and one for its class on each cloud, as in
// "pool=1a2b,aws=3c4d". Clusters store them: to hash the same settings differently, rename kTemplateHashAnnotation.
std::map<std::string, std::string> TemplateHashes(const Snapshot& snapshot);

enum class TemplateChange { kNone, kPool, kClass };

// Compares only the parts that both have and that concern the claim's cloud. None for a claim with no hash.
TemplateChange ChangeOfTemplate(const ClaimObject& object, const std::string& current);
inline bool TemplateDiffers(const ClaimObject& object, const std::string& current) {
  return ChangeOfTemplate(object, current) != TemplateChange::kNone;
}

// The hash to give a claim that has none of this version: the current one, unless it is known to have drifted.
std::string FirstHash(const ClaimObject& object, const NodePool& pool, const std::string& current);

}  // namespace stowage::controller
