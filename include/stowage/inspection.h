// What a provider can tell of its own set-up without changing anything: what a node class selects, and what would
// stop a launch. CloudProvider::Inspect returns it; `stowage doctor` and the controller's conditions show it.
#pragma once

#include <string>
#include <vector>

#include "stowage/requirements.h"

namespace stowage {

// The check whose warning says that spot machines of a region would be taken back with no notice.
inline constexpr char kNoticesCheck[] = "NOTICES";

// One thing that launches depend on, and whether it holds. Its text never holds a secret.
struct Finding {
  enum class Verdict {
    kSound,
    kWarning,  // machines can be launched and join, but something is lost, or could not be checked
    kFault,    // they cannot
  };
  std::string check;  // an open-ended code, such as "SUBNETS"
  Verdict verdict = Verdict::kSound;
  std::string message;
  std::string remedy;  // what to change, unless it is sound
  // Where it holds. Each is empty if it concerns no one of its kind.
  std::string provider;  // the value of kProviderLabel
  std::string region;
  std::string node_class;  // set only if an edit of the class can mend it

  bool operator==(const Finding&) const = default;
};

// Something in the cloud that a node class resolves to.
struct Selection {
  std::string kind;  // the list in the class's status that shows it, such as "subnets" or "images"
  std::string id;
  std::string provider;
  std::string region;
  Labels details;  // such as its zone or name; none that changes with every launch

  bool operator==(const Selection&) const = default;
};

struct Inspection {
  std::vector<Selection> selections;
  std::vector<Finding> findings;

  bool operator==(const Inspection&) const = default;
};

}  // namespace stowage
