// What Python holds of a catalog, a problem and a solve's options.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "bindings/python/native/calls.h"
#include "stowage/catalog.h"
#include "stowage/problem.h"
#include "stowage/solve.h"

namespace stowage::python {

// _native.Catalog
struct CatalogHandle {
  std::shared_ptr<const Catalog> catalog;
};

// _native.Problem, held by a shared_ptr. It never changes, so threads and results share it.
struct Reading {
  Problem problem;
  std::vector<std::string> warnings;
  std::map<std::string, int> kinds;
};

// _native.SolveOptions
struct SolveRequest {
  SolveOptions options;
  py::object on_progress;  // or None

  // Calls `solve` by RunInterruptibly, with options whose cancellation and progress are wired to Python.
  void Run(const std::function<void(const SolveOptions&)>& solve) const;
};

}  // namespace stowage::python
