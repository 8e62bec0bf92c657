// Tells people what happens: in the log at once, and as Kubernetes Events from a thread of its own.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "kube/controller/metrics.h"
#include "kube/controller/mirror.h"
#include "kube/controller/options.h"

namespace stowage::controller {

// Safe to use from many threads.
class Reporter {
 public:
  // With no `api`, it only logs. Events that are still queued when it is destroyed are dropped.
  Reporter(kube::Api* api, Log log, Metrics& metrics);
  Reporter(const Reporter&) = delete;
  Reporter& operator=(const Reporter&) = delete;
  ~Reporter();

  void Trace(std::string_view message) const { log_(LogLevel::kDebug, message); }
  void Say(std::string_view message) const { log_(LogLevel::kInfo, message); }
  // The same words are logged once a minute at most.
  void Raise(LogLevel level, const std::string& message);
  void Warn(const std::string& message) { Raise(LogLevel::kWarning, message); }
  // Notices that differ only in their object are logged once.
  void Tell(const std::vector<Notice>& notices);
  void Tell(const Event& event, const Mirror& mirror);

 private:
  void Queue(const std::vector<Notice>& notices);
  void Post();

  kube::Api* api_;
  Log log_;
  Metrics* metrics_;
  std::mutex mutex_;  // guards the next three
  std::map<std::string, absl::Time> warned_;
  std::deque<Notice> queue_;
  bool done_ = false;
  std::condition_variable wake_;
  std::thread poster_;
};

}  // namespace stowage::controller
