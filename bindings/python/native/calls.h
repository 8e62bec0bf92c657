// How a call crosses between Python and the library: errors, text, the GIL and Ctrl-C.
//
//   absl::StatusOr<Plan> plan;
//   RunInterruptibly(options.cancellation, [&] { plan = Solve(problem, options); });
//   return ValueOf(std::move(plan));
#pragma once

#include <exception>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "bindings/python/native/module.h"
#include "stowage/solve.h"

namespace stowage::python {

// Reaches Python as one of the exceptions of errors.py. It may be thrown without the GIL.
struct StatusError : std::runtime_error {
  explicit StatusError(const absl::Status& status)
      : std::runtime_error(std::string(status.message())), code(status.code()) {}

  absl::StatusCode code;
};

void TranslateError(std::exception_ptr error);

inline void ThrowIfError(const absl::Status& status) {
  if (!status.ok()) throw StatusError(status);
}

template <typename T>
T ValueOf(absl::StatusOr<T> result) {
  ThrowIfError(result.status());
  return *std::move(result);
}

// Unlike pybind11's own conversion, these take bytes that are no UTF-8, such as a file's name may have.
py::str ToStr(std::string_view text);
py::list ToStrs(const std::vector<std::string>& texts);

// Calls `work` without the GIL, perhaps on another thread, and throws what it throws. If a signal's handler raises
// meanwhile, as that of Ctrl-C does, this cancels `cancellation`, waits for `work`, and throws the handler's exception.
void RunInterruptibly(const Cancellation& cancellation, const std::function<void()>& work);

// The same for a solve whose every stage is short. To wake another thread can take longer than such a solve, so it runs
// on this one, and looks for signals whenever it reads the clock here.
void SolveInPlace(SolveOptions options, const std::function<void(const SolveOptions&)>& solve);

// Lets the library, which must see no exception, call Python from within RunInterruptibly.
class CallbackGuard {
 public:
  explicit CallbackGuard(const Cancellation& cancellation) : cancellation_(cancellation) {}

  // Calls `callback` with the GIL, unless the work is cancelled. If it throws, that cancels the work. True if it
  // returned.
  bool Call(const std::function<void()>& callback);
  // Throws what a callback threw, if any did. Call it once the work is over.
  void Rethrow() const;
  // Calls `run`, which runs the work. What a callback threw takes the place of its StatusError.
  void Around(const std::function<void()>& run) const;

 private:
  Cancellation cancellation_;
  std::exception_ptr error_;
};

}  // namespace stowage::python
