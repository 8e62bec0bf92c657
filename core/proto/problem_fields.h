// The fields of stowage/v1/problem.proto.
#pragma once

#include "core/proto/device_fields.h"
#include "core/proto/fields.h"
#include "stowage/problem.h"

namespace stowage::proto {

template <>
inline constexpr auto kNames<Operator> = std::array{
    Name{Operator::kIn, "IN"},         Name{Operator::kNotIn, "NOT_IN"},
    Name{Operator::kExists, "EXISTS"}, Name{Operator::kDoesNotExist, "DOES_NOT_EXIST"},
    Name{Operator::kGt, "GT"},         Name{Operator::kLt, "LT"},
    Name{Operator::kGte, "GTE"},       Name{Operator::kLte, "LTE"},
};

template <>
inline constexpr auto kNames<TaintEffect> = std::array{
    Name{TaintEffect::kNoSchedule, "NO_SCHEDULE"},
    Name{TaintEffect::kPreferNoSchedule, "PREFER_NO_SCHEDULE"},
    Name{TaintEffect::kNoExecute, "NO_EXECUTE"},
};

template <>
inline constexpr auto kNames<SpreadMeasure> = std::array{
    Name{SpreadMeasure::kNodes, "NODES"},
    Name{SpreadMeasure::kCpu, "CPU"},
    Name{SpreadMeasure::kPods, "PODS"},
};

template <>
inline constexpr auto kNames<PodRole> = std::array{
    Name{PodRole::kManaged, "MANAGED"},
    Name{PodRole::kBare, "BARE"},
    Name{PodRole::kDaemon, "DAEMON"},
    Name{PodRole::kHeadroom, "HEADROOM"},
};

template <>
inline constexpr auto kNames<ResourceRule::Kind> = std::array{
    Name{ResourceRule::Kind::kFlat, "FLAT"},
    Name{ResourceRule::Kind::kShare, "SHARE"},
    Name{ResourceRule::Kind::kFromRequests, "FROM_REQUESTS"},
};

template <>
inline constexpr auto kNames<RegionPolicy> = std::array{
    Name{RegionPolicy::kHomeFirst, "HOME_FIRST"},
    Name{RegionPolicy::kCheapest, "CHEAPEST"},
};

template <>
inline constexpr auto kNames<RepairPolicy> = std::array{
    Name{RepairPolicy::kUnprotected, "UNPROTECTED"},
    Name{RepairPolicy::kAlways, "ALWAYS"},
    Name{RepairPolicy::kNever, "NEVER"},
};

template <>
inline constexpr auto kNames<ConsolidationPolicy> = std::array{
    Name{ConsolidationPolicy::kWhenEmptyOrUnderutilized, "WHEN_EMPTY_OR_UNDERUTILIZED"},
    Name{ConsolidationPolicy::kWhenEmpty, "WHEN_EMPTY"},
};

template <>
inline constexpr auto kNames<NodeState> = std::array{
    Name{NodeState::kReady, "READY"},         Name{NodeState::kBooting, "BOOTING"},
    Name{NodeState::kUnhealthy, "UNHEALTHY"}, Name{NodeState::kInterrupted, "INTERRUPTED"},
    Name{NodeState::kDeleting, "DELETING"},
};

template <>
inline constexpr auto kFields<Requirement> = std::tuple{
    Field{"key", &Requirement::key},
    Field{"op", &Requirement::op},
    Field{"values", &Requirement::values},
    Field{"min_values", &Requirement::min_values},
};

template <>
inline constexpr auto kFields<Taint> = std::tuple{
    Field{"key", &Taint::key},
    Field{"value", &Taint::value},
    Field{"effect", &Taint::effect},
};

template <>
inline constexpr auto kFields<Toleration> = std::tuple{
    Field{"key", &Toleration::key},
    Field{"value", &Toleration::value},
    Field{"effect", &Toleration::effect},
};

template <>
inline constexpr auto kFields<PriceChange> = std::tuple{
    Field{"scale", &PriceChange::scale},
    Field{"offset_nanos", &PriceChange::offset},
};

template <>
inline constexpr auto kFields<KubeletSettings> = std::tuple{
    Field{"max_pods", &KubeletSettings::max_pods},
    Field{"pods_per_core", &KubeletSettings::pods_per_core},
    Field{"kube_reserved", &KubeletSettings::kube_reserved},
    Field{"system_reserved", &KubeletSettings::system_reserved},
    Field{"eviction_hard", &KubeletSettings::eviction_hard},
};

template <>
inline constexpr auto kFields<ImageRules> = std::tuple{
    Field{"memory_per_pod", &ImageRules::memory_per_pod},
    Field{"memory_base", &ImageRules::memory_base},
    Field{"most_memory", &ImageRules::most_memory},
    Field{"most_pods", &ImageRules::most_pods},
    Field{"ignores_pods_per_core", &ImageRules::ignores_pods_per_core},
};

template <>
inline constexpr auto kFields<ImageDefaults> = std::tuple{
    Field{"os", &ImageDefaults::os},
    Field{"kubelet", &ImageDefaults::kubelet},
    Field{"rules", &ImageDefaults::rules},
};

template <>
inline constexpr auto kFields<InstanceType> = std::tuple{
    Field{"name", &InstanceType::name},         Field{"provider", &InstanceType::provider},
    Field{"capacity", &InstanceType::capacity}, Field{"allocatable", &InstanceType::allocatable},
    Field{"labels", &InstanceType::labels},     Field{"image_defaults", &InstanceType::image_defaults},
    Field{"devices", &InstanceType::devices},
};

template <>
inline constexpr auto kFields<Offering> = std::tuple{
    Field{"id", &Offering::id},
    Field{"instance_type", &Offering::instance_type},
    Field{"region", &Offering::region},
    Field{"zone", &Offering::zone},
    Field{"capacity_type", &Offering::capacity_type},
    Field{"nanos_per_hour", &Offering::price_per_hour},
    Field{"available", &Offering::available},
    Field{"node_class", &Offering::node_class},
    Field{"labels", &Offering::labels},
    Field{"capacity", &Offering::capacity},
    Field{"allocatable", &Offering::allocatable},
    Field{"billing_minimum", &Offering::billing_minimum},
    Field{"billing_increment", &Offering::billing_increment},
    Field{"on_request", &Offering::on_request},
};

template <>
inline constexpr auto kFields<Quota> = std::tuple{
    Field{"name", &Quota::name},
    Field{"requirements", &Quota::requirements},
    Field{"amount", &Quota::amount},
    Field{"resource", &Quota::resource},
    Field{"per_node", &Quota::per_node},
    Field{"per_pod", &Quota::per_pod},
    Field{"counts_running", &Quota::counts_running},
    Field{"discount", &Quota::discount},
};

template <>
inline constexpr auto kFields<Inventory> = std::tuple{
    Field{"instance_types", &Inventory::instance_types},
    Field{"offerings", &Inventory::offerings},
    Field{"quotas", &Inventory::quotas},
    Field{"notes", &Inventory::notes},
};

template <>
inline constexpr auto kFields<PodAffinityTerm> = std::tuple{
    Field{"topology_key", &PodAffinityTerm::topology_key},
    Field{"selector", &PodAffinityTerm::selector},
    Field{"namespaces", &PodAffinityTerm::namespaces},
    Field{"namespace_selector", &PodAffinityTerm::namespace_selector},
    Field{"weight", &PodAffinityTerm::weight},
};

template <>
inline constexpr auto kFields<PodSpread> = std::tuple{
    Field{"topology_key", &PodSpread::topology_key},
    Field{"selector", &PodSpread::selector},
    Field{"max_skew", &PodSpread::max_skew},
    Field{"hard", &PodSpread::required},
    Field{"min_domains", &PodSpread::min_domains},
    Field{"honor_node_affinity", &PodSpread::honor_node_affinity},
    Field{"honor_node_taints", &PodSpread::honor_node_taints},
};

template <>
inline constexpr auto kFields<NodeSpread> = std::tuple{
    Field{"topology_key", &NodeSpread::topology_key},
    Field{"max_skew", &NodeSpread::max_skew},
    Field{"hard", &NodeSpread::required},
    Field{"by", &NodeSpread::by},
    Field{"weights", &NodeSpread::weights},
    Field{"nodes_only", &NodeSpread::nodes_only},
};

template <>
inline constexpr auto kFields<NodePreference> = std::tuple{
    Field{"weight", &NodePreference::weight},
    Field{"requirements", &NodePreference::requirements},
};

template <>
inline constexpr auto kFields<HostPort> = std::tuple{
    Field{"port", &HostPort::port},
    Field{"protocol", &HostPort::protocol},
    Field{"ip", &HostPort::ip},
};

template <>
inline constexpr auto kFields<Volume> = std::tuple{
    Field{"claim", &Volume::claim},
    Field{"driver", &Volume::driver},
    Field{"node_affinity", &Volume::node_affinity},
    Field{"topology_key", &Volume::topology_key},
    Field{"single_pod", &Volume::single_pod},
};

template <>
inline constexpr auto kFields<Group> = std::tuple{
    Field{"name", &Group::name},
    Field{"topology_key", &Group::topology_key},
    Field{"size", &Group::size},
    Field{"min_count", &Group::min_count},
};

template <>
inline constexpr auto kFields<PodSpec> = std::tuple{
    Field{"labels", &PodSpec::labels},
    Field{"requests", &PodSpec::requests},
    Field{"node_selector", &PodSpec::node_selector},
    Field{"node_affinity", &PodSpec::node_affinity},
    Field{"node_preferences", &PodSpec::node_preferences},
    Field{"tolerations", &PodSpec::tolerations},
    Field{"affinity", &PodSpec::affinity},
    Field{"anti_affinity", &PodSpec::anti_affinity},
    Field{"spreads", &PodSpec::spreads},
    Field{"host_ports", &PodSpec::host_ports},
    Field{"volumes", &PodSpec::volumes},
    Field{"priority", &PodSpec::priority},
    Field{"group", &PodSpec::group},
    Field{"unsupported", &PodSpec::unsupported},
    Field{"device_claims", &PodSpec::device_claims},
};

template <>
inline constexpr auto kFields<Pod> = std::tuple{
    Field{"name", &Pod::name},
    Field{"node", &Pod::node},
    Field{"terminating", &Pod::terminating},
    Field{"do_not_disrupt", &Pod::do_not_disrupt},
    Field{"ready", &Pod::ready},
    Field{"started", &Pod::started},
    Field{"termination_grace", &Pod::termination_grace},
    Field{"runs_to_completion", &Pod::runs_to_completion},
    Field{"returns", &Pod::returns},
    Field{"mirror", &Pod::mirror},
};

template <>
inline constexpr auto kFields<PodSet> = std::tuple{
    Field{"name", &PodSet::name},         Field{"namespace_name", &PodSet::namespace_name},
    Field{"replicas", &PodSet::replicas}, Field{"pods", &PodSet::pods},
    Field{"spec", &PodSet::spec},         Field{"role", &PodSet::role},
};

template <>
inline constexpr auto kFields<DaemonSet> = std::tuple{
    Field{"name", &DaemonSet::name},
    Field{"namespace_name", &DaemonSet::namespace_name},
    Field{"spec", &DaemonSet::spec},
};

template <>
inline constexpr auto kFields<CountOrPercent> = std::tuple{
    Field{"value", &CountOrPercent::value},
    Field{"percent", &CountOrPercent::percent},
};

template <>
inline constexpr auto kFields<DisruptionBudget> = std::tuple{
    Field{"nodes", &DisruptionBudget::nodes},
    Field{"reasons", &DisruptionBudget::reasons},
    Field{"schedule", &DisruptionBudget::schedule},
    Field{"duration", &DisruptionBudget::duration},
};

template <>
inline constexpr auto kFields<DisruptionPolicy> = std::tuple{
    Field{"consolidation", &DisruptionPolicy::consolidation},
    Field{"consolidate_after", &DisruptionPolicy::consolidate_after},
    Field{"expire_after", &DisruptionPolicy::expire_after},
    Field{"termination_grace_period", &DisruptionPolicy::termination_grace_period},
    Field{"budgets", &DisruptionPolicy::budgets},
    Field{"repair", &DisruptionPolicy::repair},
};

template <>
inline constexpr auto kFields<PodDisruptionBudget> = std::tuple{
    Field{"name", &PodDisruptionBudget::name},
    Field{"namespace_name", &PodDisruptionBudget::namespace_name},
    Field{"selector", &PodDisruptionBudget::selector},
    Field{"min_available", &PodDisruptionBudget::min_available},
    Field{"max_unavailable", &PodDisruptionBudget::max_unavailable},
    Field{"disruptions_allowed", &PodDisruptionBudget::disruptions_allowed},
    Field{"satisfied", &PodDisruptionBudget::satisfied},
    Field{"always_evicts_unready", &PodDisruptionBudget::always_evicts_unready},
};

template <>
inline constexpr auto kFields<NodeClass> = std::tuple{
    Field{"name", &NodeClass::name},
    Field{"provider", &NodeClass::provider},
    Field{"kubelet", &NodeClass::kubelet},
    Field{"disk_size", &NodeClass::disk_size},
    Field{"local_disk_label", &NodeClass::local_disk_label},
    Field{"os", &NodeClass::os},
    Field{"spec_json", &NodeClass::spec_json},
    Field{"image_rules", &NodeClass::image_rules},
    Field{"requirements", &NodeClass::requirements},
};

template <>
inline constexpr auto kFields<ResourceRule> = std::tuple{
    Field{"name", &ResourceRule::name},
    Field{"kind", &ResourceRule::kind},
    Field{"quantity", &ResourceRule::quantity},
    Field{"of", &ResourceRule::of},
    Field{"requirements", &ResourceRule::requirements},
};

template <>
inline constexpr auto kFields<ImpliedLabel> = std::tuple{
    Field{"key", &ImpliedLabel::key},
    Field{"value", &ImpliedLabel::value},
    Field{"source", &ImpliedLabel::source},
    Field{"translations", &ImpliedLabel::translations},
};

template <>
inline constexpr auto kFields<TypeReadings> = std::tuple{
    Field{"instance_type", &TypeReadings::instance_type},
    Field{"os", &TypeReadings::os},
    Field{"memory_capacity", &TypeReadings::memory_capacity},
    Field{"memory_allocatable", &TypeReadings::memory_allocatable},
    Field{"attach_limits", &TypeReadings::attach_limits},
};

template <>
inline constexpr auto kFields<NodePool> = std::tuple{
    Field{"name", &NodePool::name},
    Field{"requirements", &NodePool::requirements},
    Field{"labels", &NodePool::labels},
    Field{"taints", &NodePool::taints},
    Field{"startup_taints", &NodePool::startup_taints},
    Field{"weight", &NodePool::weight},
    Field{"limits", &NodePool::limits},
    Field{"node_class", &NodePool::node_class},
    Field{"kubelet", &NodePool::kubelet},
    Field{"region_policy", &NodePool::region_policy},
    Field{"spreads", &NodePool::spreads},
    Field{"resources", &NodePool::resources},
    Field{"ignored_resources", &NodePool::ignored_resources},
    Field{"headroom_percent", &NodePool::headroom_percent},
    Field{"replicas", &NodePool::replicas},
    Field{"disruption", &NodePool::disruption},
    Field{"why_closed", &NodePool::why_closed},
    Field{"implied_labels", &NodePool::implied_labels},
    Field{"readings", &NodePool::readings},
    Field{"opt_ins", &NodePool::opt_ins},
    Field{"devices", &NodePool::devices},
};

template <>
inline constexpr auto kFields<NodeOverlay> = std::tuple{
    Field{"name", &NodeOverlay::name},
    Field{"weight", &NodeOverlay::weight},
    Field{"requirements", &NodeOverlay::requirements},
    Field{"price", &NodeOverlay::price},
    Field{"capacity", &NodeOverlay::capacity},
};

template <>
inline constexpr auto kFields<Node> = std::tuple{
    Field{"name", &Node::name},
    Field{"labels", &Node::labels},
    Field{"taints", &Node::taints},
    Field{"capacity", &Node::capacity},
    Field{"allocatable", &Node::allocatable},
    Field{"state", &Node::state},
    Field{"offering_id", &Node::offering_id},
    Field{"nanos_per_hour", &Node::price_per_hour},
    Field{"created", &Node::created},
    Field{"last_pod_change", &Node::last_pod_change},
    Field{"state_since", &Node::state_since},
    Field{"do_not_disrupt", &Node::do_not_disrupt},
    Field{"drifted", &Node::drifted},
    Field{"provider_id", &Node::provider_id},
    Field{"not_ready", &Node::not_ready},
    Field{"local_volumes", &Node::local_volumes},
    Field{"attached_volumes", &Node::attached_volumes},
    Field{"expire_after", &Node::expire_after},
    Field{"termination_grace_period", &Node::termination_grace_period},
    Field{"devices", &Node::devices},
    Field{"allocations", &Node::allocations},
};

template <>
inline constexpr auto kFields<Policy> = std::tuple{
    Field{"max_pods_per_node", &Policy::max_pods_per_node},
    Field{"spot_fallback_types", &Policy::spot_fallback_types},
    Field{"spot_fallback_premium_percent", &Policy::spot_fallback_premium_percent},
    Field{"max_spot_type_percent", &Policy::max_spot_type_percent},
    Field{"large_spot_purchase", &Policy::large_spot_purchase},
    Field{"part_replicas", &Policy::part_replicas},
    Field{"max_replica_percent", &Policy::max_replica_percent},
    Field{"keep_zones", &Policy::keep_zones},
    Field{"avoid_specialty_types", &Policy::avoid_specialty_types},
    Field{"node_spread_load_points", &Policy::node_spread_load_points},
    Field{"stock_out_price_factor", &Policy::stock_out_price_factor},
    Field{"soft_spreads_stay_home", &Policy::soft_spreads_stay_home},
    Field{"soft_spread_hosts", &Policy::soft_spread_hosts},
};

template <>
inline constexpr auto kFields<Settings> = std::tuple{
    Field{"ignore_preferences", &Settings::ignore_preferences},
    Field{"priority_cutoff", &Settings::priority_cutoff},
    Field{"impaired_zones", &Settings::impaired_zones},
    Field{"spreads_count_impaired_zones", &Settings::spreads_count_impaired_zones},
    Field{"spreads_count_sold_out_domains", &Settings::spreads_count_sold_out_domains},
    Field{"default_spreads", &Settings::default_spreads},
    Field{"pause_disruption", &Settings::pause_disruption},
    Field{"max_terminations_per_hour", &Settings::max_terminations_per_hour},
};

template <>
inline constexpr auto kFields<Problem> = std::tuple{
    Field{"pools", &Problem::pools},
    Field{"pods", &Problem::pods},
    Field{"daemon_sets", &Problem::daemon_sets},
    Field{"nodes", &Problem::nodes},
    Field{"node_classes", &Problem::node_classes},
    Field{"overlays", &Problem::overlays},
    Field{"quotas", &Problem::quotas},
    Field{"sold_out", &Problem::sold_out},
    Field{"pod_disruption_budgets", &Problem::pod_disruption_budgets},
    Field{"namespace_labels", &Problem::namespace_labels},
    Field{"home_region", &Problem::home_region},
    Field{"policy", &Problem::policy},
    Field{"settings", &Problem::settings},
    Field{"now", &Problem::now},
    Field{"planning_only", &Problem::planning_only},
    Field{"device_classes", &Problem::device_classes},
    Field{"network_devices", &Problem::network_devices},
    Field{"catalog", &Problem::catalog},
};

}  // namespace stowage::proto
