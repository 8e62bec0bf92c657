#include "sim/defaults.h"

#include <limits>

namespace stowage::sim {
namespace {

int DefaultCount(ScenarioEvent::Kind kind) {
  if (kind == ScenarioEvent::Kind::kScale) return ScenarioEvent::kUnsetCount;  // for CheckScenario to refuse
  if (kind == ScenarioEvent::Kind::kInterrupt) return std::numeric_limits<int>::max();
  return kind == ScenarioEvent::Kind::kArrive ? 1 : 0;
}

absl::Duration DefaultDuration(ScenarioEvent::Kind kind) {
  if (kind == ScenarioEvent::Kind::kInterrupt) return absl::Minutes(2);
  return kind == ScenarioEvent::Kind::kCrash ? absl::Seconds(30) : absl::InfiniteDuration();
}

}  // namespace

void FillDefaults(Scenario& scenario) {
  const auto fill = [](absl::Duration& setting, absl::Duration otherwise) {
    if (setting == kUnsetDuration) setting = otherwise;
  };
  fill(scenario.cloud.boot_delay, Scenario::kBootDelay);
  fill(scenario.cloud.termination_delay, Scenario::kTerminationDelay);
  for (ScenarioEvent& event : scenario.events) {
    if (event.count == ScenarioEvent::kUnsetCount) event.count = DefaultCount(event.kind);
    fill(event.duration, DefaultDuration(event.kind));
  }
}

}  // namespace stowage::sim
