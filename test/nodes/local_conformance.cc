// Runs the conformance suite on the local provider. It takes the URL of a host.
#include <iostream>

#include "providers/local/provider.h"
#include "stowage/conformance.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const auto make = [&](const std::string& cluster) {
    return stowage::local::MakeProvider({.cluster = cluster, .url = argv[1], .http = {.allow_plain_http = true}});
  };
  const std::vector<stowage::ConformanceFailure> failures = stowage::CheckConformance({.make_provider = make});
  for (const stowage::ConformanceFailure& each : failures) std::cout << each.check << ": " << each.message << '\n';
  return failures.empty() ? 0 : 1;
}
