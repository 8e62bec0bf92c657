// Karpenter's objects, from files or a cluster, with the pods and nodes around them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/command.h"
#include "kube/client/api.h"
#include "providers/built_in/providers.h"
#include "stowage/problem.h"

namespace stowage::cli::migrate {

struct Original {
  enum class Sort { kClass, kOverlay, kPool, kLegacy };  // in the order in which they are applied
  Sort sort = Sort::kPool;
  std::string api_version;
  std::string kind;
  std::string name;
  Labels labels;
  Labels annotations;
  std::string spec;  // as JSON
  bool deleting = false;

  std::string Subject() const { return kind + ' ' + name; }
};

struct Findings {
  std::vector<Original> originals;    // by sort, then kind and name
  std::set<std::string> own_objects;  // Stowage's, as "Kind name"
  Problem problem;
  std::vector<std::string> unread;  // why objects were passed over
};

// A file's object replaces the cluster's. `api` is null to read only files.
absl::StatusOr<Findings> FindOriginals(kube::Api* api, const std::vector<std::string>& paths, const Console& console);

// Of any provider; null if there is none. An empty group is any.
const providers::NodeClassKind* FindClassKind(std::string_view group, std::string_view kind);
const providers::NodeClassKind* TwinKindOf(std::string_view kind);

}  // namespace stowage::cli::migrate
