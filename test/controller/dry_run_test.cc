#include "kube/controller/dry_run.h"

#include "test/controller/fixture.h"

namespace stowage::controller {
namespace {

TEST_CASE_METHOD(Fixture, "a dry run tells of closed pools and lost prices, and plans with the rest") {
  Put("NodePool", "good", "spec: {}");
  Put("NodePool", "bad", "spec: {weight: 9, template: {spec: {nodeClassRef: {name: missing}}}}");
  PutPod("a");
  std::string log;
  Options options;
  options.log = [&](LogLevel, std::string_view line) { log.append(line).push_back('\n'); };
  options.lister = [](auto&, auto&, const Cancellation&) {
    const Resources size = {{kCpu, Quantity::Units(4)}, {kPods, Quantity::Units(9)}};
    return Inventory{.instance_types = {{.name = "m", .capacity = size}},
                     .offerings = {{.instance_type = "m",
                                    .region = "r",
                                    .zone = "z",
                                    .capacity_type = "on-demand",
                                    .price_per_hour = Money::Nanos(1'000'000)}},
                     .notes = {"spot prices are missing"}};
  };
  Metrics metrics;
  Reporter reporter(nullptr, options.log, metrics);
  REQUIRE(DryRun(options, reporter, metrics).Report(mirror, now) == absl::OkStatus());
  CAPTURE(log);
  CHECK(log.find("would launch on-demand m in z for the pool good") != std::string::npos);
  CHECK(log.find("the pool bad is closed: there is no node class called missing") != std::string::npos);
  CHECK(log.find("spot prices are missing") != std::string::npos);
}

}  // namespace
}  // namespace stowage::controller
