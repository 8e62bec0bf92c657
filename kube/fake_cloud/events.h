// The journal's lines, as docs/fake-cloud.md describes them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "stowage/cloud_provider.h"
#include "stowage/resources.h"

namespace stowage::fake_cloud {

// What a machine's kubelet and device plugins know of it.
struct NodeFacts {
  Labels labels;
  std::vector<Taint> taints;
  Resources capacity;
  Resources allocatable;
};

struct Event {
  enum class Kind {
    // The cloud's.
    kLaunch,
    kBoot,
    kRegister,
    kNotice,
    kTerminate,
    // The user's.
    kSellOut,
    kRestock,
    kInterrupt,
    kLose,
    kHide,
    kShow,
    kDelays,
    kInspection,
  };
  Kind kind = Kind::kLaunch;
  absl::Time time;
  Machine machine;        // whole for kLaunch; otherwise only `id`, which may be a claim's name
  NodeFacts node;         // kLaunch
  absl::Time ends;        // kNotice
  Requirements scope;     // kSellOut and kRestock
  absl::Duration notice;  // kInterrupt
  std::optional<absl::Duration> launch_delay, boot_delay, resources_delay, shutdown_delay;
  Inspection inspection;
};

// `place` stands for the line in messages.
absl::StatusOr<Event> ParseEvent(const std::string& place, std::string line);

std::string LaunchLine(const Machine& machine, Money price_per_hour, const NodeFacts& node);
std::string BootLine(const Machine& machine, absl::Time now);
std::string RegisterLine(const Machine& machine, absl::Time now);
std::string NoticeLine(const Machine& machine, absl::Time now, absl::Time ends);
std::string TerminateLine(const Machine& machine, absl::Time now, std::string_view cause);

}  // namespace stowage::fake_cloud
