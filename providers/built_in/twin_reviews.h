// What each built-in provider would not carry over from a node class of Karpenter's. Link stowage::config.
#pragma once

#include <string>

#include "providers/built_in/providers.h"

namespace stowage {
namespace providers {
// In the descriptor's twin.cc. Calls no cloud, and returns a sentence for each field that is refused, is ignored, or
// leans on something of Karpenter's.
using TwinReviewer = std::vector<std::string>(const NodeClass& twin);
}  // namespace providers

namespace aws {
providers::TwinReviewer ReviewTwin;
}
namespace azure {
providers::TwinReviewer ReviewTwin;
}

namespace providers {
inline constexpr std::pair<std::string_view, TwinReviewer*> kTwinReviewers[] = {
    {aws::kProviderName, aws::ReviewTwin}, {azure::kProviderName, azure::ReviewTwin}};
}  // namespace providers
}  // namespace stowage
