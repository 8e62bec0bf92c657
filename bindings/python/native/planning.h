// A plan or a consolidation, from which Python takes the forms that it needs.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "bindings/python/native/inputs.h"
#include "stowage/consolidate.h"

namespace stowage::python {

// _native.Result
struct Result {
  std::shared_ptr<const Reading> reading;
  Consolidation all;  // only its plan, unless `consolidates`
  bool consolidates = false;
  std::vector<Violation> violations;
};

// Verify, for a problem that may yet be refused: that is an error, and no violation.
std::vector<Violation> ViolationsOf(const Problem& problem, const Plan& plan);

}  // namespace stowage::python
