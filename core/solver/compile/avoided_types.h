// Whether lifting the policy's rules on types could place more pods, which takes another solve to find out.
#pragma once

#include "core/solver/compile/model.h"

namespace stowage::core::solver {

// False if each specialty or fragile option has an ordinary one that differs from it in nothing but price, room that is
// no smaller and draws that are no larger.
bool AvoidedTypesOfferMore(const Model& model);

}  // namespace stowage::core::solver
