// Lets one thread ask another's call to end early.
//
//   Cancellation cancellation;
//   std::thread worker([&] { plan = Solve(problem, {.cancellation = cancellation}); });
//   cancellation.Cancel();
#pragma once

#include <atomic>
#include <memory>

namespace stowage {

// Copies share one flag. Safe to use from any thread.
class Cancellation {
 public:
  void Cancel() const { flag_->store(true); }
  bool cancelled() const { return flag_->load(std::memory_order_relaxed); }

  Cancellation() = default;
  // No moves, so that no object is ever left without a flag.
  Cancellation(const Cancellation&) = default;
  Cancellation& operator=(const Cancellation&) = default;
  ~Cancellation() = default;

 private:
  std::shared_ptr<std::atomic<bool>> flag_ = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace stowage
