// Runs the program in the test's own process.
#pragma once

#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "cli/run.h"

namespace stowage::cli {

struct Ran {
  int exit_code;
  std::string out;
  std::string err;
};

inline Ran Stowage(std::vector<std::string> arguments, const std::string& standard_input = "") {
  std::istringstream in(standard_input);
  std::ostringstream out;
  std::ostringstream err;
  const ExitCode code = Run(std::move(arguments), {in, out, err});
  return {static_cast<int>(code), out.str(), err.str()};
}

inline bool Has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

}  // namespace stowage::cli
