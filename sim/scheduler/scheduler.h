// A model of kube-scheduler 1.34 with its default profile, less preemption. It takes no time.
//
//   const PodKind* web = scheduler.AddKind(set);
//   scheduler.AddNode(node);
//   scheduler.AddPending("default/web-1", web);
//   while (const std::optional<Placement> next = scheduler.Next()) scheduler.Bind(*next);
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/dice.h"
#include "sim/scheduler/filters.h"
#include "stowage/provisioner.h"

namespace stowage::sim {

// Pods are called "namespace/name".
class Scheduler {
 public:
  // Both outlive this. Of the problem, it reads the settings and the namespaces' labels.
  Scheduler(const Problem& problem, Dice& dice) : cache_(problem), dice_(&dice) {}

  // For trials, which must leave it as it was.
  Cache& cache() { return cache_; }

  const PodKind* AddKind(const PodSet& set) { return cache_.AddKind(set); }
  // No pod of it may be left.
  void RemoveKind(const PodKind* kind);

  void AddNode(const Node& node, const std::vector<std::string>* ignored_resources = nullptr);
  // No pod may be left on it.
  void RemoveNode(const std::string& node);
  // It takes no more pods, but still counts for spreads.
  void KillNode(const std::string& node);
  void SetTaints(const std::string& node, const std::vector<Taint>& taints);
  void SetGate(const std::string& node, Gate gate);

  void AddPending(const std::string& pod, const PodKind* kind);
  // Null unless it is pending.
  const WaitingPod* FindPending(const std::string& pod) const;
  void RemovePending(const std::string& pod);
  // These three take a pending pod and a node that exists.
  void Nominate(const Placement& placement);
  void TolerateReservation(const Placement& placement);
  void Bind(const Placement& placement);
  // These two take a pod that is bound.
  void StartTerminating(const PodKind* kind, const std::string& node);
  void RemoveBound(const PodKind* kind, const std::string& node, bool terminating);

  // Tries the pods that are due until one finds a node. Those that find none wait for a change that may help them.
  std::optional<Placement> Next();
  // Whether the node, if it were open, would suit such a pod and have room for it.
  bool Fits(const PodKind* kind, const std::string& node);

 private:
  // A higher priority first, then the pod that has waited longest since it came or last failed.
  using Turn = std::pair<int64_t, int64_t>;
  struct Queued : WaitingPod {
    Turn turn;
  };
  using Pending = std::map<std::string, Queued>;
  using Queue = std::map<Turn, Pending::iterator>;

  Turn NextTurn(const PodKind& kind) { return {-int64_t{kind.set.spec.priority}, turns_++}; }
  void RetryAll();
  void RetryThoseCounting(const PodKind* kind);
  static void Denominate(WaitingPod& pod);
  Host* Choose(const WaitingPod& pod);
  std::vector<Host*> FeasibleHosts(const Filters& filters);

  Cache cache_;
  Dice* dice_;
  Pending pending_;
  Queue due_;
  absl::flat_hash_map<const PodKind*, Queue> failed_;
  int64_t turns_ = 0;
  size_t next_host_ = 0;
};

}  // namespace stowage::sim
