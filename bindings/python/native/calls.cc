#include "bindings/python/native/calls.h"

#include <chrono>
#include <future>
#include <thread>

#include "stowage/internal/clock.h"

namespace stowage::python {
namespace {

constexpr std::chrono::milliseconds kSignalPeriod(20);

// The only one on which Python runs the handlers of signals.
bool IsMainThread() {
  const py::object main = py::module_::import("threading").attr("main_thread")();
  return main.attr("ident").cast<unsigned long>() == PyThread_get_thread_ident();
}

// Not gil_scoped_release: when Python exits, it ends a daemon thread by unwinding from where that takes the GIL back,
// which would abort the process in a destructor.
void WithoutGil(const std::function<void()>& work) {
  std::exception_ptr error;
  PyThreadState* const state = PyEval_SaveThread();
  try {
    work();
  } catch (const std::exception&) {
    error = std::current_exception();
  }
  PyEval_RestoreThread(state);
  if (error) std::rethrow_exception(error);
}

}  // namespace

void TranslateError(std::exception_ptr error) {
  try {
    if (error) std::rethrow_exception(std::move(error));
  } catch (const StatusError& status) {
    const py::object raised = py::module_::import("stowage.errors")
                                  .attr("from_status")(absl::StatusCodeToString(status.code), ToStr(status.what()));
    PyErr_SetObject(py::type::handle_of(raised).ptr(), raised.ptr());
  }
}

py::str ToStr(std::string_view text) {
  PyObject* const decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (decoded == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(decoded);
}

py::list ToStrs(const std::vector<std::string>& texts) {
  py::list list;
  for (const std::string& text : texts) list.append(ToStr(text));
  return list;
}

void RunInterruptibly(const Cancellation& cancellation, const std::function<void()>& work) {
  if (!IsMainThread()) return WithoutGil(work);
  std::future<void> done = std::async(std::launch::async, std::cref(work));
  for (bool ready = false; !ready;) {
    WithoutGil([&] { ready = done.wait_for(kSignalPeriod) == std::future_status::ready; });
    if (PyErr_CheckSignals() == 0) continue;
    cancellation.Cancel();
    WithoutGil([&] { done.wait(); });
    throw py::error_already_set();
  }
  done.get();
}

void SolveInPlace(SolveOptions options, const std::function<void(const SolveOptions&)>& solve) {
  options.cancellation = Cancellation();
  CallbackGuard guard(options.cancellation);
  const std::thread::id caller = std::this_thread::get_id();
  absl::Time looked = internal::SteadyNow();
  if (IsMainThread()) {
    options.time_limit = std::min(options.time_limit, absl::Hours(24 * 365));  // with none, it reads no clock
    options.clock = [&] {
      const absl::Time now = internal::SteadyNow();
      if (std::this_thread::get_id() != caller || now - looked < absl::FromChrono(kSignalPeriod)) return now;
      looked = now;
      guard.Call([] {
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      });
      return now;
    };
  }
  guard.Around([&] { WithoutGil([&] { solve(options); }); });
}

void CallbackGuard::Around(const std::function<void()>& run) const {
  try {
    run();
  } catch (const StatusError&) {
    Rethrow();  // the cause of the cancellation
    throw;
  }
  Rethrow();
}

bool CallbackGuard::Call(const std::function<void()>& callback) {
  const py::gil_scoped_acquire gil;
  if (cancellation_.cancelled()) return false;
  try {
    callback();
    return true;
  } catch (const std::exception&) {
    error_ = std::current_exception();
    cancellation_.Cancel();
    return false;
  }
}

void CallbackGuard::Rethrow() const {
  if (error_) std::rethrow_exception(error_);
}

}  // namespace stowage::python
