// The parts of stowage._native. They take values that the Python code has checked; _native.pyi has their types.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace stowage::python {

namespace py = pybind11;

void BindInputs(py::module_& module);
void BindPlanning(py::module_& module);
void BindPacking(py::module_& module);
void BindScoring(py::module_& module);
void BindSimulation(py::module_& module);

}  // namespace stowage::python
