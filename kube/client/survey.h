// Reads once all that bears on placement in a cluster. It only lists.
//
//   absl::StatusOr<std::vector<std::string>> kinds = kube::Survey(
//       api, kube::Kinds(),
//       {.take = [&](std::string json) { return reader.AddText("cluster", std::move(json)); },
//        .start_over = [&] { reader = ManifestReader(); }});
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kube/client/api.h"
#include "kube/kinds/kinds.h"

namespace stowage::kube {

struct SurveySink {
  // Each object, as its page comes, so that no list is held whole. Its first error ends the survey.
  std::function<absl::Status(std::string json)> take;
  // A list has expired before its last page. All that was taken must be forgotten, and comes again.
  std::function<void()> start_over;
};

// Hands `sink` each object of every kind in `known`. Returns the kinds that the server has. A custom kind may be
// absent, but one that cannot be listed is an error.
absl::StatusOr<std::vector<std::string>> Survey(Api& api, std::span<const Kind> known, const SurveySink& sink);

}  // namespace stowage::kube
