#pragma once

#include <cstdlib>
#include <string>

namespace stowage::testing {

// How many of its `usual` seeds a property takes: all, unless the build is a slow one and asks for a share.
inline unsigned SeedCount(unsigned usual) {
  const char* step = std::getenv("STOWAGE_ONE_SEED_IN");  // NOLINT(concurrency-mt-unsafe)
  return step == nullptr ? usual : (usual - 1) / std::stoul(step) + 1;
}

}  // namespace stowage::testing
