#include "bindings/python/native/module.h"

#include "bindings/python/native/calls.h"

PYBIND11_MODULE(_native, module) {
  using namespace stowage::python;
  module.attr("version") = STOWAGE_VERSION;
  pybind11::register_local_exception_translator(TranslateError);
  BindInputs(module);
  BindPlanning(module);
  BindPacking(module);
  BindScoring(module);
  BindSimulation(module);
}
