#include "sim/troubles.h"

#include "core/problem/reasons.h"
#include "support/text/encoding.h"
#include "support/text/strings.h"
#include "support/text/words.h"

namespace stowage::sim {

void Troubles::Note(const Actions& actions) {
  constexpr size_t kMostWaits = 3;
  for (const Event& event : actions.events) {
    if (text::IsOneOf(event.reason, {"SOLVE_FAILED", "CONSOLIDATION_FAILED"})) {
      // The message is that of the solve's status, which begins with its code.
      const bool refused = event.message.starts_with(absl::StatusCodeToString(absl::StatusCode::kInvalidArgument));
      failure.Update(refused ? absl::InvalidArgumentError(event.message) : absl::InternalError(event.message));
    } else if (waits.size() < kMostWaits && text::IsOneOf(event.reason, {reason::kUnschedulable, "LAUNCHES_STOPPED"})) {
      waits.push_back(text::Mended((event.pods.empty() ? "" : text::SomeOf(event.pods, 1) + ": ") + event.message));
    }
  }
}

}  // namespace stowage::sim
