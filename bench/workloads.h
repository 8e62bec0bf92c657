// Generated inputs for the benchmarks. The same arguments always give the same input.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "stowage/problem.h"

namespace stowage::bench {

enum class Syntax { kJson, kYaml };

// A node pool, three daemon sets, and Deployments with this many replicas in all: many small services and a few large
// ones, some spread over zones and some kept apart by host.
std::string ServiceManifests(int pods, Syntax syntax);
// The same on the built-in AWS catalog.
absl::StatusOr<Problem> ServiceProblem(int pods);

// This many small Deployments as Helm charts make them: most are spread over zones, and most must or would rather be
// apart by host. Their pool has nodes of up to 32 vCPUs, of one capacity type.
absl::StatusOr<Problem> ChartProblem(int deployments, const std::string& capacity_type);

// Jobs of 8 to 64 pods (a head, loaders and GPU workers) that each need one zone, over six regions that have about
// as many GPUs between them as the jobs ask for.
absl::StatusOr<Problem> GroupProblem(int groups);

// Workloads of 1, 2 or 4 GPUs a pod on the built-in AWS catalog, which ask for them by claims or as nvidia.com/gpu.
absl::StatusOr<Problem> GpuProblem(int pods, bool by_claims);

}  // namespace stowage::bench
