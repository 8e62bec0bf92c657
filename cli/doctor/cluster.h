// The cluster, read once and as the controller reads it.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/doctor/report.h"
#include "kube/client/namespaced_name.h"
#include "kube/controller/snapshot.h"

namespace stowage::cli::doctor {

using kube::NamespacedName;

// The name of the controller's ServiceAccount in deploy/, and of its Lease.
inline NamespacedName ShippedName() { return {"kube-system", "stowage"}; }

struct Cluster {
  kube::Api* api = nullptr;
  std::string version;     // "v1.34.1"
  NamespacedName account;  // the controller's
  NamespacedName lease;
  bool as_account = false;  // the doctor has that account's own credentials

  controller::Mirror mirror;
  controller::Reading reading;
  std::vector<controller::Notice> notices;
  std::set<kube::Role> unread;  // some kind of theirs could not be listed

  std::vector<std::string> controller_pods;       // keys
  std::vector<std::string> controller_arguments;  // of those that are `stowage run`

  const Problem& problem() const { return reading.snapshot.problem; }
  bool Saw(std::initializer_list<kube::Role> roles) const;
  // The value that the controller's pods give a flag: empty for a switch, and missing if they lack it.
  std::optional<std::string> ControllerFlag(const std::string& flag) const;

  absl::Status Get(const std::string& path, const std::function<void(document::Value)>& read) const;
  // For a review, which the API server answers and does not store.
  absl::Status Ask(const kube::Resource& review, const text::Json& spec,
                   const std::function<void(document::Value status)>& read) const;
};

// Null, with a fault, if the API server does not answer. `api` outlives it.
std::unique_ptr<Cluster> ReadCluster(kube::Api& api, const std::optional<NamespacedName>& account,
                                     const std::optional<NamespacedName>& lease, Report& report);

// A right, as an access review spells it. An empty namespace or name is all of them.
struct Right {
  std::string verb;
  std::string group;
  std::string resource;  // may end in a subresource: "pods/eviction"
  std::string name_space;
  std::string name;
};

// Whether the controller's account has it.
absl::StatusOr<bool> AccountMay(const Cluster& cluster, const Right& right);

}  // namespace stowage::cli::doctor
