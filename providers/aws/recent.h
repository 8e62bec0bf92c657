// Values by name, each forgotten a while after it was added.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/time.h"

namespace stowage::aws {

// Safe to use from many threads. Times are TimerNow's.
template <typename T>
class Recent {
 public:
  explicit Recent(absl::Duration kept) : kept_(kept) {}

  // Returns the value that the name now has, which is the earlier one if there is one.
  T Add(const std::string& name, const T& value, absl::Time now) {
    const std::lock_guard lock(mutex_);
    DropOld(now);
    return entries_.try_emplace(name, value, now + kept_).first->second.first;
  }

  void Replace(const std::string& name, T value, absl::Time now) {
    const std::lock_guard lock(mutex_);
    DropOld(now);
    entries_.insert_or_assign(name, std::pair(std::move(value), now + kept_));
  }

  void Erase(const std::string& name) {
    const std::lock_guard lock(mutex_);
    entries_.erase(name);
  }

  std::optional<T> Find(const std::string& name, absl::Time now) const {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(name);
    return found != entries_.end() && now < found->second.second ? std::optional(found->second.first) : std::nullopt;
  }

  std::vector<T> All(absl::Time now) const {
    const std::lock_guard lock(mutex_);
    std::vector<T> values;
    for (const auto& [name, entry] : entries_) {
      if (now < entry.second) values.push_back(entry.first);
    }
    return values;
  }

 private:
  void DropOld(absl::Time now) {
    std::erase_if(entries_, [&](const auto& entry) { return entry.second.second <= now; });
  }

  const absl::Duration kept_;
  mutable std::mutex mutex_;
  std::map<std::string, std::pair<T, absl::Time>> entries_;  // each with when it goes
};

}  // namespace stowage::aws
