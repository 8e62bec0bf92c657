// Serves the RoomRequests: finds spare room for those that buy none, gives back what was launched in vain, and answers.
#include <algorithm>

#include "core/problem/closed_pool.h"
#include "core/problem/placeholders.h"
#include "core/problem/reasons.h"
#include "core/provision/demand.h"
#include "core/provision/holds.h"
#include "core/provision/stages.h"
#include "core/provision/view.h"
#include "fmt/format.h"
#include "support/text/strings.h"

namespace stowage::provision {
namespace {

// As long as Cluster Autoscaler keeps a booking.
constexpr absl::Duration kBookingLasts = absl::Minutes(10);
// A cloud that does not answer must not keep a queue from hearing of a failure.
constexpr absl::Duration kLongestGivingBack = absl::Minutes(5);

std::set<std::string> Unseated(const State& state, const Booking& booking) {
  std::set<std::string> pods;
  for (const auto& [set, left] : booking.placeholders) {
    std::ranges::copy_if(left, std::inserter(pods, pods.end()),
                         [&](const std::string& pod) { return !state.nominations.contains(pod); });
  }
  return pods;
}

void Enter(ProvisionPass& pass, Booking& booking, RequestPhase phase, std::string reason, std::string message) {
  if (std::exchange(booking.status.phase, phase) != phase) {
    booking.status.since = pass.now;
    pass.actions.wake_at = pass.now;  // its placeholders change
  }
  booking.status.reason = std::move(reason);
  booking.status.message = std::move(message);
}

// Why nothing is being bought for these placeholders. Empty if that has not been tried yet.
std::string RefusalOf(ProvisionPass& pass, const std::set<std::string>& pods) {
  std::string why;
  for (const std::string& pod : pods) {
    const auto refusal = pass.state.refusals.find(pod);
    if (refusal != pass.state.refusals.end() && (why.empty() || why.starts_with(reason::kGroupMember)))
      why = refusal->second;
  }
  const PodSet* last = nullptr;
  for (const std::string& pod : pods) {
    const PodSet* set = pass.pending.at(pod);
    if (std::exchange(last, set) != set && IsHeld(pass, *set)) return "LAUNCHES_STOPPED: its launches keep failing";
  }
  return why;
}

// These pods alone, with all in stock and none of the provisioner's nodes in their way.
Problem AtBest(ProvisionPass& pass, const std::set<std::string>& pods) {
  Problem view = ViewForBuying(pass, pods);
  view.pools = pass.pools;
  view.quotas = pass.problem.quotas;
  view.sold_out.clear();
  view.settings.impaired_zones.clear();
  Inventory inventory = view.catalog->inventory();
  for (Offering& offering : inventory.offerings) offering.available.reset();
  view.catalog = Catalog::Create(std::move(inventory)).value_or(view.catalog);
  std::erase_if(view.nodes, [&](const Node& node) { return pass.FindWorker(node.name)->claim != nullptr; });
  for (Node& node : view.nodes) node.state = NodeState::kReady;
  std::erase_if(view.pods, [&](const PodSet& set) {
    return set.pods.empty() || !pods.contains(set.namespace_name + '/' + set.pods.front().name);
  });
  return view;
}

// Why no wait would help these placeholders. Empty if one might.
std::string WhyNever(ProvisionPass& pass, const std::set<std::string>& pods) {
  const auto unlisted = [](const auto& entry) { return entry.second.call == 0; };
  if (std::ranges::any_of(pass.state.offerings.listings(), unlisted)) return "";
  const Problem view = AtBest(pass, pods);
  const auto needs_others = [](const PodSet& set) { return !set.spec.affinity.empty(); };
  if (!pass.closed_pools.empty() || std::ranges::any_of(view.pods, needs_others)) return "";
  absl::StatusOr<Plan> plan = Solve(view, pass.Hurried(pass.options.solve));
  if (!plan.ok()) return "";
  if (pass.lowered != nullptr) pass.lowered->Raise(*plan);
  for (const Refusal& refusal : plan->unschedulable) {
    if (!text::IsOneOf(refusal.reason, {reason::kGroupMember, reason::kNoOfferings, reason::kNotAttempted,
                                        reason::kNotFound, reason::kPodSpread, reason::kPriorityCutoff})) {
      return refusal.reason + ": " + refusal.message;
    }
  }
  return "";
}

// The nodes of all its placeholders, if they are ready and a successor would know that.
std::optional<std::set<const Node*>> ReadyNodesOf(ProvisionPass& pass, const Booking& booking) {
  std::set<const Node*> nodes;
  for (const auto& [set, left] : booking.placeholders) {
    for (const std::string& pod : left) {
      const Worker& worker = *pass.FindWorker(pass.state.nominations.at(pod).worker);
      if (worker.State() != NodeState::kReady || (worker.claim != nullptr && !worker.claim->durable()))
        return std::nullopt;
      nodes.insert(worker.node);
    }
  }
  return nodes;
}

Labels PlaceOf(const Booking& booking, const std::set<const Node*>& nodes) {
  std::set<std::string> keys = {kRegionLabel, kZoneLabel};
  for (const auto& [set, left] : booking.placeholders) keys.insert(set.spec.group.topology_key);
  Labels place = nodes.empty() ? Labels() : (*nodes.begin())->labels;
  std::erase_if(place, [&](const auto& label) {
    return !keys.contains(label.first) || std::ranges::any_of(nodes, [&](const Node* node) {
      const std::string* value = FindLabel(node->labels, label.first);
      return value == nullptr || *value != label.second;
    });
  });
  return place;
}

std::string WhyUnfit(const Booking& booking) {
  if (booking.over_limit) return fmt::format("it takes the open requests past their limit of {} pods", kMostReplicas);
  for (const auto& [set, left] : booking.placeholders) {
    if (!set.spec.unsupported.empty()) return set.spec.unsupported.front();
  }
  return "";
}

void Pursue(ProvisionPass& pass, const RoomRequest& request, Booking& booking) {
  using enum RequestPhase;
  const bool late = pass.Due(pass.state.clock.Own(request.valid_until));
  if (!request.fault.empty()) return Enter(pass, booking, late ? kFailed : kPending, "INVALID", request.fault);
  if (std::string why = WhyUnfit(booking); !why.empty()) return Enter(pass, booking, kFailed, "INVALID", why);

  const std::set<std::string> unseated = Unseated(pass.state, booking);
  if (unseated.empty()) {
    const std::optional<std::set<const Node*>> nodes = ReadyNodesOf(pass, booking);
    if (!nodes) return Enter(pass, booking, kPending, "LAUNCHING", "its nodes are starting");
    booking.status.place = PlaceOf(booking, *nodes);
    return Enter(pass, booking, kProvisioned, request.may_buy ? "CAPACITY_IS_PROVISIONED" : "CAPACITY_IS_FOUND",
                 "all its pods have room on ready nodes");
  }
  std::string why = booking.buys() ? RefusalOf(pass, unseated) : "";
  if (!booking.buys() && booking.lacks_spare_room) why = "the ready nodes have no room for all its pods";
  if (why.empty()) return Enter(pass, booking, kPending, "SEARCHING", "room is being sought");
  if (!late && booking.buys() && std::exchange(booking.weighed_refusal, why) != why) {
    if (std::string never = WhyNever(pass, unseated); !never.empty())
      return Enter(pass, booking, kFailed, "IMPOSSIBLE", std::move(never));
  }
  Enter(pass, booking, late ? kFailed : kPending, "CAPACITY_IS_NOT_FOUND", std::move(why));
}

void ReviewBooking(ProvisionPass& pass, Booking& booking) {
  const auto taken = [](const Booking::Placeholders& each) { return each.left.empty(); };
  if (!booking.placeholders.empty() && std::ranges::all_of(booking.placeholders, taken)) {
    Enter(pass, booking, RequestPhase::kExpired, "CAPACITY_BOOKING_CONSUMED", "all its pods have come");
  } else if (pass.Due(booking.status.since + kBookingLasts)) {
    Enter(pass, booking, RequestPhase::kExpired, "CAPACITY_RESERVATION_TIME_EXPIRED",
          "its pods did not all come within " + absl::FormatDuration(kBookingLasts));
  }
}

// A claim that has been given up no longer names its pods, so any from before the failure may be the request's.
bool IsGivingBack(ProvisionPass& pass, absl::Time failed) {
  const auto remains = [&](const Worker& worker) {
    return worker.In(ClaimPhase::kTerminating) && !(*worker.claim)->cause && (*worker.claim)->phase_since <= failed &&
           (worker.claim->may_have_machine || worker.node != nullptr || !worker.claim->durable());
  };
  return std::ranges::any_of(pass.workers, remains) && !pass.Due(failed + kLongestGivingBack);
}

}  // namespace

void GiveBackUnrequested(ProvisionPass& pass) {
  std::set<Worker*> unwanted;
  for (const auto& [pod, nomination] : pass.state.nominations) {
    if (nomination.launched_for && core::IsPlaceholder(pod) && !pass.pending.contains(pod))
      unwanted.insert(pass.FindWorker(nomination.worker));
  }
  if (unwanted.empty()) return;
  for (const auto& [pod, nomination] : pass.state.nominations) {
    if (pass.pending.contains(pod)) unwanted.erase(pass.FindWorker(nomination.worker));
  }
  for (Worker& worker : pass.workers) {
    if (!unwanted.contains(&worker) || worker.claim == nullptr) continue;
    if (!worker.claim->starting() || worker.RunsWorkload() || worker.HoldsData()) continue;
    pass.Note("REQUEST_WITHDRAWN", (*worker.claim)->name,
              fmt::format("{} is given back, as the request that it was launched for is over", (*worker.claim)->name));
    pass.Retire(*worker.claim);
  }
}

void BookSpareRoom(ProvisionPass& pass) {
  State& state = pass.state;
  // Real pods come first, or nodes would be bought for them in the request's stead.
  if (state.offerings.catalog() == nullptr || !state.batch.empty()) return;
  std::set<std::string> wanted;
  std::vector<Booking*> seeking;
  for (auto& [key, booking] : state.bookings) {
    std::set<std::string> unseated = booking.buys() ? std::set<std::string>() : Unseated(state, booking);
    if (unseated.empty() || !pass.Due(booking.next_search)) continue;
    wanted.merge(unseated);
    seeking.push_back(&booking);
  }
  if (seeking.empty()) return;
  Problem view = ViewForBuying(pass, wanted);
  if (view.pools.empty()) view.pools = pass.rules().pools();
  for (NodePool& pool : view.pools) core::StopLaunches(pool);
  for (Node& node : view.nodes) {
    if (node.state == NodeState::kBooting) node.allocatable[kPods] = Quantity();
  }
  const absl::StatusOr<Plan> plan = Solve(view, pass.Hurried(pass.options.solve));
  if (plan.ok()) {
    Nominate(pass, *plan, {});
  } else {
    pass.Warn("SOLVE_FAILED", "", plan.status().ToString());
  }
  for (Booking* booking : seeking) {
    const bool seated = Unseated(state, *booking).empty();
    booking->lacks_spare_room = plan.ok() && !seated;
    booking->next_search = seated ? absl::InfinitePast() : pass.now + pass.options.retry_interval;
    pass.Due(booking->next_search);
  }
}

void AnswerRequests(ProvisionPass& pass) {
  for (const auto& [key, request] : pass.snapshot.requests) {
    if (request.status.phase > RequestPhase::kProvisioned) continue;
    Booking& booking = pass.state.bookings.at(key);
    if (booking.status.phase == RequestPhase::kPending) {
      Pursue(pass, request, booking);
    } else if (booking.status.phase == RequestPhase::kProvisioned) {
      ReviewBooking(pass, booking);
    }
    RequestStatus& answer = pass.actions.requests[key] = booking.status;
    answer.since = pass.state.clock.TimeOfDay(answer.since);
    if (answer.phase == RequestPhase::kFailed && IsGivingBack(pass, booking.status.since))
      answer.phase = RequestPhase::kPending;
  }
}

}  // namespace stowage::provision
