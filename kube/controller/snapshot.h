// Turns the mirror into what the provisioner reads.
#pragma once

#include <map>
#include <string>

#include "kube/controller/mirror.h"
#include "kube/controller/options.h"
#include "stowage/provisioner.h"

namespace stowage::controller {

// A snapshot, and what was worked out for it that the controller needs again.
struct Reading {
  Snapshot snapshot;
  std::map<std::string, std::string> claims_of_nodes;  // a claim may be one of Mirror::unreadable_claims
  std::map<std::string, std::string> template_hashes;  // by pool
};

absl::StatusOr<Reading> TakeReading(const Mirror& mirror, const Options& options, absl::Time now);

// The home region, as the provisioner finds it. Empty if only its catalog can tell.
std::string KnownHome(const Reading& reading);

// The labels that a claim's node should have, though its kubelet may not have been able to set them.
Labels LabelsOf(const Claim& claim);
// The label that names the pool's node class, if it has one.
Labels ClassLabelOf(const Problem& problem, const std::string& pool);

// As the provisioner does itself. Without its class, such a pool cannot fail the others' listing.
void CloseFaultyPools(Snapshot& snapshot);

}  // namespace stowage::controller
