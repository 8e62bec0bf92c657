// Holds the cloud's machines against the claims and the nodes. Where they disagree, a running machine is spared.
#include <algorithm>

#include "core/problem/launch_labels.h"
#include "core/provision/holds.h"
#include "core/provision/stages.h"
#include "fmt/format.h"

namespace stowage::provision {
namespace {

// More machines than this without a node, all at once, are likelier to be a wrong view of the cluster than garbage.
constexpr size_t kMostOrphans = 3;
// Kubernetes notices a dead kubelet in about a minute. A node that stays ready for this long has a machine.
constexpr absl::Duration kProofOfLife = absl::Minutes(5);

Claim ClaimOf(const Machine& machine, ClaimPhase phase) {
  return {.name = machine.name,
          .pool = machine.pool,
          .phase = phase,
          .offerings = {core::OfferingOf(machine)},
          .machine_id = machine.id};
}

bool IsUnreadable(const ProvisionPass& pass, const std::string& claim) {
  return std::ranges::count(pass.snapshot.unreadable_claims, claim) > 0;
}

bool HasLostItsNode(const Worker& worker) {
  return worker.node == nullptr && (worker.In(ClaimPhase::kReady) || worker.In(ClaimPhase::kDraining));
}

// Losing the store must not cost the cluster. A node that Stowage neither launched nor adopted is left alone.
void Adopt(ProvisionPass& pass, const Machine& machine, const Worker& worker) {
  const std::string* name = FindLabel(worker.node->labels, kClaimLabel);
  if (name == nullptr && pass.state.claims.OwnerOf(machine.idempotency_key) != Owner::kThisCluster) return;
  const bool booting = worker.node->state == NodeState::kBooting && !worker.RunsWorkload();
  Claim claim = ClaimOf(machine, booting ? ClaimPhase::kBooting : ClaimPhase::kReady);
  claim.node = worker.node->name;
  if (name != nullptr) claim.name = *name;
  if (const std::string* pool = FindLabel(worker.node->labels, kNodePoolLabel)) claim.pool = *pool;
  if (IsUnreadable(pass, claim.name)) return;
  TrackedClaim& adopted = *pass.AddWorker(std::move(claim)).claim;
  adopted.listed = true;
  pass.Warn("ADOPTED", adopted->name, fmt::format("nothing claimed the machine {}, so it is adopted", machine.id));
}

// With no identity on either side, there is only the provider's word that it lists this cluster's machines alone.
bool IsOursOnTrust(const ProvisionPass& pass, const Machine& machine) {
  return pass.snapshot.cluster_id.empty() && machine.idempotency_key.empty() && !machine.name.empty() &&
         machine.launched != absl::InfinitePast();
}

void Collect(ProvisionPass& pass, const std::vector<const Machine*>& orphans, absl::Time asked) {
  const auto known = std::exchange(pass.state.orphans, {});
  for (const Machine* machine : orphans) {
    const auto found = known.find(machine->id);
    const absl::Time since = IsOursOnTrust(pass, *machine) ? pass.state.clock.Own(machine->launched) : pass.now;
    pass.state.orphans[machine->id] = found != known.end() ? found->second : since;
  }
  for (const Machine* machine : orphans) {
    if (asked < pass.state.orphans[machine->id] + pass.options.listing_lag || !MayCollect(pass)) continue;
    if (const Worker* worker = UnidentifiedNode(pass, machine->launched, true)) {
      pass.Alarm("UNCLAIMED_MACHINE", "",
                 fmt::format("the machine {} is left running, as it may be that of node {}, which has no provider id",
                             machine->id, worker->name()),
                 machine->id);
      continue;
    }
    TrackedClaim& claim = *pass.AddWorker(ClaimOf(*machine, ClaimPhase::kTerminating)).claim;
    claim.listed = true;
    CountTermination(pass);
    pass.state.orphans.erase(machine->id);
    pass.Warn("COLLECTED", claim->name,
              fmt::format("nothing claimed the machine {}, so it is terminated", machine->id));
  }
}

void ReviewUnclaimed(ProvisionPass& pass, const std::map<std::string_view, const Machine*>& unclaimed,
                     absl::Time asked) {
  std::vector<const Machine*> orphans;
  std::vector<std::string_view> others;
  for (const auto& [id, machine] : unclaimed) {
    if (machine->state == MachineState::kTerminating || IsUnreadable(pass, machine->name)) continue;
    if (const Worker* worker = pass.FindNode(*machine)) {
      if (worker->claim == nullptr) Adopt(pass, *machine, *worker);
    } else if (pass.state.claims.OwnerOf(machine->idempotency_key) == Owner::kThisCluster ||
               IsOursOnTrust(pass, *machine)) {
      orphans.push_back(machine);
    } else {
      others.push_back(id);
    }
  }
  if (!others.empty()) {
    pass.Alarm("UNCLAIMED_MACHINE", "",
               fmt::format("machines that have this cluster's name, but neither its mark nor a node, are left running "
                           "({} of them, such as {}); does another cluster use the name?",
                           others.size(), others.front()));
  }
  Collect(pass, orphans, asked);
}

// Empty if the cloud can be believed that the machine is gone.
std::string DoubtAbout(ProvisionPass& pass, const Worker& worker) {
  TrackedClaim& claim = *worker.claim;
  if (worker.Alive() && !claim->out_of_sight && pass.Due(claim.unfound_since + kProofOfLife)) {
    claim.Edit().out_of_sight = true;
  }
  for (const Offering& offering : claim->offerings) {
    if (!pass.state.offerings.Serves(offering.region))
      return "the provider does not serve its region, " + offering.region;
  }
  if (claim->out_of_sight) return "its node stayed ready, as after a change of cluster name or account";
  return worker.Alive() ? "its node is still ready" : "";
}

// A provider judges a machine by the class that it was launched from, which its pool may have left for a twin.
bool IsJudgedByItsPoolsClass(const ProvisionPass& pass, const Claim& claim) {
  const NodePool* pool = pass.FindPool(claim.pool);
  if (pool == nullptr || claim.offerings.empty()) return true;
  const std::string& launched_from = claim.offerings.front().node_class;
  if (launched_from.empty() || launched_from == pool->node_class) return true;
  const auto specs_of = [&](const std::string& name) {
    std::set<std::string_view> specs;
    for (const NodeClass& each : pass.node_classes) {
      if (each.name == name && !each.spec_json.empty()) specs.insert(each.spec_json);
    }
    return specs;
  };
  return specs_of(launched_from) == specs_of(pool->node_class);
}

void TakeDrift(ProvisionPass& pass, TrackedClaim& claim, const std::string& drift) {
  const bool drifted = !drift.empty() && IsJudgedByItsPoolsClass(pass, *claim);
  if (std::exchange(claim.drift, drifted ? drift : "").empty() && drifted) {
    pass.Note("DRIFTED", claim->name, fmt::format("{} has drifted: {}", claim->name, drift));
  }
}

void ReportDrifts(ProvisionPass& pass) {
  std::vector<MachineDrift> drifts;
  for (const TrackedClaim& claim : pass.state.claims.all()) {
    if (!claim.drift.empty()) drifts.push_back({claim->name, claim.drift});
  }
  if (pass.state.drifts != drifts) pass.actions.drifts = pass.state.drifts = std::move(drifts);
}

// The request had only the labels that all its offerings share.
void TakeLabelsOfOffering(const ProvisionPass& pass, Claim& claim) {
  const Offering& offering = claim.offerings.front();
  Labels labels = offering.labels;
  const Catalog* catalog = pass.state.offerings.catalog().get();
  if (const Offering* listed = catalog != nullptr ? catalog->FindOffering(offering.id) : nullptr)
    labels.merge(catalog->LabelsOf(*listed));
  labels.merge(core::PlaceLabels(offering));
  for (auto& [key, value] : labels) {
    if (core::IsWellFormedLabel(key, value)) claim.labels[key] = std::move(value);
  }
}

void NoteGone(ProvisionPass& pass, TrackedClaim& claim) {
  claim.may_have_machine = false;
  claim.next_call = absl::InfinitePast();
  pass.state.offerings.ExpectChange(pass.now + kRelistAfter);
  pass.Note("TERMINATED", claim->name, fmt::format("terminated {}", claim->name));
}

}  // namespace

void Attach(ProvisionPass& pass, TrackedClaim& tracked, const Machine& machine) {
  Claim& claim = tracked.Edit();
  claim.machine_id = machine.id;
  tracked.may_have_machine = true;
  tracked.launched_before_call = pass.state.next_call;
  const auto launched = std::find_if(claim.offerings.begin(), claim.offerings.end(),
                                     [&](const Offering& each) { return each.id == machine.offering_id; });
  const bool first_choice = launched == claim.offerings.begin();
  claim.offerings = {launched != claim.offerings.end() ? *launched : core::OfferingOf(machine)};
  TakeLabelsOfOffering(pass, claim);
  if (!first_choice && pass.state.offerings.catalog() != nullptr)
    ExpectOffering(pass.rules(), machine.offering_id, claim);
  std::erase_if(pass.state.nominations, [&](auto& entry) {
    return entry.second.tentative && entry.second.worker == claim.name && !first_choice;
  });
  pass.state.offerings.NoteServed(machine.region);
  pass.state.offerings.NoteLaunched(machine.offering_id);
  pass.Note("LAUNCHED", claim.name,
            fmt::format("launched {}: {} {} in {}", claim.name, machine.capacity_type, machine.instance_type,
                        machine.zone.empty() ? machine.region : machine.zone));
  if (claim.phase == ClaimPhase::kLaunching) tracked.SetPhase(ClaimPhase::kBooting, pass.now);
  // A node that only its provider id ties to the claim is paired in the next pass, and may be in use by now.
  if (claim.phase == ClaimPhase::kTerminating) tracked.next_call = pass.now + absl::Seconds(1);
}

bool WouldShow(const ProvisionPass& pass, const TrackedClaim& claim, absl::Time asked) {
  return claim.listed || claim.launch_answered + pass.options.listing_lag <= asked ||
         (claim.inherited && !claim->node.empty());
}

const Worker* UnidentifiedNode(const ProvisionPass& pass, absl::Time launched, bool of_unknown_age) {
  const auto found = std::find_if(pass.workers.begin(), pass.workers.end(), [&](const Worker& worker) {
    if (worker.claim != nullptr || !worker.node->provider_id.empty() || worker.node->labels.contains(kClaimLabel))
      return false;
    const absl::Time created = worker.node->created;
    return worker.RunsWorkload() && (created == absl::InfinitePast() ? of_unknown_age : created >= launched);
  });
  return found == pass.workers.end() ? nullptr : &*found;
}

bool MayCollect(ProvisionPass& pass) {
  const size_t orphans = pass.state.orphans.size() + std::ranges::count_if(pass.workers, HasLostItsNode);
  if (orphans <= kMostOrphans) return !pass.paused() && TerminationsLeft(pass) > 0;
  pass.Alarm("TOO_MANY_ORPHANS", "",
             fmt::format("{} machines are without a node at once, so none is terminated; if they are garbage, delete "
                         "their claims or terminate them yourself",
                         orphans));
  return false;
}

void TakeMachines(ProvisionPass& pass, const MachineList& list, const OpenCall& call, int64_t id) {
  pass.state.offerings.SetUnreachable(list.unreachable_regions);
  for (const std::string& region : list.unreachable_regions) {
    pass.Alarm("CLOUD_ERROR", "", "could not list the machines of " + region, region);
  }
  std::map<std::string_view, const Machine*> unclaimed;
  std::map<std::string_view, const Machine*> by_key;
  for (const Machine& machine : list.machines) {
    unclaimed[machine.id] = by_key[machine.idempotency_key] = &machine;
    pass.state.offerings.NoteServed(machine.region);
  }
  const auto unreachable = [&](const Offering& offering) {
    return std::ranges::count(list.unreachable_regions, offering.region) > 0;
  };
  for (TrackedClaim& claim : pass.state.claims.all()) {
    if (core::IsOnlyARecord(*claim)) continue;
    if (const auto made = by_key.find(claim.IdempotencyKey()); claim->machine_id.empty() && made != by_key.end()) {
      Attach(pass, claim, *made->second);
    }
    if (const auto found = unclaimed.extract(claim->machine_id)) {
      const Machine& machine = *found.mapped();
      claim.listed = true;
      claim.ending |= machine.state == MachineState::kTerminating;
      if (!claim.ending) claim.unfound_since = absl::InfiniteFuture();
      if (claim->out_of_sight) claim.Edit().out_of_sight = false;
      TakeDrift(pass, claim, machine.drift);
      continue;
    }
    if (id < claim.launched_before_call || !WouldShow(pass, claim, call.asked) ||
        std::ranges::any_of(claim->offerings, unreachable)) {
      continue;
    }
    // One listing is not enough to give up a node with its pods, so GetMachine has to agree.
    claim.missing = !claim->machine_id.empty() && claim.unfound_since > pass.now;
    if (claim->machine_id.empty() && claim->phase == ClaimPhase::kTerminating && !claim.calling) {
      claim.may_have_machine = false;
    }
  }
  ReviewUnclaimed(pass, unclaimed, call.asked);
  ReportDrifts(pass);
}

void FollowMachine(ProvisionPass& pass, const Worker& worker) {
  TrackedClaim& claim = *worker.claim;
  const bool unfound = claim.unfound_since <= pass.now;
  if (!claim.may_have_machine || (!unfound && !claim.ending)) return;
  const bool terminating = worker.In(ClaimPhase::kTerminating);
  const bool taken = claim.ending || claim->cause == RemovalCause::kInterrupted;
  if (const std::string doubt = taken ? "" : DoubtAbout(pass, worker); !doubt.empty()) {
    const bool insisted = terminating && worker.LetGo();
    pass.Alarm("MACHINE_NOT_FOUND", claim->name,
               fmt::format("the cloud does not show the machine {}, but {}, so {}", claim->machine_id, doubt,
                           insisted ? "it may still be running" : "it is kept unless you delete its claim"),
               insisted ? "" : doubt);
    claim.may_have_machine = !insisted;
  } else if (terminating) {
    if (unfound) NoteGone(pass, claim);
  } else {
    if (claim->cause != RemovalCause::kInterrupted) {
      pass.Warn("MACHINE_LOST", claim->name, fmt::format("the machine of {} is gone", claim->name));
    }
    claim.unfound_since = absl::InfiniteFuture();  // the call to terminate it has the last word
    claim.starting() ? FailLaunch(pass, claim, "a machine was lost while it booted") : pass.Retire(claim);
    // That call would end a machine that has come back, and what runs on it.
    if (!taken && (worker.RunsWorkload() || worker.HoldsData())) NoteGone(pass, claim);
  }
}

}  // namespace stowage::provision
