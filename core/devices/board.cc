#include "core/devices/board.h"

#include <algorithm>
#include <optional>

namespace stowage::devices {
namespace {

const DeviceAttribute* FindAttribute(const Device& device, const std::string& driver, const std::string& name) {
  auto found = device.attributes.find(name);
  if (found == device.attributes.end() && name.starts_with(driver + '/'))
    found = device.attributes.find(name.substr(driver.size() + 1));
  return found == device.attributes.end() ? nullptr : &found->second;
}

// What a request takes of a capacity. Missing if the device's policy or size rules it out.
std::optional<Quantity> Consumption(const DeviceCapacity& capacity, const std::optional<Quantity>& asked) {
  Quantity taken = asked.value_or(capacity.default_request.value_or(capacity.value));
  if (asked && capacity.min) {
    taken = std::max(taken, *capacity.min);
    const int64_t step = capacity.step.value_or(Quantity()).millis();
    const int64_t past_step = step > 0 ? (taken - *capacity.min).millis() % step : 0;
    if (past_step > 0) taken += Quantity::Millis(step - past_step);
  } else if (asked && !capacity.valid_values.empty()) {
    const auto next = std::ranges::find_if(capacity.valid_values, [&](Quantity each) { return each >= taken; });
    if (next == capacity.valid_values.end()) return std::nullopt;
    taken = *next;
  }
  if (taken > capacity.value || taken > capacity.max.value_or(taken)) return std::nullopt;
  return std::max(taken, Quantity());
}

class BoardMaker {
 public:
  BoardMaker(const Demands& demands, const std::vector<OfferedSlice>& slices) : demands_(demands) {
    board_.errors.resize(demands.filters().size());
    for (const auto& [slice, counted_as] : slices) {
      for (const CounterSet& set : slice->counter_sets) {
        for (const auto& [name, amount] : set.counters)
          counters_[{slice->driver, slice->pool, set.name, name}] = AddStock(name, amount);
      }
    }
    for (const OfferedSlice& offered : slices) {
      for (const Device& device : offered.slice->devices) AddDevice(offered, device);
      board_.drivers.push_back(offered.slice->driver);
    }
  }

  std::pair<Board, Usage> Finish(const std::vector<DeviceAllocation>& allocations) && {
    Usage usage = board_.Unused();
    for (const DeviceAllocation& allocation : allocations) {
      for (const AllocatedDevice& each : allocation.devices) Hold(each, usage);
    }
    return {std::move(board_), std::move(usage)};
  }

 private:
  struct Listed {
    const Device* device;
    size_t index;
    int first_stock;
  };

  int AddStock(std::string_view name, Quantity amount) {
    board_.stocks.push_back(std::max<int64_t>(amount.millis(), 0));
    board_.kinds_of_stocks.push_back(kinds_.try_emplace(name, kinds_.size()).first->second);
    return static_cast<int>(board_.stocks.size()) - 1;
  }

  void AddDevice(const OfferedSlice& offered, const Device& device) {
    const DeviceSlice& slice = *offered.slice;
    Board::Slot slot{.slice = static_cast<int>(board_.drivers.size()), .shared = device.allow_multiple_allocations};
    for (const CounterSet& set : device.consumes) {
      for (const auto& [name, amount] : set.counters) {
        // A counter that is not listed has nothing to give.
        const auto [counter, added] = counters_.try_emplace({slice.driver, slice.pool, set.name, name});
        if (added) counter->second = AddStock(name, Quantity());
        slot.counters.push_back({counter->second, std::max<int64_t>(amount.millis(), 0)});
      }
    }
    const int first_stock = static_cast<int>(board_.stocks.size());
    for (const auto& [name, capacity] : device.capacity) {
      if (slot.shared) AddStock(name, capacity.value);
    }
    for (const std::string& name : demands_.attributes()) {
      const DeviceAttribute* found = FindAttribute(device, slice.driver, name);
      slot.attributes.push_back(
          found == nullptr ? -1 : values_.try_emplace({found->kind, found->value}, values_.size()).first->second);
    }
    for (size_t filter = 0; filter < demands_.filters().size(); ++filter)
      slot.matches.push_back(Selects(filter, offered, device) ? MatchOf(demands_.filters()[filter], device, first_stock)
                                                              : Board::Match());
    listed_[{slice.driver, slice.pool, device.name}] = {&device, board_.devices.size(), first_stock};
    board_.devices.push_back(std::move(slot));
  }

  bool Selects(size_t index, const OfferedSlice& offered, const Device& device) {
    const Filter& filter = demands_.filters()[index];
    if (!filter.resource.empty() && offered.counted_as == filter.resource) return true;
    return filter.has_class && std::ranges::all_of(filter.selectors, [&](const cel::Selector& selector) {
             const absl::StatusOr<bool> matches = selector.Matches(offered.slice->driver, device);
             if (!matches.ok() && filter.resource.empty())
               board_.errors[index] = std::string(matches.status().message());
             return matches.value_or(false);
           });
  }

  static Board::Match MatchOf(const Filter& filter, const Device& device, int stock) {
    const auto listed = [&](const Resources::Entry& each) { return device.capacity.contains(each.first); };
    if (!std::ranges::all_of(filter.capacity, listed)) return {};
    const auto tolerated = [&](const Taint& taint) { return Tolerates(filter.tolerations, taint); };
    Board::Match match{.selected = true, .usable = std::ranges::all_of(device.taints, tolerated)};
    for (const auto& [name, capacity] : device.capacity) {
      const std::optional<Quantity> taken =
          Consumption(capacity, filter.capacity.Has(name) ? std::optional(filter.capacity.Get(name)) : std::nullopt);
      if (!taken) return {};
      if (device.allow_multiple_allocations) match.draws.push_back({stock++, taken->millis()});
    }
    return match;
  }

  void Hold(const AllocatedDevice& allocated, Usage& usage) const {
    const auto found = listed_.find({allocated.driver, allocated.pool, allocated.device});
    if (found == listed_.end()) return;
    auto [device, index, stock] = found->second;
    const auto draw = [&](int from, int64_t amount) {
      usage.left[from] -= std::clamp<int64_t>(amount, 0, usage.left[from]);
    };
    if (std::exchange(usage.holders[index], 1) == 0) {
      for (const Draw& each : board_.devices[index].counters) draw(each.stock, each.amount);
    }
    if (!device->allow_multiple_allocations) return;
    for (const auto& [name, capacity] : device->capacity)
      draw(stock++, (allocated.consumed.Has(name) ? allocated.consumed.Get(name) : capacity.value).millis());
  }

  using Name = std::string_view;

  const Demands& demands_;
  Board board_;
  std::map<Name, int> kinds_;
  std::map<std::pair<DeviceAttribute::Kind, Name>, int> values_;
  std::map<std::tuple<Name, Name, Name, Name>, int> counters_;  // by driver, pool, set and name
  std::map<std::tuple<Name, Name, Name>, Listed> listed_;       // by driver, pool and name
};

}  // namespace

int64_t Board::CountSelected(int filter) const {
  return std::ranges::count_if(devices, [&](const Slot& slot) { return slot.matches[filter].selected; });
}

Resources Board::Counts() const {
  Resources counts;
  for (const Slot& slot : devices) counts[kDevicesPrefix + drivers[slot.slice]] += Quantity::Units(1);
  return counts;
}

std::pair<Board, Usage> MakeBoard(const Demands& demands, const std::vector<OfferedSlice>& slices,
                                  const std::vector<DeviceAllocation>& allocations) {
  return BoardMaker(demands, slices).Finish(allocations);
}

}  // namespace stowage::devices
