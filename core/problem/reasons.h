// The codes of refusals, kept nodes, events and violations that some logic reads. Whatever gives one of these, or
// tests for it, uses its name here. Users see the values, so they do not change.
#pragma once

namespace stowage::reason {

inline constexpr char kBudget[] = "BUDGET";
inline constexpr char kConsolidateAfter[] = "CONSOLIDATE_AFTER";
inline constexpr char kFallbacks[] = "FALLBACKS";
inline constexpr char kGroupMember[] = "GROUP_MEMBER";
inline constexpr char kHugepages[] = "HUGEPAGES";
inline constexpr char kInvalidProblem[] = "INVALID_PROBLEM";
inline constexpr char kLowerBound[] = "LOWER_BOUND";
inline constexpr char kMinValues[] = "MIN_VALUES";
inline constexpr char kNoOfferings[] = "NO_OFFERINGS";
inline constexpr char kNoPlace[] = "NO_PLACE";
inline constexpr char kNoRoom[] = "NO_ROOM";
inline constexpr char kNoSaving[] = "NO_SAVING";
inline constexpr char kNodeSelector[] = "NODE_SELECTOR";
inline constexpr char kNodeSpread[] = "NODE_SPREAD";
inline constexpr char kNotAttempted[] = "NOT_ATTEMPTED";
inline constexpr char kNotFound[] = "NOT_FOUND";
inline constexpr char kPaidFor[] = "PAID_FOR";
inline constexpr char kPodAffinity[] = "POD_AFFINITY";
inline constexpr char kPodDisruptionBudget[] = "POD_DISRUPTION_BUDGET";
inline constexpr char kPodSpread[] = "POD_SPREAD";
inline constexpr char kPoolLimit[] = "POOL_LIMIT";
inline constexpr char kPoolLimits[] = "POOL_LIMITS";
inline constexpr char kPreferences[] = "PREFERENCES";
inline constexpr char kPrice[] = "PRICE";
inline constexpr char kPriorityCutoff[] = "PRIORITY_CUTOFF";
inline constexpr char kQuota[] = "QUOTA";
inline constexpr char kSoldOut[] = "SOLD_OUT";
inline constexpr char kTaint[] = "TAINT";
inline constexpr char kTooLarge[] = "TOO_LARGE";
inline constexpr char kUnknownResource[] = "UNKNOWN_RESOURCE";
inline constexpr char kUnschedulable[] = "UNSCHEDULABLE";
inline constexpr char kUnsupported[] = "UNSUPPORTED";
inline constexpr char kVolumeTopology[] = "VOLUME_TOPOLOGY";

}  // namespace stowage::reason
