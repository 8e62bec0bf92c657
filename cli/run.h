// The whole program, apart from the process that it runs in.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace stowage::cli {

// `arguments` leaves out the program's name.
ExitCode Run(std::vector<std::string> arguments, const Console& console);

}  // namespace stowage::cli
