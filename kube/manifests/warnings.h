// Warnings, kept few enough to read: a slip that 10,000 pods share must not bury the others.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace stowage::manifests {

class Warnings {
 public:
  void Add(std::string warning) {
    constexpr size_t kMostInAll = 200;
    constexpr int kMostOfAKind = 10;
    if (std::find(kept_.begin(), kept_.end(), warning) != kept_.end()) return;
    // What follows the place and the field says what kind of slip it is.
    const size_t colon = warning.rfind(": ");
    if (kept_.size() < kMostInAll && ++kinds_[warning.substr(colon == std::string::npos ? 0 : colon)] <= kMostOfAKind) {
      kept_.push_back(std::move(warning));
    } else {
      ++left_out_;
    }
  }

  std::vector<std::string> List() const {
    std::vector<std::string> list = kept_;
    if (left_out_ > 0) list.push_back(std::to_string(left_out_) + " more warnings like these are not shown");
    return list;
  }

 private:
  std::vector<std::string> kept_;
  std::map<std::string, int> kinds_;
  size_t left_out_ = 0;
};

}  // namespace stowage::manifests
