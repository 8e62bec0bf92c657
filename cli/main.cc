#include <unistd.h>

#include <iostream>

#include "cli/run.h"

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  const stowage::cli::Console console{std::cin, std::cout, std::cerr, isatty(STDERR_FILENO) == 1};
  return static_cast<int>(stowage::cli::Run({argv + (argc > 0 ? 1 : 0), argv + argc}, console));
}
