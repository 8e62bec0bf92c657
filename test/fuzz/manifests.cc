// YAML and JSON documents, and the Kubernetes objects in them.
#include "stowage/manifests.h"

#include <sstream>

#include "core/problem/validate.h"
#include "stowage/catalog.h"
#include "support/document/document.h"
#include "test/fuzz/targets.h"

namespace stowage::fuzz::manifests {
namespace {

// Whole, unless it is given a size of pieces.
absl::StatusOr<std::string> AsJson(const std::string& text, size_t piece_size = 0) {
  std::string json;
  const auto read = [&](document::Value root) {
    json.append(root.is_scalar() ? "[" + root.Json() + "]" : root.Json()).append("\n");
  };
  std::istringstream stream(text);
  absl::Status status = piece_size == 0
                            ? document::Parse("in", text, read)
                            : document::ParseStream("in", stream, text.size(), read, {.piece_size = piece_size});
  if (!status.ok()) return status;
  return json;
}

absl::StatusOr<Manifests> Read(std::string text) {
  ManifestReader reader;
  if (absl::Status status = reader.AddText("in", std::move(text)); !status.ok()) return status;
  return reader.Build();
}

void ExpectFitToSolve(const Manifests& read) {
  for (const std::string& warning : read.warnings) ExpectPrintable(warning);
  for (const ManifestFault& fault : read.faults) ExpectPrintable(fault.message);
  for (const PodSet& set : read.problem.pods) {
    for (const std::string& phrase : set.spec.unsupported) ExpectPrintable(phrase);
  }
  // Only the reader knows the file and line, so it must leave the solver's own check nothing but two limits.
  Problem problem = read.problem;
  problem.catalog = Catalog::Create({}).value();
  const absl::Status valid = core::ValidateProblem(problem);
  const std::string fault(valid.message());
  Expect(valid.ok() || fault.ends_with("split the pool") || fault.ends_with("static nodes"),
         "what is read is fit to solve", fault);
}

// Twice, so that what was set aside is also recalled.
void FollowTwice(std::string_view input) {
  ManifestReader reader;
  for (int round = 0; round < 2; ++round) {
    reader.StartOver();
    const bool sound = reader.Follow("in", std::string(input)).ok();
    const absl::StatusOr<Manifests> built = reader.Build();
    Expect(built.ok(), "a live cluster can always be built", built.status().ToString());
    if (built.ok() && !sound) ExpectFitToSolve(*built);
  }
}

}  // namespace

int Run(std::string_view input) {
  const absl::StatusOr<std::string> json = AsJson(std::string(input));
  if (Accepted(json.status())) Expect(AsJson(*json) == json, "a document reads back from its JSON", *json);
  Expect(AsJson(std::string(input), 1 + input.size() % 7) == json, "pieces read as the whole does");
  FollowTwice(input);
  const absl::StatusOr<Manifests> read = Read(std::string(input));
  if (!Accepted(read.status())) return 0;
  ExpectFitToSolve(*read);
  return 1;
}

}  // namespace stowage::fuzz::manifests
