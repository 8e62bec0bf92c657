// What bounds the time, memory and stack that a selector can take.
#pragma once

#include <cstddef>
#include <cstdint>

namespace stowage::cel {

// In bytes, as in Kubernetes.
inline constexpr size_t kMaxLength = 10 * 1024;
// Of an expression, and of a pattern's groups. Every recursion is bounded by it.
inline constexpr int kMaxDepth = 64;
// Kubernetes' figure. Each step is charged at least what it costs there, so that what fails there fails here.
inline constexpr int64_t kMaxCost = 1'000'000;
// With its repeats written out. Go refuses repeats that multiply to more.
inline constexpr size_t kMaxPatternSteps = 1000;
// Of a quantity such as 1e9. Kubernetes wraps or stalls on far larger ones.
inline constexpr int64_t kMaxExponent = 1000;

}  // namespace stowage::cel
