// Turns a board into linear limits: pods whose weights stay within them get their devices in whatever order they come.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/devices/board.h"

namespace stowage::devices {

struct Limit {
  std::map<int, int64_t> weights;  // by demand; each is from 1 to `amount`
  int64_t amount = 0;
  std::string driver;
  bool counts_devices = false;  // the weights are numbers of interchangeable devices
  bool exact = false;           // it also admits all that the scheduler could fit
};

struct Fit {
  std::vector<bool> meets;  // by demand, if it comes alone; a daemon's always counts as met
  std::vector<Limit> limits;
};

// The limits of one board, as it is used in any way.
class BoardLimits {
 public:
  // Both outlive this. `work` is how many more looks at a device may be spent; with too few, the limits are only
  // tighter.
  BoardLimits(const Demands& demands, const Board& board, int64_t& work);

  Fit FitOf(const Usage& usage, int64_t& work) const;

  // One demand's requests within a group.
  struct Part {
    int demand = 0;
    std::vector<int> requests;
  };
  // Devices that bear on each other, and on no others.
  struct Group {
    std::vector<int> devices;
    std::vector<Part> parts;
    Limit unused;
  };

 private:
  const Demands* demands_;
  const Board* board_;
  std::vector<Group> groups_;
};

}  // namespace stowage::devices
