// How the cluster's workloads have changed of late, and what that says of the time to come.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "stowage/pod.h"

namespace stowage::provision {

// "namespace/name", which all the revisions of a Deployment share.
inline std::string WorkloadOf(const PodSet& set) { return set.namespace_name + '/' + set.name; }
// Empty for pods that no ReplicaSet has made.
std::string_view RevisionOf(const PodSet& set);

// Pods by revision.
using Replicas = std::map<std::string, int, std::less<>>;

class History {
 public:
  struct Workload {
    Replicas replicas;
    absl::Time replaced = absl::InfinitePast();  // when one of several revisions last lost a pod
    int size = 0;                                // when it last had no more than one revision
    absl::Time shrank = absl::InfinitePast();
    absl::Time regrew = absl::InfinitePast();
    absl::Duration trough;  // how long it had been small by then

    // Whether it has lately shrunk and grown again.
    bool Swings(absl::Time now) const;
    // Until when the pods that it last lost are expected back.
    absl::Time ExpectedBack() const;
  };

  // Some pods of one revision.
  struct Count {
    std::string_view namespace_name;
    std::string_view name;
    std::string_view revision;
    int pods = 0;
  };

  // Takes in all the pods as they are now. Of the first that it is given, `pending` count as new.
  void Note(const std::vector<Count>& counts, int pending, absl::Time now, absl::Duration horizon);
  void NoteBoot(absl::Duration time);

  // Null if it has no pods, and has had none of late.
  const Workload* Find(const std::string& name) const;
  const Workload* Find(const PodSet& set) const { return Find(NameOf(set.namespace_name, set.name)); }
  // How long the pods are expected to stay as they are: for as long as scaling last took to add or remove a fiftieth
  // of them, which is about enough to undo a saving. While as many are in rollouts, for only a boot.
  // At most `horizon`.
  absl::Duration Lifetime(absl::Time now, absl::Duration horizon) const;
  // From a claim to its ready node.
  absl::Duration boot_time() const { return has_seen_boot() ? boot_time_ : absl::Minutes(1); }
  bool has_seen_boot() const { return boot_time_ > absl::ZeroDuration(); }

 private:
  struct Change {
    absl::Time at;
    int64_t pods = 0;
  };

  struct Entry {
    Workload workload;
    int last_count = -1;  // within Note, where its chain of counts begins
  };

  // As WorkloadOf, but good only until the next call.
  const std::string& NameOf(std::string_view namespace_name, std::string_view name) const;
  bool IsMany(int64_t pods) const { return 50 * pods >= pods_; }
  bool IsAtRest(absl::Time now) const;
  bool IsRolling(absl::Time now) const;

  absl::flat_hash_map<std::string, Entry> workloads_;
  mutable std::string name_;
  std::deque<Change> changes_;
  int64_t pods_ = 0;
  bool begun_ = false;
  absl::Duration boot_time_;
};

}  // namespace stowage::provision
