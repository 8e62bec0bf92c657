// A loop on several threads. Header only, as the core uses it.
//
//   parallel::ForEach(writes.size(), /*threads=*/8, [&](size_t i) { results[i] = writes[i](); });
#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <system_error>
#include <thread>
#include <vector>

namespace stowage::parallel {

// Zero stands for the machine's cores.
inline int ThreadsOrAll(int threads) {
  return threads > 0 ? threads : static_cast<int>(std::thread::hardware_concurrency());
}

// Calls body(i) once for each i below `count`, begun in order, and returns when all have ended. The caller's thread
// is one of `threads`, and does all the work if that is 1 or less. What a call throws is thrown here.
template <typename Body>
void ForEach(size_t count, int threads, const Body& body) {
  std::atomic<size_t> next = 0;
  const auto drain = [&] {
    for (size_t i = next++; i < count; i = next++) body(i);
  };
  std::vector<std::future<void>> workers;
  try {
    while (workers.size() + 1 < std::min<size_t>(std::max(threads, 1), count)) {
      workers.push_back(std::async(std::launch::async, drain));
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // With no thread to be had, the ones that did start do all the work.
  }
  drain();
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace stowage::parallel
