// Keeps claims as NodeClaim objects.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "kube/controller/writer.h"

namespace stowage::controller {

class ClaimStore {
 public:
  ClaimStore(const Mirror& mirror, const Writer& writer) : mirror_(&mirror), writer_(&writer) {}

  // Notes what the provisioner wants stored, ahead of the mirror.
  void Intend(const std::vector<Claim>& claims);
  // The claim as the provisioner last wanted it. It is in the mirror.
  const Claim& Latest(const std::string& name) const;

  void Store(const std::vector<Claim>& claims);
  void Erase(const std::vector<std::string>& names);

 private:
  bool StoreAll(const std::vector<const Claim*>& claims);

  const Mirror* mirror_;
  const Writer* writer_;
  std::map<std::string, Claim> intended_;
};

}  // namespace stowage::controller
