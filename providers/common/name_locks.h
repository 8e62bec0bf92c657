// One lock for each name, which a waiter gives up on at its deadline. Header only.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "stowage/http_client.h"

namespace stowage::providers {

class NameLocks {
 public:
  // Holds the name until it is destroyed, if status() is OK.
  class Guard {
   public:
    Guard(NameLocks& locks, std::string name, const CallContext& context) : locks_(locks), name_(std::move(name)) {
      std::unique_lock lock(locks_.mutex_);
      while (status_.ok() && !locks_.held_.insert(name_).second) {
        status_ = http::CheckContext(context);
        if (status_.ok()) locks_.released_.wait_for(lock, std::chrono::milliseconds(50));
      }
    }
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard() {
      const std::lock_guard lock(locks_.mutex_);
      if (status_.ok()) locks_.held_.erase(name_);
      locks_.released_.notify_all();
    }

    const absl::Status& status() const { return status_; }

   private:
    NameLocks& locks_;
    std::string name_;
    absl::Status status_;
  };

 private:
  std::mutex mutex_;
  std::condition_variable released_;
  std::set<std::string> held_;
};

}  // namespace stowage::providers
