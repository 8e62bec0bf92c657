// What went wrong for the provisioner in a simulation, which its report does not say.
#pragma once

#include <string>
#include <vector>

#include "stowage/provisioner.h"

namespace stowage::sim {

struct Troubles {
  // Takes each step's actions.
  void Note(const Actions& actions);

  absl::Status failure;            // a solve failed, so the run means nothing
  std::vector<std::string> waits;  // the first few reasons why pods got no node
};

}  // namespace stowage::sim
