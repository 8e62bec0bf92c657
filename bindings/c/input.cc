#include "bindings/c/input.h"

#include "absl/time/clock.h"
#include "bindings/c/wire.h"
#include "stowage/manifests.h"

namespace stowage::c {
namespace {

absl::StatusOr<Reading> ReadManifests(Input& input, const Cancellation& cancellation) {
  ManifestReader reader;
  int number = 0;
  for (Manifest& manifest : input.manifests) {
    if (cancellation.cancelled()) return absl::CancelledError("cancelled");
    if (manifest.name.empty()) manifest.name = "manifests[" + std::to_string(number) + "]";
    ++number;
    if (absl::Status status = reader.AddText(manifest.name, std::move(manifest.text)); !status.ok()) return status;
  }
  const absl::Time now = input.now.value_or(absl::Now());
  absl::StatusOr<Manifests> built =
      reader.Build({.policy = input.cheapest ? Policy::Cheapest() : Policy::Resilient(), .now = now});
  if (!built.ok()) return built.status();
  built->problem.now = now;
  for (std::string& warning : built->warnings) warning = Mended(warning);
  return Reading{std::move(built->problem), std::move(built->warnings)};
}

absl::StatusOr<Reading> TakeProblem(Input& input, Problem problem) {
  if (!input.manifests.empty()) return absl::InvalidArgumentError("input: give manifests or a problem, not both");
  if (input.cheapest) problem.policy = Policy::Cheapest();
  problem.now = input.now.value_or(problem.now);
  return Reading{std::move(problem)};
}

}  // namespace

absl::StatusOr<Reading> ReadInput(Input input, const Cancellation& cancellation) {
  absl::StatusOr<Reading> reading =
      input.problem ? TakeProblem(input, *std::move(input.problem)) : ReadManifests(input, cancellation);
  if (cancellation.cancelled()) return absl::CancelledError("cancelled");
  if (reading.ok() && !input.home_region.empty()) reading->problem.home_region = input.home_region;
  return reading;
}

}  // namespace stowage::c
