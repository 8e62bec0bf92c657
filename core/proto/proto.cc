#include "stowage/proto.h"

#include "core/proto/codec.h"
#include "stowage/v1/plan.pb.h"
#include "stowage/v1/problem.pb.h"

namespace stowage {
namespace proto {
namespace {

template <typename Message, typename Model>
absl::StatusOr<std::string> Serialize(const Model& model) {
  Message message;
  return Encode(model, message);
}

template <typename Message, typename Model>
absl::StatusOr<Model> Parse(std::string_view bytes, bool refuse_unknown) {
  Message message;
  if (absl::Status status = FromBytes(bytes, message); !status.ok()) return status;
  const int version = message.format_version();
  if (version != kFormatVersion) return absl::InvalidArgumentError(WrongVersion(version));
  return Decode<Model>(message, refuse_unknown);
}

}  // namespace
}  // namespace proto

absl::StatusOr<std::string> SerializeProblem(const Problem& problem) { return proto::Serialize<v1::Problem>(problem); }

absl::StatusOr<std::string> SerializePlan(const Plan& plan) { return proto::Serialize<v1::Plan>(plan); }

absl::StatusOr<Problem> ParseProblem(std::string_view bytes) {
  return proto::Parse<v1::Problem, Problem>(bytes, /*refuse_unknown=*/true);
}

absl::StatusOr<Plan> ParsePlan(std::string_view bytes) {
  return proto::Parse<v1::Plan, Plan>(bytes, /*refuse_unknown=*/false);
}

}  // namespace stowage
