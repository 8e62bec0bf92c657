#include "cli/solving.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <limits>
#include <mutex>
#include <ostream>
#include <thread>

#include "cli/base/signal_catcher.h"
#include "cli/text.h"
#include "support/text/words.h"

namespace stowage::cli {
namespace {

// One line that a terminal redraws during a long solve, and that is gone afterwards.
class ProgressLine {
 public:
  explicit ProgressLine(const Console& console) : err_(console.err) {
    if (console.err_is_terminal) painter_ = std::jthread([this](const std::stop_token& done) { Paint(done); });
  }

  void Update(const Progress& progress) {
    if (progress.price_per_hour == Money()) return;
    const std::lock_guard lock(mutex_);
    best_ = ": " + Dollars(progress.price_per_hour, 2) + " an hour";
    if (progress.pods_left_out > 0) best_ += ", " + text::Counted(progress.pods_left_out, "pod") + " left out";
  }

 private:
  void Paint(const std::stop_token& done) {
    constexpr char kClearLine[] = "\r\033[K";
    const Stopwatch stopwatch;
    std::unique_lock lock(mutex_);
    const auto ends_within = [&](int milliseconds) {
      return wake_.wait_for(lock, done, std::chrono::milliseconds(milliseconds), [&] { return done.stop_requested(); });
    };
    if (ends_within(500)) return;
    do {
      err_ << fmt::format("{}Solving for {:.1f}s{} ({})", kClearLine, absl::ToDoubleSeconds(stopwatch.elapsed()), best_,
                          SignalCatcher::caught() ? "stopping" : "Ctrl-C stops here")
           << std::flush;
    } while (!ends_within(100));
    err_ << kClearLine << std::flush;
  }

  std::ostream& err_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::string best_;
  std::jthread painter_;  // last, so that it ends first
};

}  // namespace

Flag EffortFlag(std::string help, Effort& effort) {
  return ChoiceFlag<Effort>("--effort", std::move(help),
                            {{"fast", Effort::kFast}, {"balanced", Effort::kBalanced}, {"thorough", Effort::kThorough}},
                            effort);
}

Flags SolveFlags::Describe() {
  return {
      EffortFlag("How much work to do (default: balanced)", options.effort),
      DurationFlag("--time-limit", "Return the best plan found within this time, such as 2s", options.time_limit),
      IntegerFlag("--seed", "Varies the search (default: 0)", 0, std::numeric_limits<int64_t>::max(),
                  [this](int64_t seed) { options.seed = seed; }),
      IntegerFlag("--threads", "Changes the speed, never the plan (default: 0, as many as help)", 0, 1024,
                  [this](int64_t threads) { options.threads = static_cast<int>(threads); }),
      SwitchFlag("--stats", "Print sizes and timings on standard error", stats),
  };
}

void RunSolve(const SolveFlags& flags, const Console& console, Stats& stats,
              const std::function<void(const SolveOptions&)>& solve) {
  constexpr absl::Duration kLongest = absl::Hours(24 * 365);
  const SignalCatcher catcher({SIGINT}, SignalCatcher::IfIgnored::kLeave);
  ProgressLine line(console);
  const Stopwatch stopwatch;
  std::atomic<bool> clock_started = false;
  absl::Duration stage_start;

  SolveOptions options = flags.options;
  options.time_limit = std::min(options.time_limit, kLongest);
  // Ctrl-C moves the clock past any limit. The first reading is the solve's start, so that one never moves.
  options.clock = [&] {
    const bool leap = clock_started.exchange(true) && SignalCatcher::caught();
    return absl::UnixEpoch() + stopwatch.elapsed() + (leap ? 2 * kLongest : absl::ZeroDuration());
  };
  options.on_progress = [&](const Progress& progress) {
    const absl::Duration now = stopwatch.elapsed();
    stats.AddTime(progress.stage, now - std::exchange(stage_start, now));
    line.Update(progress);
  };
  solve(options);
  stats.AddTime("solve", stopwatch.elapsed());
}

}  // namespace stowage::cli
