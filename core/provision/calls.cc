// Decides which calls to the cloud are due.
#include <algorithm>

#include "core/problem/kubelet.h"
#include "core/problem/node_classes.h"
#include "core/provision/allowance.h"
#include "core/provision/stages.h"

namespace stowage::provision {
namespace {

void ListOfferings(ProvisionPass& pass) {
  std::set<std::string> wanted;
  for (const NodePool& pool : pass.pools) wanted.insert(pool.node_class);
  if (wanted.empty()) wanted.insert("");
  OfferingBook& book = pass.state.offerings;
  std::vector<std::string> unused;
  for (const auto& [name, listing] : book.listings()) {
    if (!wanted.contains(name) && !listing.calling) unused.push_back(name);
  }
  for (const std::string& name : unused) book.Drop(name);
  for (const std::string& name : wanted) {
    Listing& listing = book.listings()[name];
    if (pass.provider_changed) listing.due = absl::InfinitePast();
    if (listing.calling) continue;
    std::vector<NodeClass> classes = core::ClassesNamed(name, pass.node_classes);
    if (classes == listing.classes && !pass.Due(listing.due)) continue;
    listing.classes = classes;
    listing.calling = true;
    listing.due = pass.now + pass.options.offerings_interval;
    pass.Call({.kind = CloudCall::Kind::kListOfferings, .node_classes = std::move(classes)}, name);
  }
}

void Repeat(ProvisionPass& pass, Poll& poll, CloudCall::Kind kind, absl::Duration interval) {
  if (poll.calling || !pass.Due(poll.due)) return;
  poll = {.calling = true, .due = pass.now + interval};
  pass.Call({.kind = kind,
             .node_classes = kind == CloudCall::Kind::kListMachines ? pass.node_classes : std::vector<NodeClass>()});
}

void CallAbout(ProvisionPass& pass, TrackedClaim& claim, CloudCall call) {
  claim.calling = true;
  pass.Call(std::move(call), claim->name);
}

// A node must boot with the pool's own kubelet settings, as the plan counted on them.
std::vector<NodeClass> ClassesToBoot(const ProvisionPass& pass, const NodePool* pool) {
  std::vector<NodeClass> classes = core::ClassesNamed(pool != nullptr ? pool->node_class : "", pass.node_classes);
  if (pool == nullptr || pool->kubelet == KubeletSettings()) return classes;
  classes.push_back({.name = pool->node_class});  // for a provider that has no class of its own
  for (NodeClass& each : classes) each.kubelet = core::MergedKubelet(each.kubelet, pool->kubelet);
  return classes;
}

void Launch(ProvisionPass& pass, TrackedClaim& claim) {
  const NodePool* pool = pass.rules().FindPool(claim->pool);
  claim.may_have_machine = true;
  claim.first_launch_call = std::min(claim.first_launch_call, pass.now);
  CallAbout(pass, claim,
            {.kind = CloudCall::Kind::kLaunch,
             .launch = {.idempotency_key = claim.IdempotencyKey(),
                        .name = claim->name,
                        .pool = claim->pool,
                        .offerings = claim->offerings,
                        .node_classes = ClassesToBoot(pass, pool),
                        .labels = claim->labels,
                        .taints = claim->taints,
                        .hugepages = claim->hugepages}});
}

// A predecessor may have given a launch up and spent its room, and died before that was stored.
void DropExcessLaunches(ProvisionPass& pass) {
  for (const Worker& worker : pass.workers) {
    if (!worker.In(ClaimPhase::kLaunching) || !worker.claim->inherited || worker.claim->first_launch_call <= pass.now)
      continue;
    if (worker.node == nullptr && IsOverLimits(pass, (*worker.claim)->pool)) pass.Retire(*worker.claim);
  }
}

// The node goes before the claim, or a crash in between would leave a node that nothing answers for.
void Bury(ProvisionPass& pass, const Worker& worker) {
  TrackedClaim& claim = *worker.claim;
  if (worker.node == nullptr) {
    if (!claim->failure) return pass.state.claims.Erase(claim->name, pass.now);
    if (core::IsOnlyARecord(*claim)) return;
    claim.Edit().machine_id.clear();
    claim.Edit().node.clear();
    claim.Edit().offerings.clear();
    return;
  }
  pass.actions.delete_nodes.push_back(worker.node->name);
  claim.next_call = pass.now + kRepeatAfter;
  pass.Due(claim.next_call);
}

}  // namespace

void CallCloud(ProvisionPass& pass) {
  State& state = pass.state;
  ListOfferings(pass);
  if (pass.provider_changed) state.machines.due = absl::InfinitePast();
  Repeat(pass, state.machines, CloudCall::Kind::kListMachines, pass.options.machines_interval);
  Repeat(pass, state.interruptions, CloudCall::Kind::kPollInterruptions, pass.options.interruptions_interval);

  if (state.offerings.catalog() != nullptr) DropExcessLaunches(pass);
  // A successor would launch a claim whose end is not stored yet, beside the one that has taken over its pods.
  const bool may_launch =
      state.offerings.catalog() != nullptr &&
      std::none_of(pass.workers.begin(), pass.workers.end(), [](const Worker& worker) {
        return worker.claim != nullptr &&
               (worker.In(ClaimPhase::kTerminating) ? !worker.claim->durable()
                                                    : worker.claim->starting() && worker.claim->stores_old_pods());
      });
  for (const Worker& worker : pass.workers) {
    if (worker.claim == nullptr || worker.claim->calling || !worker.claim->durable()) continue;
    TrackedClaim& claim = *worker.claim;
    if (worker.In(ClaimPhase::kLaunching)) {
      // It would boot without its pool's settings.
      if (pass.snapshot.faulty_pools.contains(claim->pool)) {
        pass.Retire(claim);
      } else if (may_launch && pass.Due(claim.next_call)) {
        Launch(pass, claim);
      }
    } else if (!worker.In(ClaimPhase::kTerminating)) {
      if (std::exchange(claim.missing, false)) {
        CallAbout(pass, claim, {.kind = CloudCall::Kind::kGetMachine, .machine_id = claim->machine_id});
      }
    } else if (!claim.may_have_machine) {
      if (worker.node == nullptr || pass.Due(claim.next_call)) Bury(pass, worker);
    } else if (IsPaused(pass, claim) && worker.Alive() && !claim.ending) {
      continue;
    } else if (!claim->machine_id.empty() && pass.Due(claim.next_call)) {
      CallAbout(pass, claim, {.kind = CloudCall::Kind::kTerminate, .machine_id = claim->machine_id});
    }
  }
}

}  // namespace stowage::provision
