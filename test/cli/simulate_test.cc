#include "test/cli/program.h"
#include "test/support/catch.h"

namespace stowage::cli {
namespace {

Ran SimulateShop(const std::string& scenario, const std::string& format) {
  return Stowage({"simulate", "-f", "examples/manifests/shop.yaml", "--scenario", "-", "-o", format}, scenario);
}

TEST_CASE("simulate reports as a table, JSON and CSV") {
  const std::pair<const char*, const char*> kFormats[] = {
      {"table", "Pending:    median 1m1s, 99th percentile 1m1s, longest 1m1s, over 40 pods"},
      {"json", "\"median\": 61"},
      {"csv", "launches,evictions,lost_pods\n0,0,0,40,0,0,0,0,0\n62,"}};
  for (const auto& [format, expected] : kFormats) {
    const Ran ran = SimulateShop("duration: 62s", format);
    CAPTURE(ran.out, ran.err);
    CHECK(ran.exit_code == 0);
    CHECK(Has(ran.out, expected));
  }
}

TEST_CASE("simulate tells pods left pending from a bad scenario") {
  CHECK(SimulateShop("duration: 10s", "table").exit_code == 3);
  const Ran ran = SimulateShop("{duration: 1h, events: [{at: 0s, scale: {workload: search, replicas: 1}}]}", "table");
  CHECK(ran.exit_code == 2);
  CHECK(Has(ran.err, "no workload default/search"));
}

}  // namespace
}  // namespace stowage::cli
