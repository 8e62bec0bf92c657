// Runs the conformance suite on the service at the given URL. It launches about ten machines, which join nothing.
#include "stowage/conformance.h"

#include <iostream>

#include "vm_provider.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const auto make = [&](const std::string& cluster) { return MakeVmProvider({argv[1], cluster}); };
  const std::vector<stowage::ConformanceFailure> failures = stowage::CheckConformance({.make_provider = make});
  for (const stowage::ConformanceFailure& each : failures) std::cerr << each.check << ": " << each.message << '\n';
  return failures.empty() ? 0 : 1;
}
