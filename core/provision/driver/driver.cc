#include "stowage/driver.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "stowage/internal/clock.h"

namespace stowage {
namespace {

// Ends the solves of the step that is under way, which return the best that they have so far.
class SolveTimer {
 public:
  // A solve looks at its clock only if it has a time limit. This outlives the options' users.
  void Govern(SolveOptions& solve) {
    solve.time_limit = std::min(solve.time_limit, kLongestSolve);
    solve.clock = [this, own = std::move(solve.clock)] {
      return (own ? own() : internal::SteadyNow()) + kLongestSolve * (expired_ ? ++skips_ : skips_.load());
    };
  }
  void set_expired(bool expired) { expired_ = expired; }

 private:
  static constexpr absl::Duration kLongestSolve = absl::Hours(24);

  std::atomic<bool> expired_ = false;
  std::atomic<int64_t> skips_ = 0;
};

class ThreadedDriver final : public Driver {
 public:
  ThreadedDriver(CloudProvider& provider, ClusterAccess& cluster, DriverOptions options)
      : provider_(&provider), cluster_(&cluster), options_(std::move(options)) {}

  absl::Status Prepare() {
    ProvisionerOptions& options = options_.provisioner;
    // Flags of its own, so that stopping one driver leaves alone another that was made from the same options.
    options.solve.cancellation = options.consolidate.solve.cancellation = stop_;
    timer_.Govern(options.solve);
    timer_.Govern(options.consolidate.solve);
    absl::StatusOr<std::unique_ptr<Provisioner>> provisioner = Provisioner::Create(options);
    if (!provisioner.ok()) return provisioner.status();
    provisioner_ = *std::move(provisioner);
    return absl::OkStatus();
  }

  void Run() override {
    constexpr int kListers = 4;
    std::vector<std::future<void>> workers;
    workers.reserve(options_.parallel_calls + kListers + 2);
    // If any thread runs out of memory or cannot start, all stop and the caller gets the exception.
    const absl::Cleanup stop_workers = [this] { Stop(); };
    const auto start = [&](auto job) {
      workers.push_back(std::async(std::launch::async, [this, job] {
        const absl::Cleanup stop_others = [this] { Stop(); };
        job();
      }));
    };
    start([this] { WatchForNotices(); });
    start([this] { SweepNowAndThen(); });
    for (int i = 0; i < kListers; ++i) start([this] { Work(listings_); });
    for (int i = 0; i < options_.parallel_calls; ++i) start([this] { Work(changes_); });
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
    news_.notify_all();
    stopped_.notify_all();
    work_.notify_all();
  }

 private:
  // Returns when to step next, by the steady clock.
  absl::Time StepOnce() {
    const absl::StatusOr<std::shared_ptr<Snapshot>> snapshot = cluster_->ReadShared();
    if (!snapshot.ok()) {
      std::unique_lock lock(mutex_);
      news_.wait_for(lock, std::chrono::seconds(1), [&] { return stop_.cancelled(); });
      return absl::InfinitePast();
    }
    const absl::Time began = internal::SteadyNow();
    const absl::Time now = absl::Now();
    (*snapshot)->uptime = began - absl::UnixEpoch();
    Actions actions = provisioner_->Step(**snapshot, BeginStep(began), now);
    EndStep();
    // Whoever stopped this driver may have handed the cluster to another.
    if (stop_.cancelled()) return began;
    cluster_->Apply(actions);
    const std::lock_guard lock(mutex_);
    for (CloudCall& call : actions.calls) {
      const bool changes = call.kind == CloudCall::Kind::kLaunch || call.kind == CloudCall::Kind::kTerminate;
      (changes ? changes_ : listings_).push_back(std::move(call));
    }
    work_.notify_all();
    // A store that writes at once has no watch to wake the driver with.
    return actions.store.empty() ? began + (actions.wake_at - now) : began;
  }

  std::vector<CloudResult> BeginStep(absl::Time time) {
    const std::lock_guard lock(mutex_);
    step_began_ = time;
    timer_.set_expired(false);
    return std::exchange(results_, {});
  }

  void EndStep() {
    const std::lock_guard lock(mutex_);
    step_began_ = absl::InfiniteFuture();
  }

  void Deliver(CloudResult result) {
    const auto reclaimed = [](const Interruption& each) { return each.kind == Interruption::Kind::kReclaimed; };
    const std::lock_guard lock(mutex_);
    if (std::ranges::any_of(result.interruptions, reclaimed)) timer_.set_expired(true);
    results_.push_back(std::move(result));
    news_.notify_one();
  }

  // The provisioner cannot poll while it solves.
  void WatchForNotices() {
    const absl::Duration interval = std::min(options_.provisioner.interruptions_interval, absl::Hours(1));
    std::unique_lock lock(mutex_);
    while (!stopped_.wait_for(lock, absl::ToChronoNanoseconds(interval / 2), [&] { return stop_.cancelled(); })) {
      if (internal::SteadyNow() < step_began_ + interval / 2) continue;
      lock.unlock();
      CloudResult result = Call({.kind = CloudCall::Kind::kPollInterruptions});
      if (!result.interruptions.empty()) Deliver(std::move(result));
      lock.lock();
    }
  }

  // What one sweep leaves, the next finds.
  void SweepNowAndThen() {
    while (!stop_.cancelled()) {
      provider_->Sweep({.context = {absl::Now() + options_.call_timeout, stop_}}).IgnoreError();
      std::unique_lock lock(mutex_);
      stopped_.wait_for(lock, std::chrono::minutes(10), [&] { return stop_.cancelled(); });
    }
  }

  CloudResult Call(const CloudCall& call) {
    return Perform(*provider_, call, {absl::Now() + options_.call_timeout, stop_});
  }

  void WaitUntil(absl::Time time) {
    const absl::Duration wait = std::clamp(time - internal::SteadyNow(), absl::ZeroDuration(), absl::Hours(1));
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
      Deliver(Call(call));
      lock.lock();
    }
  }

  CloudProvider* provider_;
  ClusterAccess* cluster_;
  DriverOptions options_;
  Cancellation stop_;
  SolveTimer timer_;
  std::unique_ptr<Provisioner> provisioner_;

  std::mutex mutex_;  // guards all below
  std::condition_variable news_;
  std::condition_variable work_;
  std::condition_variable stopped_;
  absl::Time step_began_ = absl::InfiniteFuture();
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
  auto driver = std::make_unique<ThreadedDriver>(provider, cluster, std::move(options));
  if (absl::Status status = driver->Prepare(); !status.ok()) return status;
  return driver;
}

}  // namespace stowage
