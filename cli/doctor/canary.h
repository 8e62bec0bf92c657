// Has the running controller launch one machine, and gives it back.
#pragma once

#include <string>

#include "cli/command.h"
#include "cli/doctor/checks.h"

namespace stowage::cli::doctor {

struct CanaryOptions {
  std::string pool;                            // if empty, the first that suits
  absl::Duration timeout = absl::Minutes(10);  // for its node to be ready
};

// Tells `console` of each stage as it ends. It catches signals while the machine is out.
void RunCanary(const Cluster& cluster, const Supply& supply, const CanaryOptions& options, const Console& console,
               Report& report);

// The claim that asks for it, or why it cannot be had without harm. docs/doctor.md gives the rules.
absl::StatusOr<Claim> PlanCanary(const Cluster& cluster, const Supply& supply, const CanaryOptions& options);

}  // namespace stowage::cli::doctor
