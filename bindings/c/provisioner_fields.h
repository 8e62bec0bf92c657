// The fields of stowage/v1/provisioner.proto, and structs for the messages that differ from the C++ API's.
#pragma once

#include "bindings/c/api_fields.h"
#include "stowage/driver.h"

namespace stowage::c {

struct SnapshotReply {
  Input input;
  std::vector<Claim> claims;
  std::string cluster_id;
  std::vector<std::string> unreadable_claims;
};

struct LaunchReply {
  Machine machine;
  std::vector<Shortage> shortages;
};

struct InterruptionList {
  std::vector<Interruption> interruptions;
};

}  // namespace stowage::c

namespace stowage::proto {

template <>
inline constexpr auto kNames<ClaimPhase> = std::array{
    Name{ClaimPhase::kLaunching, "LAUNCHING"},
    Name{ClaimPhase::kBooting, "BOOTING"},
    Name{ClaimPhase::kReady, "READY"},
    Name{ClaimPhase::kDraining, "DRAINING"},
    Name{ClaimPhase::kTerminating, "TERMINATING"},
};

template <>
inline constexpr auto kNames<MachineState> = std::array{
    Name{MachineState::kPending, "PENDING"},
    Name{MachineState::kRunning, "RUNNING"},
    Name{MachineState::kTerminating, "TERMINATING"},
};

template <>
inline constexpr auto kNames<Shortage::Cause> = std::array{
    Name{Shortage::Cause::kOutOfCapacity, "OUT_OF_CAPACITY"},
    Name{Shortage::Cause::kOverQuota, "OVER_QUOTA"},
};

template <>
inline constexpr auto kNames<Interruption::Kind> = std::array{
    Name{Interruption::Kind::kReclaimed, "RECLAIMED"},
    Name{Interruption::Kind::kAtRisk, "AT_RISK"},
};

template <>
inline constexpr auto kNames<Finding::Verdict> = std::array{
    Name{Finding::Verdict::kSound, "SOUND"},
    Name{Finding::Verdict::kWarning, "WARNING"},
    Name{Finding::Verdict::kFault, "FAULT"},
};

template <>
inline constexpr auto kFields<ProvisionerOptions> = std::tuple{
    Field{"solve", &ProvisionerOptions::solve},
    Field{"consolidate", &ProvisionerOptions::consolidate},
    Field{"startup_taints", &ProvisionerOptions::startup_taints},
    Field{"batch_idle", &ProvisionerOptions::batch_idle},
    Field{"batch_max", &ProvisionerOptions::batch_max},
    Field{"retry_interval", &ProvisionerOptions::retry_interval},
    Field{"consolidation_interval", &ProvisionerOptions::consolidation_interval},
    Field{"offerings_interval", &ProvisionerOptions::offerings_interval},
    Field{"machines_interval", &ProvisionerOptions::machines_interval},
    Field{"interruptions_interval", &ProvisionerOptions::interruptions_interval},
    Field{"launch_timeout", &ProvisionerOptions::launch_timeout},
    Field{"registration_timeout", &ProvisionerOptions::registration_timeout},
    Field{"placement_timeout", &ProvisionerOptions::placement_timeout},
    Field{"drain_timeout", &ProvisionerOptions::drain_timeout},
    Field{"listing_lag", &ProvisionerOptions::listing_lag},
    Field{"max_failed_launches", &ProvisionerOptions::max_failed_launches},
    Field{"failed_launch_pause", &ProvisionerOptions::failed_launch_pause},
    Field{"detach_timeout", &ProvisionerOptions::detach_timeout},
    Field{"shun_nodes", &ProvisionerOptions::shun_nodes},
    Field{"order_deletions", &ProvisionerOptions::order_deletions},
    Field{"payback_horizon", &ProvisionerOptions::payback_horizon},
};

template <>
inline constexpr auto kFields<DriverOptions> = std::tuple{
    Field{"provisioner", &DriverOptions::provisioner},
    Field{"parallel_calls", &DriverOptions::parallel_calls},
    Field{"call_timeout", &DriverOptions::call_timeout},
};

template <>
inline constexpr auto kFields<LaunchFailure> = std::tuple{
    Field{"workloads", &LaunchFailure::workloads},
    Field{"workload_failures", &LaunchFailure::workload_failures},
    Field{"pool_failures", &LaunchFailure::pool_failures},
    Field{"next_try", &LaunchFailure::next_try},
    Field{"settings", &LaunchFailure::settings},
    Field{"message", &LaunchFailure::message},
};

template <>
inline constexpr auto kFields<Claim> = std::tuple{
    Field{"name", &Claim::name},
    Field{"uid", &Claim::uid},
    Field{"attempt", &Claim::attempt},
    Field{"revision", &Claim::revision},
    Field{"pool", &Claim::pool},
    Field{"phase", &Claim::phase},
    Field{"created", &Claim::created},
    Field{"phase_since", &Claim::phase_since},
    Field{"offerings", &Claim::offerings},
    Field{"labels", &Claim::labels},
    Field{"taints", &Claim::taints},
    Field{"hugepages", &Claim::hugepages},
    Field{"capacity", &Claim::capacity},
    Field{"allocatable", &Claim::allocatable},
    Field{"requests", &Claim::requests},
    Field{"pods", &Claim::pods},
    Field{"machine_id", &Claim::machine_id},
    Field{"node", &Claim::node},
    Field{"at_risk", &Claim::at_risk},
    Field{"cause", &Claim::cause},
    Field{"deadline", &Claim::deadline},
    Field{"released", &Claim::released},
    Field{"expire_after", &Claim::expire_after},
    Field{"termination_grace_period", &Claim::termination_grace_period},
    Field{"evicting", &Claim::evicting},
    Field{"out_of_sight", &Claim::out_of_sight},
    Field{"failure", &Claim::failure},
};

template <>
inline constexpr auto kFields<Placement> = std::tuple{
    Field{"pod", &Placement::pod},
    Field{"node", &Placement::node},
};

template <>
inline constexpr auto kFields<DeletionCost> = std::tuple{
    Field{"pod", &DeletionCost::pod},
    Field{"cost", &DeletionCost::cost},
};

template <>
inline constexpr auto kFields<Event> = std::tuple{
    Field{"reason", &Event::reason}, Field{"warning", &Event::warning}, Field{"claim", &Event::claim},
    Field{"pods", &Event::pods},     Field{"message", &Event::message},
};

template <>
inline constexpr auto kFields<MachineDrift> = std::tuple{
    Field{"claim", &MachineDrift::claim},
    Field{"message", &MachineDrift::message},
};

// `calls` and `wake_at` are for the driver alone.
template <>
inline constexpr auto kFields<Actions> = std::tuple{
    Field{"placements", &Actions::placements},
    Field{"store", &Actions::store},
    Field{"evict", &Actions::evict},
    Field{"delete_nodes", &Actions::delete_nodes},
    Field{"erase", &Actions::erase},
    Field{"events", &Actions::events},
    Field{"delete_pods", &Actions::delete_pods},
    Field{"destinations", &Actions::destinations},
    Field{"shunned", &Actions::shunned},
    Field{"deletion_costs", &Actions::deletion_costs},
    Field{"saved_nanos_per_hour", &Actions::saved_per_hour},
    Field{"kept", &Actions::kept},
    Field{"drifts", &Actions::drifts},
};

template <>
inline constexpr auto kFields<ListOfferingsRequest> = std::tuple{
    Field{"node_classes", &ListOfferingsRequest::node_classes},
};

template <>
inline constexpr auto kFields<JoinTicket> = std::tuple{
    Field{"token", &JoinTicket::token},
    Field{"cloud_controller", &JoinTicket::cloud_controller},
};

template <>
inline constexpr auto kFields<LaunchRequest> = std::tuple{
    Field{"idempotency_key", &LaunchRequest::idempotency_key},
    Field{"name", &LaunchRequest::name},
    Field{"pool", &LaunchRequest::pool},
    Field{"offerings", &LaunchRequest::offerings},
    Field{"node_classes", &LaunchRequest::node_classes},
    Field{"labels", &LaunchRequest::labels},
    Field{"taints", &LaunchRequest::taints},
    Field{"hugepages", &LaunchRequest::hugepages},
    Field{"ticket", &LaunchRequest::ticket},
};

template <>
inline constexpr auto kFields<Shortage> = std::tuple{
    Field{"cause", &Shortage::cause},
    Field{"scope", &Shortage::scope},
    Field{"avoid_for", &Shortage::avoid_for},
    Field{"message", &Shortage::message},
};

template <>
inline constexpr auto kFields<Machine> = std::tuple{
    Field{"id", &Machine::id},
    Field{"name", &Machine::name},
    Field{"pool", &Machine::pool},
    Field{"idempotency_key", &Machine::idempotency_key},
    Field{"offering_id", &Machine::offering_id},
    Field{"instance_type", &Machine::instance_type},
    Field{"region", &Machine::region},
    Field{"zone", &Machine::zone},
    Field{"capacity_type", &Machine::capacity_type},
    Field{"state", &Machine::state},
    Field{"launched", &Machine::launched},
    Field{"drift", &Machine::drift},
};

template <>
inline constexpr auto kFields<MachineRequest> = std::tuple{
    Field{"id", &MachineRequest::id},
};

template <>
inline constexpr auto kFields<ListMachinesRequest> = std::tuple{
    Field{"node_classes", &ListMachinesRequest::node_classes},
};

template <>
inline constexpr auto kFields<MachineList> = std::tuple{
    Field{"machines", &MachineList::machines},
    Field{"unreachable_regions", &MachineList::unreachable_regions},
};

template <>
inline constexpr auto kFields<Interruption> = std::tuple{
    Field{"machine_id", &Interruption::machine_id},
    Field{"kind", &Interruption::kind},
    Field{"when", &Interruption::when},
};

template <>
inline constexpr auto kFields<InspectRequest> = std::tuple{
    Field{"node_classes", &InspectRequest::node_classes},
    Field{"thorough", &InspectRequest::thorough},
};

template <>
inline constexpr auto kFields<Selection> = std::tuple{
    Field{"kind", &Selection::kind},     Field{"id", &Selection::id},           Field{"provider", &Selection::provider},
    Field{"region", &Selection::region}, Field{"details", &Selection::details},
};

template <>
inline constexpr auto kFields<Finding> = std::tuple{
    Field{"check", &Finding::check},           Field{"verdict", &Finding::verdict},
    Field{"message", &Finding::message},       Field{"remedy", &Finding::remedy},
    Field{"provider", &Finding::provider},     Field{"region", &Finding::region},
    Field{"node_class", &Finding::node_class},
};

template <>
inline constexpr auto kFields<Inspection> = std::tuple{
    Field{"selections", &Inspection::selections},
    Field{"findings", &Inspection::findings},
};

template <>
inline constexpr auto kFields<SweepRequest> = std::tuple{
    Field{"everything", &SweepRequest::everything},
};

template <>
inline constexpr auto kFields<c::SnapshotReply> = std::tuple{
    Field{"input", &c::SnapshotReply::input},
    Field{"claims", &c::SnapshotReply::claims},
    Field{"cluster_id", &c::SnapshotReply::cluster_id},
    Field{"unreadable_claims", &c::SnapshotReply::unreadable_claims},
};

template <>
inline constexpr auto kFields<c::LaunchReply> = std::tuple{
    Field{"machine", &c::LaunchReply::machine},
    Field{"shortages", &c::LaunchReply::shortages},
};

template <>
inline constexpr auto kFields<c::InterruptionList> = std::tuple{
    Field{"interruptions", &c::InterruptionList::interruptions},
};

}  // namespace stowage::proto
