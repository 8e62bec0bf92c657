// Turns Kubernetes objects, as YAML or JSON, into a Problem. Link stowage::manifests.
//
//   ManifestReader reader;
//   if (absl::Status read = reader.AddPath("deploy/"); !read.ok()) return read;
//   absl::StatusOr<Manifests> manifests = reader.Build();
//   manifests->problem.catalog = catalog;
//
// docs/manifests.md lists the kinds and fields that are read, and the limits on input.
#pragma once

#include <iosfwd>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "stowage/problem.h"
#include "stowage/room_request.h"

namespace stowage {

struct ManifestOptions {
  Policy policy;  // a `stowage.dev` Settings object adjusts this
  // Ends a pod's `karpenter.sh/do-not-disrupt: 30m`. By default no such protection has run out.
  absl::Time now = absl::InfinitePast();
  // Each workload that a HorizontalPodAutoscaler or a KEDA ScaledObject scales has its most replicas, running pods
  // included. Otherwise it has its own `replicas`, brought within the autoscaler's range.
  bool autoscalers_at_maximum = false;
};

// Something that ManifestReader::Follow set aside.
struct ManifestFault {
  std::string kind;  // empty if not even that is known, so that any object may be missing from the problem
  std::string key;   // "name" or "namespace/name"; with no kind, the name of the text
  std::string message;

  bool operator==(const ManifestFault&) const = default;
};

struct Manifests {
  // Its `catalog` and `now` are the caller's to set. `home_region` is set only if a Settings object names it.
  Problem problem;
  // Likely slips, one sentence each. They quote the input, with control characters escaped.
  std::vector<std::string> warnings;
  // How many objects of each kind were seen, skipped kinds included: {"PodDisruptionBudget", 3}.
  std::map<std::string, int> kinds;
  // These two are for the Snapshot of stowage/provisioner.h.
  std::string cluster_id;                           // the UID of the Namespace kube-system
  std::map<std::string, std::string> faulty_pools;  // why each is closed
  // What is set aside, clashes among objects included. Only Follow leads to these, and to faulty pools.
  std::vector<ManifestFault> faults;
  // The ProvisioningRequests, for the Snapshot too. Without Follow, the pods of the pending ones are in `problem`.
  std::map<std::string, RoomRequest> requests;
};

// Collects objects in any order. It keeps only what bears on placement, not the texts. An object replaces an earlier
// one of the same kind, namespace and name. Build may run on many threads at once; the other methods may not.
// A reader that has been moved from may only be assigned to or destroyed.
class ManifestReader {
 public:
  ManifestReader();
  ManifestReader(ManifestReader&&) noexcept;
  ManifestReader& operator=(ManifestReader&&) noexcept;
  ~ManifestReader();

  // Reads one object, many documents or a List, in UTF-8 or UTF-16. `name` stands for the text in messages.
  // InvalidArgument gives the name, line, object and field at fault; the objects before the fault are kept.
  absl::Status AddText(std::string_view name, std::string text);
  // AddText for all that is left of a stream, which must not be set to throw. It is read in pieces, so a long List
  // never lies in memory. `expected_size`, if known, lets a text over the limit be refused at once.
  absl::Status AddStream(std::string_view name, std::istream& stream, size_t expected_size = 0);
  // Reads a file, or every .yaml, .yml and .json file under a folder, in name order. Errors are those of AddText,
  // and InvalidArgument for a path that cannot be read.
  absl::Status AddPath(const std::string& path);

  // AddText for objects that may have been read before: it returns their warnings instead of keeping them, and leaves
  // Manifests::kinds alone. After an error, the earlier version stands.
  absl::StatusOr<std::vector<std::string>> Update(std::string_view name, std::string text);

  // Update for a live cluster, where one fault must not stop the rest. An object that cannot be read is set aside, and
  // the others in the text are read; the error is the first fault. Until it is removed or a good version is read, Build
  // lists it in Manifests::faults and closes only what it concerns:
  //
  //   A pool or its node class  The pool is in `faulty_pools`, and in the problem it launches and gives up nothing
  //   A Quota or NodeOverlay    The same for each pool that its requirements could match
  //   Settings, or two of them  Disruption is paused. The last good version stands, else what can be read
  //   A pod                     If pending, it is left out. Else it and its node stay, and the node takes no more pods.
  //                             A daemon pod closes nothing, and counts with the requests that can be read
  //   A Node                    It stays, with what can be read of it and no room. It is not repaired and never expires
  //   A NodeClaim               Its node stays, is not repaired and never expires
  //   A PersistentVolume        If it might be local, it keeps the nodes that it may be on
  //   A PodDisruptionBudget     It allows no eviction of the pods that it may select
  //   A ProvisioningRequest     It has a `fault`, and fails
  //   Any other kind            The last good version stands, if there is one
  //
  // Bad syntax, an object with no kind or name, or a misspelt kind may hide anything. It pauses disruption, and closes
  // the pools that may lack a rule which the text mentions, until a text of the same `name` is read, if only an empty
  // one. So give each text a name of its own.
  //
  // Once this has been called, Build never fails. Workloads add no replicas, as the cluster makes the Pods, and a pod
  // of another scheduler is left out until that has found it unschedulable. Otherwise both are Problem::planning_only.
  absl::StatusOr<std::vector<std::string>> Follow(std::string_view name, std::string text);
  // Forgets every object and fault, before the whole cluster is followed anew. Last good versions still stand in.
  void StartOver();
  // `key` is "name" or "namespace/name". An object that was never read is no error.
  void Remove(std::string_view api_version, std::string_view kind, std::string_view key);

  // Joins the objects: workloads with their pods, pods with their volumes, and so on. InvalidArgument if they clash.
  absl::StatusOr<Manifests> Build(const ManifestOptions& options = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Fills in each pool's `readings` from the ready nodes, as the program and the C library do with their manifests. A
// provisioner has no need of it, as it learns from the nodes that it launches.
void BelieveRunningNodes(Problem& problem);

}  // namespace stowage
