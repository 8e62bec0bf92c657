// What a pool's conditions say.
#pragma once

#include "kube/controller/inspector.h"
#include "kube/controller/snapshot.h"

namespace stowage::controller {

inline constexpr char kNoticesCondition[] = "InterruptionNotices";

// Ready, NodeClassReady and InterruptionNotices. A finding counts only if the pool may launch where it holds.
Conditions SetUpConditions(const Mirror& mirror, const Reading& reading, const Inspector& inspector,
                           const NodePool& pool);
// `failures` are those that the pool's claims store.
Condition HoldCondition(const std::vector<const LaunchFailure*>& failures, const ProvisionerOptions& options);
// `refusal` is that of a pod which the limits keep waiting, if any does.
Condition LimitsCondition(const Resources& limits, const Resources& usage, const std::string& refusal);

}  // namespace stowage::controller
