#include "core/devices/survey.h"

#include <algorithm>

namespace stowage::devices {
namespace {

// In looks at a device.
constexpr int64_t kWorkOfRound = 400'000'000;
constexpr size_t kMostSituations = 20'000;

}  // namespace

void Survey::Begin(std::map<std::string, Demand> demands, const std::vector<DeviceClass>& classes) {
  work_ = kWorkOfRound;
  earlier_places_ = std::exchange(places_, {});
  const auto same_key = [](const std::string& key, const auto& entry) { return key == entry.first; };
  if (demands_ != nullptr && std::ranges::equal(keys_, demands, same_key) && classes_ == classes &&
      situations_ <= kMostSituations)
    return;
  earlier_places_.clear();
  boards_.clear();
  situations_ = 0;
  keys_.clear();
  classes_ = classes;
  std::vector<Demand> in_order;
  for (auto& [key, demand] : demands) {
    keys_.push_back(key);
    in_order.push_back(std::move(demand));
  }
  demands_ = std::make_unique<Demands>(std::move(in_order), classes);
}

const Situation& Survey::Of(const std::string& place, const std::vector<OfferedSlice>& slices,
                            const std::vector<DeviceAllocation>& allocations) {
  if (!lasting_) return Look(slices, allocations);
  auto earlier = earlier_places_.extract(place);
  Place& known = places_[place] = earlier ? std::move(earlier.mapped()) : Place();
  const auto same_slice = [](const DeviceSlice& kept, const OfferedSlice& offered) { return kept == *offered.slice; };
  if (known.situation != nullptr && known.allocations == allocations &&
      std::ranges::equal(known.slices, slices, same_slice) &&
      std::ranges::equal(known.counted_as, slices, {}, {}, &OfferedSlice::counted_as)) {
    return *known.situation;
  }
  known = {.allocations = allocations, .situation = &Look(slices, allocations)};
  for (const auto& [slice, counted_as] : slices) {
    known.slices.push_back(*slice);
    known.counted_as.emplace_back(counted_as);
  }
  return *known.situation;
}

const Situation& Survey::Look(const std::vector<OfferedSlice>& slices,
                              const std::vector<DeviceAllocation>& allocations) {
  auto [made, usage] = MakeBoard(*demands_, slices, allocations);
  auto& [board, known] = *boards_.try_emplace(std::move(made)).first;
  const BoardLimits& limits = known.limits ? *known.limits : known.limits.emplace(*demands_, board, work_);
  const auto [entry, added] = known.situations.try_emplace(usage);
  if (added) {
    entry->second = {&board, usage, limits.FitOf(usage, work_)};
    ++situations_;
  }
  return entry->second;
}

}  // namespace stowage::devices
