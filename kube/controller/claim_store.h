// Keeps claims as NodeClaim objects.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "kube/controller/claim_conditions.h"

namespace stowage::controller {

class ClaimStore {
 public:
  ClaimStore(const Mirror& mirror, const Writer& writer, ClaimConditions& conditions)
      : mirror_(&mirror), writer_(&writer), conditions_(&conditions) {}

  // Notes what the provisioner wants stored, ahead of the mirror.
  void Intend(const std::vector<Claim>& claims);
  // The claim as the provisioner last wanted it. It is in the mirror.
  const Claim& Latest(const std::string& name) const;
  // Whether the mirror has it so.
  bool IsSettled(const std::string& name) const { return !intended_.contains(name); }

  // Deleting the CRD deletes every claim, which is no wish to drain every node. So until the CRD is known to stay, this
  // takes releases back. Returns whether the CRD is being deleted.
  bool VetReleases(std::vector<Claim>& claims);

  // `hashes` are the pools' template hashes.
  void Store(const std::vector<Claim>& claims, const std::map<std::string, std::string>& hashes);
  // Gives a template hash to some of the claims that lack one: those that were adopted, or stored by another release.
  void Stamp(const std::vector<NodePool>& pools, const std::map<std::string, std::string>& hashes);
  void Erase(const std::vector<std::string>& names);

 private:
  const Mirror* mirror_;
  const Writer* writer_;
  ClaimConditions* conditions_;
  std::map<std::string, Claim> intended_;
  std::set<std::string> vetted_;  // the objects of released claims, by uid
  Pacer stamping_;
};

}  // namespace stowage::controller
