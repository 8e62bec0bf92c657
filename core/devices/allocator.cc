#include "core/devices/allocator.h"

#include <algorithm>

namespace stowage::devices {
namespace {

// Kubernetes' limit.
constexpr int kMostDevicesOfClaim = 32;
// Keeps the recursion shallow, whatever a pod asks.
constexpr size_t kMostDevicesOfDemand = 512;
constexpr int kMostTries = 20'000;

bool HasLeft(const Usage& usage, const std::vector<Draw>& draws) {
  return std::ranges::all_of(draws, [&](const Draw& each) { return usage.left[each.stock] >= each.amount; });
}

class DeviceSearch {
 public:
  DeviceSearch(const Board& board, const Demand& demand, Usage& usage, AllocationScope scope)
      : board_(board), demand_(demand), usage_(usage), scope_(scope), values_(demand.constraints.size()) {}

  int64_t looks() const { return looks_ + tries_; }

  std::optional<std::vector<int>> Run() {
    const int requests =
        static_cast<int>(scope_.requests != nullptr ? scope_.requests->size() : demand_.requests.size());
    // A request that cannot be met alone would be tried after every way to meet those before it.
    for (int at = 1; at < requests; ++at) {
      end_ = at + 1;
      keep_ = false;
      if (!MeetFrom(at, 0)) return std::nullopt;
    }
    end_ = requests;
    keep_ = true;
    return MeetFrom(0, 0) ? std::optional(std::move(taken_)) : std::nullopt;
  }

 private:
  // What is left to do for one choice. `of_claim` counts its claim's devices, with all of its own.
  struct Task {
    int request;
    const Demand::Choice* choice;
    std::vector<int> candidates;
    int of_claim;
  };

  const Demand::Request& RequestAt(int at) const {
    return demand_.requests[scope_.requests != nullptr ? (*scope_.requests)[at] : at];
  }

  bool MayTake(const Demand::Choice& choice, int device) const {
    const Board::Match& match = board_.devices[device].matches[choice.filter];
    return match.usable &&
           (choice.asked.admin_access || (IsOpen(board_, usage_, device) && HasLeft(usage_, match.draws)));
  }

  bool MeetFrom(int at, int of_claim) {
    if (at == end_) return true;
    const Demand::Request& request = RequestAt(at);
    if (at > 0 && RequestAt(at - 1).claim != request.claim) of_claim = 0;
    const int size = static_cast<int>(board_.devices.size());
    for (const Demand::Choice& choice : request.choices) {
      Task task{at, &choice};
      int selected = 0;
      looks_ += size;
      tries_ += at > 0 ? size / 16 : 0;  // so that a large board is not listed again and again
      bool repeats = false;
      for (int i = 0; i < size; ++i) {
        const int device = (scope_.first_device + i) % size;
        selected += board_.devices[device].matches[choice.filter].selected ? 1 : 0;
        if (!MayTake(choice, device)) continue;
        task.candidates.push_back(device);
        repeats |= board_.devices[device].shared && !choice.asked.all;
      }
      if (selected == 0 && !request.resource.empty()) return MeetFrom(at + 1, of_claim);
      const int count = choice.asked.all ? selected : choice.asked.count;
      const bool too_many = request.resource.empty() && count > kMostDevicesOfClaim - of_claim;
      if (count == 0 || too_many || taken_.size() + count > kMostDevicesOfDemand ||
          (!repeats && count > std::ssize(task.candidates)))
        continue;
      task.of_claim = of_claim + count;
      if (Pick(task, 0, count)) return true;
    }
    return false;
  }

  bool Pick(const Task& task, int from, int count) {
    if (count == 0) return MeetFrom(task.request + 1, task.of_claim);
    const bool all = task.choice->asked.all;
    for (int at = from; at < (all ? from + 1 : std::ssize(task.candidates)) && ++tries_ <= kMostTries; ++at) {
      const int device = task.candidates[at];
      if (!MayTake(*task.choice, device) || !KeepsConstraints(*task.choice, device)) continue;
      Take(*task.choice, device);
      // One request may get a shared device more than once.
      const bool met = Pick(task, at + (board_.devices[device].shared && !all ? 0 : 1), count - 1);
      if (!met || !keep_) GiveBack(*task.choice, device);
      if (met) return true;
    }
    return false;
  }

  int ValueOf(int constraint, int device) const {
    return board_.devices[device].attributes[demand_.constraints[constraint].column];
  }

  bool KeepsConstraints(const Demand::Choice& choice, int device) const {
    return std::ranges::all_of(choice.constraints, [&](int constraint) {
      const int value = ValueOf(constraint, device);
      const std::vector<int>& seen = values_[constraint];
      return value >= 0 &&
             std::ranges::count(seen, value) == (demand_.constraints[constraint].distinct ? 0 : std::ssize(seen));
    });
  }

  void Apply(const std::vector<Draw>& draws, int sign) {
    for (const Draw& each : draws) usage_.left[each.stock] -= sign * each.amount;
  }

  void Take(const Demand::Choice& choice, int device) {
    taken_.push_back(device);
    for (const int constraint : choice.constraints) values_[constraint].push_back(ValueOf(constraint, device));
    if (choice.asked.admin_access) return;
    if (usage_.holders[device]++ == 0) Apply(board_.devices[device].counters, 1);
    Apply(board_.devices[device].matches[choice.filter].draws, 1);
  }

  void GiveBack(const Demand::Choice& choice, int device) {
    taken_.pop_back();
    for (const int constraint : choice.constraints) values_[constraint].pop_back();
    if (choice.asked.admin_access) return;
    if (--usage_.holders[device] == 0) Apply(board_.devices[device].counters, -1);
    Apply(board_.devices[device].matches[choice.filter].draws, -1);
  }

  const Board& board_;
  const Demand& demand_;
  Usage& usage_;
  AllocationScope scope_;
  int end_ = 0;
  bool keep_ = true;  // what is found stays taken
  int tries_ = 0;
  int64_t looks_ = 0;
  std::vector<int> taken_;
  std::vector<std::vector<int>> values_;  // by constraint, of the devices that it holds for
};

}  // namespace

bool IsOpen(const Board& board, const Usage& usage, int device) {
  const Board::Slot& slot = board.devices[device];
  return usage.holders[device] > 0 ? slot.shared : HasLeft(usage, slot.counters);
}

std::optional<std::vector<int>> Allocate(const Board& board, const Demand& demand, Usage& usage,
                                         AllocationScope scope) {
  for (const Demand::Request& request : demand.requests) {
    const auto fails = [&](const Demand::Choice& choice) { return !board.errors[choice.filter].empty(); };
    if (std::ranges::any_of(request.choices, fails)) return std::nullopt;
  }
  DeviceSearch search(board, demand, usage, scope);
  std::optional<std::vector<int>> taken = search.Run();
  if (scope.work != nullptr) *scope.work -= search.looks();
  return taken;
}

}  // namespace stowage::devices
