#include "stowage/driver.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"

namespace stowage {
namespace {

class ThreadedDriver final : public Driver {
 public:
  ThreadedDriver(CloudProvider& provider, ClusterAccess& cluster, std::unique_ptr<Provisioner> provisioner,
                 DriverOptions options)
      : provider_(&provider), cluster_(&cluster), provisioner_(std::move(provisioner)), options_(std::move(options)) {}

  void Run() override {
    constexpr int kListers = 4;
    std::vector<std::future<void>> workers;
    workers.reserve(options_.parallel_calls + kListers);
    // If any thread runs out of memory or cannot start, all stop and the caller gets the exception.
    const absl::Cleanup stop_workers = [this] { Stop(); };
    for (int i = 0; i < options_.parallel_calls + kListers; ++i) {
      workers.push_back(std::async(std::launch::async, [this, i] {
        const absl::Cleanup stop_others = [this] { Stop(); };
        Work(i < kListers ? listings_ : changes_);
      }));
    }
    while (!stop_.cancelled()) WaitUntil(StepOnce());
    for (std::future<void>& worker : workers) worker.get();
  }

  void Wake() override {
    const std::lock_guard lock(mutex_);
    woken_ = true;
    news_.notify_one();
  }

  void Stop() override {
    const std::lock_guard lock(mutex_);
    stop_.Cancel();
    options_.provisioner.solve.cancellation.Cancel();
    options_.provisioner.consolidate.solve.cancellation.Cancel();
    news_.notify_all();
    work_.notify_all();
  }

 private:
  // Returns when to step next.
  absl::Time StepOnce() {
    const absl::StatusOr<Snapshot> snapshot = cluster_->Read();
    if (!snapshot.ok()) {
      std::unique_lock lock(mutex_);
      news_.wait_for(lock, std::chrono::seconds(1), [&] { return stop_.cancelled(); });
      return absl::InfinitePast();
    }
    now_ = std::max(now_, absl::Now());
    Actions actions = provisioner_->Step(*snapshot, TakeResults(), now_);
    // Whoever stopped this driver may have handed the cluster to another.
    if (stop_.cancelled()) return now_;
    cluster_->Apply(actions);
    const std::lock_guard lock(mutex_);
    for (CloudCall& call : actions.calls) {
      const bool changes = call.kind == CloudCall::Kind::kLaunch || call.kind == CloudCall::Kind::kTerminate;
      (changes ? changes_ : listings_).push_back(std::move(call));
    }
    work_.notify_all();
    // A store that writes at once has no watch to wake the driver with.
    return actions.store.empty() ? actions.wake_at : now_;
  }

  std::vector<CloudResult> TakeResults() {
    const std::lock_guard lock(mutex_);
    return std::exchange(results_, {});
  }

  void WaitUntil(absl::Time time) {
    const absl::Duration wait = std::clamp(time - absl::Now(), absl::ZeroDuration(), absl::Hours(1));
    std::unique_lock lock(mutex_);
    news_.wait_for(lock, absl::ToChronoNanoseconds(wait),
                   [&] { return woken_ || !results_.empty() || stop_.cancelled(); });
    woken_ = false;
  }

  void Work(std::deque<CloudCall>& queue) {
    std::unique_lock lock(mutex_);
    while (true) {
      work_.wait(lock, [&] { return !queue.empty() || stop_.cancelled(); });
      if (stop_.cancelled()) return;
      const CloudCall call = std::move(queue.front());
      queue.pop_front();
      lock.unlock();
      CloudResult result = Perform(*provider_, call, {absl::Now() + options_.call_timeout, stop_});
      lock.lock();
      results_.push_back(std::move(result));
      news_.notify_one();
    }
  }

  CloudProvider* provider_;
  ClusterAccess* cluster_;
  std::unique_ptr<Provisioner> provisioner_;
  DriverOptions options_;
  Cancellation stop_;
  absl::Time now_ = absl::InfinitePast();

  std::mutex mutex_;  // guards all below
  std::condition_variable news_;
  std::condition_variable work_;
  bool woken_ = false;
  std::deque<CloudCall> changes_;
  std::deque<CloudCall> listings_;
  std::vector<CloudResult> results_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Driver>> Driver::Create(CloudProvider& provider, ClusterAccess& cluster,
                                                       DriverOptions options) {
  if (options.parallel_calls < 1 || options.parallel_calls > 1024) {
    return absl::InvalidArgumentError("parallel_calls must be from 1 to 1024");
  }
  if (options.call_timeout <= absl::ZeroDuration()) return absl::InvalidArgumentError("call_timeout must be positive");
  // Flags of its own, so that stopping one driver leaves alone another that was made from the same options.
  options.provisioner.solve.cancellation = options.provisioner.consolidate.solve.cancellation = Cancellation();
  absl::StatusOr<std::unique_ptr<Provisioner>> provisioner = Provisioner::Create(options.provisioner);
  if (!provisioner.ok()) return provisioner.status();
  return std::make_unique<ThreadedDriver>(provider, cluster, *std::move(provisioner), std::move(options));
}

}  // namespace stowage
