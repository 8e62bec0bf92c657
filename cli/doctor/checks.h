// The doctor's checks, each in a file of its own. None changes anything. A null `cluster` could not be reached.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "cli/doctor/cluster.h"
#include "cli/doctor/report.h"
#include "stowage/bootstrap_options.h"
#include "stowage/catalog.h"
#include "stowage/cloud_provider.h"
#include "stowage/plan.h"

namespace stowage::cli::doctor {

// What the cloud has on offer for the pools.
struct Supply {
  std::vector<NodePool> pools;  // those that are open, each with a class if any has one
  std::vector<NodeClass> classes;
  std::map<std::string, std::shared_ptr<const Catalog>> catalogs;  // by class, if it could be listed
};

CallContext CloudCallContext();

void CheckRights(const Cluster& cluster, bool mints_tokens, Report& report);
void CheckPolicies(const Cluster& cluster, Report& report);
void CheckDefinitions(const Cluster& cluster, Report& report);
Supply CheckCloud(const Cluster* cluster, CloudProvider& cloud, Report& report);
void CheckPools(const Cluster& cluster, const Supply& supply, Report& report);
void CheckJoin(const Cluster* cluster, const std::string& provider, const BootstrapOptions& join, Report& report);
void CheckIdentity(const Cluster& cluster, CloudProvider& cloud, const Supply& supply, Report& report);
void CheckPlacement(const Cluster& cluster, Report& report);
// False if no controller is at work.
bool CheckLease(const Cluster& cluster, Report& report);

// What the pool would launch for a pod that asks for nothing, were `nodes` all that run. Its class has a catalog.
// ResourceExhausted if its limits leave no room, and else FailedPrecondition, with the solver's reason.
absl::StatusOr<PlannedNode> PlanOneNode(const Cluster& cluster, const Supply& supply, const NodePool& pool,
                                        std::vector<Node> nodes);
// What the cluster's claims and machines are marked with.
std::string MarkOfCluster(const Cluster& cluster);

}  // namespace stowage::cli::doctor
