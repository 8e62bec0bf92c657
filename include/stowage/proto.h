// Problems and plans as the protobuf messages stowage.v1.Problem and stowage.v1.Plan. Link stowage::proto.
//
//   absl::StatusOr<std::string> bytes = SerializeProblem(problem);
//   absl::StatusOr<Problem> copy = ParseProblem(*bytes);
//
// The .proto files are installed under include/stowage/v1, and docs/formats.md describes them. Equal values give equal
// bytes. These functions keep no state and no reference to their arguments, so any number of calls may run at once.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "stowage/plan.h"
#include "stowage/problem.h"

namespace stowage {

// Takes in the problem's catalog, if it has one. InvalidArgument for text that is not UTF-8, or a message over 2 GiB.
absl::StatusOr<std::string> SerializeProblem(const Problem& problem);
absl::StatusOr<std::string> SerializePlan(const Plan& plan);

// InvalidArgument names the field at fault. A field that this version does not know is such a fault, as it may be a
// constraint, and so is a later format version. The catalog is null if the message has none.
absl::StatusOr<Problem> ParseProblem(std::string_view bytes);
// Skips fields that it does not know. InvalidArgument for a bad value or a later format version.
absl::StatusOr<Plan> ParsePlan(std::string_view bytes);

}  // namespace stowage
