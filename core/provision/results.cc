// Takes in the cloud's answers: launches, terminations, listings and interruptions.
#include <algorithm>

#include "core/provision/stages.h"
#include "fmt/format.h"

namespace stowage::provision {
namespace {

constexpr absl::Duration kAvoidFailedOffering = absl::Minutes(3);
// Stock and quotas are listed again this soon after something has changed them.
constexpr absl::Duration kRelistAfter = absl::Seconds(15);

// Whether a call with this answer may have taken effect, or may work if it is repeated.
bool IsUnclear(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) || absl::IsCancelled(status) ||
         absl::IsUnknown(status) || absl::IsInternal(status) || absl::IsAborted(status);
}

void BackOff(Turn& turn, Tracked& claim) {
  claim.next_call = turn.now + absl::Seconds(1 << std::min(claim.failed_calls++, 5));
}

Offering OfferingOf(const Machine& machine) {
  return {machine.offering_id, machine.instance_type, machine.region, machine.zone, machine.capacity_type};
}

// Ties a machine to the claim that launched it.
void Attach(Turn& turn, Tracked& tracked, const Machine& machine) {
  Claim& claim = tracked.Edit();
  claim.machine_id = machine.id;
  tracked.may_have_machine = true;
  tracked.launched_before_call = turn.state.next_call;
  const auto launched = std::find_if(claim.offerings.begin(), claim.offerings.end(),
                                     [&](const Offering& each) { return each.id == machine.offering_id; });
  const bool first_choice = launched == claim.offerings.begin();
  claim.offerings = {launched != claim.offerings.end() ? *launched : OfferingOf(machine)};
  if (!first_choice && turn.state.market.catalog() != nullptr) {
    if (const auto promise = PromiseOf(turn.rules(), claim, machine.offering_id)) {
      claim.capacity = promise->resources.capacity;
      claim.allocatable = promise->resources.allocatable;
    }
  }
  std::erase_if(turn.state.nominations, [&](auto& entry) {
    return entry.second.tentative && entry.second.host == claim.name && !first_choice;
  });
  turn.state.market.NoteLaunched(machine.offering_id);
  turn.Note("LAUNCHED", claim.name,
            fmt::format("launched {}: {} {} in {}", claim.name, machine.capacity_type, machine.instance_type,
                        machine.zone.empty() ? machine.region : machine.zone));
  if (claim.phase == ClaimPhase::kLaunching) tracked.SetPhase(ClaimPhase::kBooting, turn.now);
}

void Lose(Turn& turn, Tracked& claim) {
  if (claim->phase == ClaimPhase::kTerminating) return;
  if (claim->cause != RemovalCause::kInterrupted) {
    turn.Warn("MACHINE_LOST", claim->name, fmt::format("the machine of {} is gone", claim->name));
  }
  turn.Retire(claim, claim.starting() ? "its machine was lost while it booted" : "");
}

void TakeLaunch(Turn& turn, Tracked& claim, const CloudResult& result) {
  Market& market = turn.state.market;
  claim.launch_answered = turn.now;
  for (const Shortage& shortage : result.shortages) market.Avoid(shortage, turn.now);
  if (!result.shortages.empty()) market.ExpectChange(turn.now + kRelistAfter);
  if (!claim->machine_id.empty()) return;  // a listing showed it first
  if (result.status.ok()) {
    Attach(turn, claim, result.machine);
    if (result.machine.state == MachineState::kTerminating) Lose(turn, claim);
    return;
  }
  const bool unclear = IsUnclear(result.status);
  const bool short_of_stock = absl::IsResourceExhausted(result.status);
  if (unclear && turn.now < claim.first_launch_call + turn.options.launch_timeout) return BackOff(turn, claim);
  // A refusal to answer says nothing of what an earlier, unanswered try has made.
  if (short_of_stock || (!unclear && claim.failed_calls == 0 && !claim.inherited)) claim.may_have_machine = false;
  if (claim->phase != ClaimPhase::kLaunching) return;
  // Whatever the provider says, the next solve must not choose the same again.
  const std::vector<std::string> sold_out = market.SoldOut(turn.now);
  for (const Offering& offering : claim->offerings) {
    if (std::find(sold_out.begin(), sold_out.end(), offering.id) == sold_out.end()) {
      market.Avoid(offering.id, kAvoidFailedOffering, turn.now);
    }
    if (!result.shortages.empty()) break;
  }
  turn.Warn(short_of_stock ? "OUT_OF_STOCK" : "LAUNCH_FAILED", claim->name,
            fmt::format("could not launch {}: {}", claim->name, result.status.ToString()), claim->pods);
  turn.Retire(claim, short_of_stock ? "" : result.status.ToString());
}

// Whether a cloud that does not show the claim's machine, when asked at that time, can be believed.
bool WouldShow(const Turn& turn, const Tracked& claim, absl::Time asked) {
  return claim.listed || claim.launch_answered + turn.options.listing_lag <= asked ||
         (claim.inherited && !claim->node.empty());
}

void TakeTermination(Turn& turn, Tracked& claim, const absl::Status& status, absl::Time asked) {
  if (absl::IsNotFound(status) && WouldShow(turn, claim, asked)) {
    claim.may_have_machine = false;
    turn.state.market.ExpectChange(turn.now + kRelistAfter);
    turn.Note("TERMINATED", claim->name, fmt::format("terminated {}", claim->name));
    return;
  }
  // The machine counts against limits until it is gone, so the call is repeated until it finds nothing.
  claim.listed |= status.ok();
  if (!status.ok() && !absl::IsNotFound(status) && !IsUnclear(status)) {
    turn.Warn("CLOUD_ERROR", claim->name, fmt::format("could not terminate {}: {}", claim->name, status.ToString()));
  }
  BackOff(turn, claim);
}

// A machine that nothing claims is terminated, unless it is a working node: losing the store must not cost the cluster.
void Collect(Turn& turn, const Machine& machine) {
  const auto found = std::find_if(turn.hosts.begin(), turn.hosts.end(), [&](const Host& host) {
    if (host.claim != nullptr) return false;
    const std::string* label = FindLabel(host.node->labels, kClaimLabel);
    return (label != nullptr ? *label : host.node->name) == machine.name;
  });
  const bool registered = found != turn.hosts.end();
  const bool working = registered && found->RunsWorkload();
  Tracked& claim = *turn.AddHost({.name = machine.name,
                                  .pool = machine.pool,
                                  .phase = working ? ClaimPhase::kReady : ClaimPhase::kTerminating,
                                  .offerings = {OfferingOf(machine)},
                                  .machine_id = machine.id,
                                  .node = registered ? found->node->name : ""})
                        .claim;
  claim.listed = true;
  turn.Warn(working ? "ADOPTED" : "COLLECTED", claim->name,
            fmt::format("nothing claimed the machine {}, so it is {}", machine.id,
                        working ? "adopted with its pods" : "terminated"));
}

void TakeMachines(Turn& turn, const MachineList& list, const OpenCall& call, int64_t id) {
  turn.state.market.SetUnreachable(list.unreachable_regions);
  std::map<std::string_view, const Machine*> unclaimed;
  std::map<std::string_view, const Machine*> by_key;
  for (const Machine& machine : list.machines) unclaimed[machine.id] = by_key[machine.idempotency_key] = &machine;
  const auto unreachable = [&](const Offering& offering) {
    return std::count(list.unreachable_regions.begin(), list.unreachable_regions.end(), offering.region) > 0;
  };
  for (auto& [name, claim] : turn.state.claims) {
    if (claim->machine_id.empty()) {
      if (const auto made = by_key.find(claim.IdempotencyKey()); made != by_key.end())
        Attach(turn, claim, *made->second);
    }
    if (const auto found = unclaimed.find(claim->machine_id); found != unclaimed.end()) {
      claim.listed = true;
      if (found->second->state == MachineState::kTerminating) Lose(turn, claim);
      unclaimed.erase(found);
      continue;
    }
    if (id < claim.launched_before_call || !WouldShow(turn, claim, call.asked) ||
        std::any_of(claim->offerings.begin(), claim->offerings.end(), unreachable)) {
      continue;
    }
    // One listing is not enough to give up a node with its pods, so GetMachine has to agree.
    claim.missing = !claim->machine_id.empty();
    if (!claim.missing && claim->phase == ClaimPhase::kTerminating && !claim.calling) claim.may_have_machine = false;
  }
  for (const auto& [machine_id, machine] : unclaimed) {
    if (machine->state != MachineState::kTerminating && machine->launched + turn.options.listing_lag <= call.asked) {
      Collect(turn, *machine);
    }
  }
}

void TakeInterruption(Turn& turn, const Interruption& notice) {
  const auto host = std::find_if(turn.hosts.begin(), turn.hosts.end(), [&](const Host& each) {
    return each.claim != nullptr && (*each.claim)->machine_id == notice.machine_id;
  });
  if (host == turn.hosts.end() || host->In(ClaimPhase::kTerminating)) return;
  Tracked& claim = *host->claim;
  for (const Offering& offering : claim->offerings)
    turn.state.market.Avoid(offering.id, kAvoidFailedOffering, turn.now);
  if (notice.kind == Interruption::Kind::kReclaimed) {
    Condemn(turn, *host, RemovalCause::kInterrupted, std::max(notice.when, turn.now));
  } else if (!claim->at_risk) {
    claim.Edit().at_risk = true;
  }
}

void TakeOfferings(Turn& turn, const OpenCall& call, CloudResult& result) {
  Market& market = turn.state.market;
  Listing& listing = market.listings()[call.subject];
  listing.calling = false;
  listing.answered = true;
  if (result.status.ok()) {
    market.Accept(listing, std::move(result.inventory), result.id);
  } else {
    listing.due = std::min(listing.due, turn.now + (listing.call == 0 ? kRepeatAfter : kRelistAfter));
  }
}

void TakeResult(Turn& turn, const OpenCall& call, CloudResult& result) {
  const auto report = [&](std::string_view what) {
    if (result.status.ok()) return;
    turn.Warn("CLOUD_ERROR", "", fmt::format("could not list {}: {}", what, result.status.ToString()));
  };
  if (call.kind == CloudCall::Kind::kListOfferings) {
    report("offerings");
    TakeOfferings(turn, call, result);
  } else if (call.kind == CloudCall::Kind::kListMachines) {
    report("machines");
    turn.state.machines.calling = false;
    if (result.status.ok()) TakeMachines(turn, result.machines, call, result.id);
  } else if (call.kind == CloudCall::Kind::kPollInterruptions) {
    report("interruptions");
    turn.state.interruptions.calling = false;
    for (const Interruption& notice : result.interruptions) TakeInterruption(turn, notice);
  } else if (Tracked* claim = turn.state.claims.Find(call.subject)) {
    claim->calling = false;
    if (call.kind == CloudCall::Kind::kLaunch) {
      TakeLaunch(turn, *claim, result);
    } else if (call.kind == CloudCall::Kind::kTerminate) {
      TakeTermination(turn, *claim, result.status, call.asked);
    } else if (absl::IsNotFound(result.status)) {
      Lose(turn, *claim);
    }
  }
}

}  // namespace

void TakeResults(Turn& turn, std::vector<CloudResult> results) {
  std::sort(results.begin(), results.end(), [](const CloudResult& a, const CloudResult& b) { return a.id < b.id; });
  for (CloudResult& result : results) {
    if (const auto call = turn.state.calls.extract(result.id)) TakeResult(turn, call.mapped(), result);
  }
  turn.RefreshCatalog();
}

}  // namespace stowage::provision
