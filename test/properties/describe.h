// Problems, plans and scores as short text, for the reader of a failed test. Defaults are left out.
#pragma once

#include <string>

#include "test/properties/reference.h"

namespace stowage::testing {

std::string Describe(const Problem& problem);
std::string Describe(const Plan& plan);
std::string Describe(const Score& score);

}  // namespace stowage::testing
