#include "core/devices/limits.h"

#include <algorithm>
#include <set>

#include "core/devices/allocator.h"
#include "core/devices/weighing.h"
#include "core/problem/graph.h"

namespace stowage::devices {
namespace {

using Group = BoardLimits::Group;
using Part = BoardLimits::Part;

std::vector<bool> DemandsMet(const Demands& demands, const Board& board, const Usage& usage) {
  std::vector<bool> meets;
  for (const Demand& demand : demands.all()) {
    Usage trial = usage;
    meets.push_back(Allocate(board, demand, trial).has_value());
  }
  return meets;
}

// Those that it could take of an unused board. A choice that can never be met has none.
std::vector<int> DevicesOf(const Board& board, const Demand::Choice& choice) {
  std::vector<int> devices;
  bool any_shared = false;
  for (int at = 0; at < std::ssize(board.devices); ++at) {
    if (!board.devices[at].matches[choice.filter].usable) continue;
    devices.push_back(at);
    any_shared |= board.devices[at].shared;
  }
  const bool too_few = choice.asked.all ? std::ssize(devices) < board.CountSelected(choice.filter)
                                        : !any_shared && std::ssize(devices) < choice.asked.count;
  const bool takes_nothing = choice.asked.admin_access && choice.constraints.empty();
  return too_few || takes_nothing ? std::vector<int>() : devices;
}

std::vector<Group> GroupsOf(const Demands& demands, const Board& board) {
  const int size = static_cast<int>(board.devices.size());
  // Counters follow the devices.
  core::GrowingComponents components(size + static_cast<int>(board.stocks.size()));
  for (int device = 0; device < size; ++device) {
    for (const Draw& each : board.devices[device].counters) components.Connect(device, size + each.stock);
  }
  struct Anchor {
    int demand;
    int request;
    int device;
  };
  std::vector<Anchor> anchors;
  const std::vector<bool> meets = DemandsMet(demands, board, board.Unused());
  for (int index = 0; index < std::ssize(meets); ++index) {
    const Demand& demand = demands.all()[index];
    std::map<int, int> of_constraint;
    for (int request = 0; request < std::ssize(demand.requests) && meets[index]; ++request) {
      std::optional<int> anchor;
      for (const Demand::Choice& choice : demand.requests[request].choices) {
        for (const int device : DevicesOf(board, choice)) {
          components.Connect(device, *(anchor = anchor.value_or(device)));
          for (const int each : choice.constraints)
            components.Connect(device, of_constraint.try_emplace(each, device).first->second);
        }
      }
      if (anchor) anchors.push_back({index, request, *anchor});
    }
  }
  std::vector<Group> groups;
  std::map<int, size_t> group_of;
  for (const auto& [demand, request, device] : anchors) {
    const auto [entry, added] = group_of.try_emplace(components.Root(device), groups.size());
    std::vector<Part>& parts = (added ? groups.emplace_back() : groups[entry->second]).parts;
    if (parts.empty() || parts.back().demand != demand) parts.push_back({demand});
    parts.back().requests.push_back(request);
  }
  for (int device = 0; device < size; ++device) {
    if (const auto found = group_of.find(components.Root(device)); found != group_of.end())
      groups[found->second].devices.push_back(device);
  }
  return groups;
}

bool HoldsOfAny(const Board& board, const Group& group, const Demand::Constraint& constraint) {
  std::set<int> values;
  for (const int device : group.devices) values.insert(board.devices[device].attributes[constraint.column]);
  return !values.contains(-1) && values.size() == (constraint.distinct ? group.devices.size() : 1);
}

// How many devices the request takes, if any of the group's will do and it would never make do with fewer.
std::optional<int64_t> PlainCount(const Board& board, const Group& group, const Demand& demand, int request) {
  std::optional<int64_t> first;
  for (const Demand::Choice& choice : demand.requests[request].choices) {
    const std::vector<int> devices = DevicesOf(board, choice);
    if (devices.empty() && !choice.asked.admin_access) continue;
    const int64_t count = choice.asked.all ? std::ssize(devices) : choice.asked.count;
    const auto holds = [&](int constraint) { return HoldsOfAny(board, group, demand.constraints[constraint]); };
    if (devices != group.devices || choice.asked.admin_access || count < first.value_or(count) ||
        !std::ranges::all_of(choice.constraints, holds))
      return std::nullopt;
    first = first.value_or(count);
  }
  return first;
}

std::optional<Limit> PlainLimit(const Demands& demands, const Board& board, const Group& group) {
  const auto stands_alone = [&](int device) {
    return !board.devices[device].shared && board.devices[device].counters.empty();
  };
  if (!std::ranges::all_of(group.devices, stands_alone)) return std::nullopt;
  Limit limit{.amount = std::ssize(group.devices), .counts_devices = true, .exact = true};
  for (const Part& part : group.parts) {
    for (const int request : part.requests) {
      const std::optional<int64_t> count = PlainCount(board, group, demands.all()[part.demand], request);
      if (!count) return std::nullopt;
      limit.weights[part.demand] += *count;
    }
    // It is met only by a later choice, as Kubernetes caps a claim's devices.
    if (limit.weights[part.demand] > limit.amount) return std::nullopt;
  }
  return limit;
}

}  // namespace

BoardLimits::BoardLimits(const Demands& demands, const Board& board, int64_t& work)
    : demands_(&demands), board_(&board), groups_(GroupsOf(demands, board)) {
  for (Group& group : groups_) {
    const std::optional<Limit> plain = PlainLimit(demands, board, group);
    group.unused = plain ? *plain : WeighUnused(demands, board, group, work);
    group.unused.driver = board.drivers[board.devices[group.devices.front()].slice];
  }
}

Fit BoardLimits::FitOf(const Usage& usage, int64_t& work) const {
  Fit fit{.meets = DemandsMet(*demands_, *board_, usage)};
  for (Group group : groups_) {
    std::erase_if(group.parts, [&](const Part& part) { return !fit.meets[part.demand]; });
    std::erase_if(group.unused.weights, [&](const auto& entry) { return !fit.meets[entry.first]; });
    if (group.parts.empty()) continue;
    const int64_t held = std::ranges::count_if(group.devices, [&](int device) { return usage.holders[device] > 0; });
    Limit& limit = fit.limits.emplace_back(group.unused);
    if (limit.counts_devices) {
      limit.amount -= held;
    } else if (held > 0) {
      limit = WeighUsed(*demands_, *board_, group, usage, work);
    }
  }
  for (size_t at = 0; at < fit.meets.size(); ++at) fit.meets[at] = fit.meets[at] || demands_->all()[at].of_daemon;
  return fit;
}

}  // namespace stowage::devices
