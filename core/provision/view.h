// The cluster as it will be once all that is under way has happened, as a Problem for the solver: claims are booting
// nodes, and pods run where room is kept for them.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/provision/pass.h"

namespace stowage::provision {

// As in Kubernetes, a taint is known by its key and effect.
void DropTaints(const std::vector<Taint>& passing, std::vector<Taint>& taints);
// Those that the provisioner itself has put on a claim's node for a while.
void DropPassingTaints(const ProvisionPass& pass, std::vector<Taint>& taints);

// The zone of its node in a view. Missing if it has none, or is in no view.
std::optional<std::string> ZoneInView(ProvisionPass& pass, const Worker& worker);

// The workers that keep room for some pod.
std::set<const Worker*> AwaitedWorkers(ProvisionPass& pass);

// Of the pods that have no room yet, only `wanted` are in it. The pool `probed` is open though it is held back.
Problem ViewForBuying(ProvisionPass& pass, const std::set<std::string>& wanted, const std::string& probed = "");

// Some of the snapshot's pods, and the workers that they are on or will go to.
struct Excerpt {
  std::vector<PodSet> pods;
  std::vector<const Worker*> workers;
};
// The same with only these, and no disruption budgets.
Problem ViewForBuying(ProvisionPass& pass, const std::set<std::string>& wanted, Excerpt excerpt);

// It has no pending pods but headroom, and protects the nodes that are not the provisioner's or that wait for pods.
// The pods of `undone`, if any, are still where they run.
Problem ViewForConsolidating(ProvisionPass& pass, const ActiveStep* undone = nullptr);

}  // namespace stowage::provision
