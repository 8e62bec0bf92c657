#include "bindings/python/native/inputs.h"
#include "bindings/python/native/vector_packing.h"
#include "core/problem/validate.h"

namespace stowage::python {
namespace {

// Of an array.array("d").
std::span<const double> DoublesOf(const py::buffer_info& array) {
  if (array.format != "d" || array.ndim != 1 || array.strides[0] != array.itemsize) {
    throw py::type_error("expected a flat array of doubles");
  }
  return {static_cast<const double*>(array.ptr), static_cast<size_t>(array.size)};
}

py::tuple PackArrays(int dimensions, const py::buffer& sizes, const py::buffer& limits, const py::buffer& prices,
                     const SolveRequest& request) {
  const py::buffer_info held[] = {sizes.request(), limits.request(), prices.request()};
  const VectorProblem problem{dimensions, DoublesOf(held[0]), DoublesOf(held[1]), DoublesOf(held[2])};
  if (dimensions <= 0 || problem.prices.empty() || problem.limits.size() != problem.prices.size() * dimensions) {
    throw py::value_error("the arrays' shapes differ");
  }
  VectorPacking packing;
  const auto solve = [&](const SolveOptions& options) { packing = ValueOf(PackVectors(problem, options)); };
  constexpr int kFewItems = 1000;
  if (problem.items() <= kFewItems) {
    SolveInPlace(request.options, solve);
  } else {
    request.Run(solve);
  }
  return py::make_tuple(packing.assignment, packing.bin_types, packing.lower_bound, packing.stopped,
                        packing.solve_seconds);
}

}  // namespace

void BindPacking(py::module_& module) {
  module.attr("most_items") = core::kMostPods;
  module.def("pack", PackArrays);
}

}  // namespace stowage::python
