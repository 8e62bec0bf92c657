#include "sim/check.h"

#include <algorithm>

#include "fmt/format.h"
#include "fmt/ranges.h"
#include "sim/mock_cluster.h"
#include "stowage/catalog.h"
#include "support/text/escape.h"

namespace stowage::sim {
namespace {

constexpr int64_t kMostSamples = 1'000'000;
constexpr int64_t kMostPods = 10'000'000;

std::string UnknownWorkload(const Problem& problem, const std::string& workload) {
  std::vector<std::string> known;
  for (const PodSet& set : problem.pods) {
    if (!IsWorkload(set)) continue;
    std::string name = set.namespace_name + '/' + set.name;
    if (name == workload) return "";
    if (known.size() < 8) known.push_back(std::move(name));
  }
  if (known.empty()) return fmt::format("there is no workload {}, nor any other", workload);
  return fmt::format("there is no workload {}; there are {}", workload, fmt::join(known, ", "));
}

std::string FaultOfRoll(const Scenario& scenario, const ScenarioEvent& roll) {
  const std::vector<PodSet>& sets = scenario.problem.pods;
  const auto set = std::ranges::find_if(sets, [&](const PodSet& each) {
    return IsWorkload(each) && each.namespace_name + '/' + each.name == roll.workload;
  });
  if (set == sets.end()) return UnknownWorkload(scenario.problem, roll.workload);
  if (set->role != PodRole::kManaged) return roll.workload + " has no controller to roll it";
  if (roll.max_surge.value < 0 || roll.max_unavailable.value < 0)
    return "its surge and unavailability must not be negative";
  if (roll.max_surge.value == 0 && roll.max_unavailable.value == 0)
    return "its surge and unavailability must not both be zero";
  const bool has_visitors = std::ranges::any_of(scenario.events, [&](const ScenarioEvent& each) {
    return each.kind == ScenarioEvent::Kind::kArrive && each.workload == roll.workload;
  });
  return has_visitors ? "pods arrive in " + roll.workload + ", so it is no Deployment and cannot roll" : "";
}

// Empty if it has none.
std::string FaultOf(const Scenario& scenario, const ScenarioEvent& event) {
  using Kind = ScenarioEvent::Kind;
  const Problem& problem = scenario.problem;
  if (event.count == ScenarioEvent::kUnsetCount) return "it scales " + event.workload + ", but has no count";
  if (event.at < absl::ZeroDuration() || event.duration < absl::ZeroDuration() || event.count < 0) {
    return "its time, duration and count must not be negative";
  }
  const std::vector<Offering>& offerings = problem.catalog->inventory().offerings;
  const auto unless_some = [&](const auto& within, std::string fault) {
    return std::any_of(offerings.begin(), offerings.end(), within) ? "" : std::move(fault);
  };
  switch (event.kind) {
    case Kind::kScale:
    case Kind::kArrive:
      return UnknownWorkload(problem, event.workload);
    case Kind::kRoll:
      return FaultOfRoll(scenario, event);
    case Kind::kStockOut:
    case Kind::kPrice:
    case Kind::kInterrupt:
      return unless_some([&](const Offering& each) { return Matches(event.scope, problem.catalog->LabelsOf(each)); },
                         "no offering has the labels that it names");
    case Kind::kZoneOutage:
      return unless_some([&](const Offering& each) { return each.zone == event.place; },
                         "the catalog has no zone " + event.place);
    case Kind::kRegionOutage:
      return unless_some([&](const Offering& each) { return each.region == event.place; },
                         "the catalog has no region " + event.place);
    case Kind::kFaults:
      if (!(event.lost_writes >= 0 && event.lost_writes <= 1)) return "the chance of a lost write must be from 0 to 1";
      if (!(event.stuck_pods >= 0 && event.stuck_pods <= 1)) return "the chance of a stuck pod must be from 0 to 1";
      return std::string(FakeProvider::Create({}, {.faults = event.faults}).status().message());
    case Kind::kCrash:
      break;
  }
  return "";
}

}  // namespace

absl::Status CheckScenario(const Scenario& scenario) {
  if (scenario.problem.catalog == nullptr) return absl::InvalidArgumentError("the scenario has no catalog");
  if (std::min({scenario.duration, scenario.call_delay, scenario.pod_startup, scenario.pod_shutdown}) <
      absl::ZeroDuration()) {
    return absl::InvalidArgumentError("the duration and delays must not be negative");
  }
  if (scenario.duration > absl::Hours(24 * 3660)) return absl::InvalidArgumentError("the duration is over ten years");
  if (scenario.sample_interval <= absl::ZeroDuration() || scenario.duration / scenario.sample_interval > kMostSamples) {
    return absl::InvalidArgumentError("the sample interval must be positive, and give at most a million samples");
  }
  int64_t pods = 0;
  for (size_t i = 0; i < scenario.events.size(); ++i) {
    const ScenarioEvent& event = scenario.events[i];
    std::string fault = FaultOf(scenario, event);
    pods += event.kind == ScenarioEvent::Kind::kArrive ? event.count : 0;
    if (std::max<int64_t>(pods, event.workload.empty() ? 0 : event.count) > kMostPods)
      fault = "it makes over ten million pods";
    if (!fault.empty()) {
      return absl::InvalidArgumentError(
          fmt::format("events[{}], at {}: {}", i, absl::FormatDuration(event.at), text::Excerpt(fault)));
    }
  }
  return absl::OkStatus();
}

}  // namespace stowage::sim
