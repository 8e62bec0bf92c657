#include "bindings/python/native/module.h"

namespace stowage::python {

void BindSimulation(py::module_& /*module*/) {}

}  // namespace stowage::python
