// Seeded choices that come out the same with any standard library.
#pragma once

#include <cstdint>
#include <random>

namespace stowage::sim {

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed ^ 0x9e3779b97f4a7c15) {}

  size_t Below(size_t count) { return engine_() % count; }
  bool Happens(double chance) { return chance > 0 && static_cast<double>(Below(1 << 30)) < chance * (1 << 30); }

 private:
  std::mt19937_64 engine_;
};

}  // namespace stowage::sim
