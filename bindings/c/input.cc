#include "bindings/c/input.h"

#include <unordered_set>

#include "absl/time/clock.h"
#include "stowage/manifests.h"
#include "support/text/encoding.h"

namespace stowage::c {
namespace {

using TextReader = std::function<absl::Status(const std::string& name, std::string text)>;

absl::StatusOr<Manifests> ReadManifests(Input& input, const ManifestReader& reader, const TextReader& read,
                                        const Cancellation& cancellation) {
  int number = 0;
  for (Manifest& manifest : input.manifests) {
    if (cancellation.cancelled()) return absl::CancelledError("cancelled");
    if (manifest.name.empty()) manifest.name = "manifests[" + std::to_string(number) + "]";
    ++number;
    if (absl::Status status = read(manifest.name, std::move(manifest.text)); !status.ok()) return status;
  }
  const absl::Time now = input.now.value_or(absl::Now());
  absl::StatusOr<Manifests> built =
      reader.Build({.policy = input.cheapest ? Policy::Cheapest() : Policy::Resilient(), .now = now});
  if (!built.ok()) return built;
  built->problem.now = now;
  for (std::string& warning : built->warnings) warning = text::Mended(warning);
  return built;
}

absl::StatusOr<Manifests> TakeProblem(Input& input, Problem problem) {
  if (!input.manifests.empty()) return absl::InvalidArgumentError("input: give manifests or a problem, not both");
  if (input.cheapest) problem.policy = Policy::Cheapest();
  problem.now = input.now.value_or(problem.now);
  return Manifests{std::move(problem)};
}

absl::StatusOr<Manifests> ReadEither(Input& input, const ManifestReader& reader, const TextReader& read,
                                     const Cancellation& cancellation) {
  absl::StatusOr<Manifests> built =
      input.problem ? TakeProblem(input, *std::move(input.problem)) : ReadManifests(input, reader, read, cancellation);
  if (cancellation.cancelled()) return absl::CancelledError("cancelled");
  if (built.ok() && !input.home_region.empty()) built->problem.home_region = input.home_region;
  return built;
}

}  // namespace

absl::StatusOr<Manifests> ReadInput(Input input, const Cancellation& cancellation) {
  ManifestReader reader;
  const auto add = [&](const std::string& name, std::string text) { return reader.AddText(name, std::move(text)); };
  const bool has_manifests = !input.problem;
  absl::StatusOr<Manifests> built = ReadEither(input, reader, add, cancellation);
  if (built.ok() && has_manifests) BelieveRunningNodes(built->problem);
  return built;
}

absl::StatusOr<Manifests> FollowInput(Input input, ManifestReader& reader, const Cancellation& cancellation) {
  constexpr size_t kMostWarnings = 200;
  reader.StartOver();
  std::vector<std::string> warnings;
  std::unordered_set<std::string> at_fault;
  const auto follow = [&](const std::string& given, std::string text) {
    // A text would clear the fault of an earlier one with its name.
    const std::string name = at_fault.contains(given) ? given + '#' + std::to_string(at_fault.size()) : given;
    const absl::StatusOr<std::vector<std::string>> slips = reader.Follow(name, std::move(text));
    if (!slips.ok()) {
      at_fault.insert(name);
    } else if (warnings.size() < kMostWarnings) {
      warnings.insert(warnings.end(), slips->begin(), slips->end());
    }
    return absl::OkStatus();
  };
  absl::StatusOr<Manifests> built = ReadEither(input, reader, follow, cancellation);
  if (built.ok()) built->warnings.insert(built->warnings.begin(), warnings.begin(), warnings.end());
  return built;
}

}  // namespace stowage::c
