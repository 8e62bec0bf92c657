// Shell completion scripts, written from the commands' own flags.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace stowage::cli {

// A flag's placeholder says what its value completes to: "a|b" to those words, FILE and PATH to files, DIR to folders.
std::string BashCompletion(const std::vector<Usage>& commands);
std::string ZshCompletion(const std::vector<Usage>& commands);
std::string FishCompletion(const std::vector<Usage>& commands);

}  // namespace stowage::cli
