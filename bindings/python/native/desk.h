// What a policy in Python reads and acts through.
#pragma once

#include <functional>

#include "bindings/python/native/calls.h"
#include "sim/desk/desk.h"

namespace stowage::python {

// _native.Desk. Python may keep it, so it has a desk only while the policy is being called. The GIL guards it.
class DeskHandle {
 public:
  void Lend(sim::Desk& desk, const std::function<void()>& use);
  // Throws outside of Lend.
  sim::Desk& desk() const;

  int64_t restarts = 0;

 private:
  sim::Desk* desk_ = nullptr;
};

void BindDesk(py::module_& module);

}  // namespace stowage::python
