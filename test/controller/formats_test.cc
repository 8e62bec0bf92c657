#include "kube/controller/metrics.h"
#include "test/controller/fixture.h"

namespace stowage::controller {
namespace {

TEST_CASE_METHOD(Fixture, "a NodeClaim of the first release is read whole, and has not drifted") {
  ClaimObject stored;
  std::string text;
  REQUIRE(document::ParseFile("test/compat/files/nodeclaim.json", [&](document::Value root) {
            stored = ReadClaimObject(root);
            text = root.Json();
          }).ok());
  const Claim& claim = stored.claim;
  CHECK(claim.phase == ClaimPhase::kDraining);
  CHECK(claim.cause == RemovalCause::kInterrupted);
  CHECK(claim.deadline - claim.phase_since == absl::Minutes(2));
  CHECK(claim.offerings.at(0).price_per_hour == Money::Nanos(421'300'000));
  CHECK(ClaimJson(claim, NewClaimMetadata(claim, stored.template_hash)) == text);

  // A hash that changed with the release would replace every node.
  Put("NodePool", "gpu",
      "spec: {template: {spec: {nodeClassRef: {name: main}, kubelet: {maxPods: 58}, "
      "taints: [{effect: NoExecute, key: team, value: ml}]}}}");
  Put("EC2NodeClass", "main", "spec: {role: nodes}");
  CHECK(mirror.TemplateHash("gpu") == stored.template_hash);
}

TEST_CASE("a claim with nothing set comes back as it was") {
  Claim read{.attempt = 9};
  const Claim blank{.name = "c"};
  REQUIRE(document::Parse("c", ClaimJson(blank, NewClaimMetadata(blank, "")), [&](document::Value root) {
            read = ReadClaimObject(root).claim;
          }).ok());
  CHECK(read == blank);
}

TEST_CASE("metrics keep users' text inside their labels") {
  Metrics metrics;
  metrics.Add(kSteps);
  metrics.Add(kSteps);
  metrics.Set(kPrice, {{{{"pool", "a\"}\\\nb"}}, 0.5}});
  CHECK(metrics.Text() == R"(# HELP stowage_price_dollars_per_hour The list price of each pool's machines
# TYPE stowage_price_dollars_per_hour gauge
stowage_price_dollars_per_hour{pool="a\"}\\\nb"} 0.5
# HELP stowage_steps_total Turns of the provisioner
# TYPE stowage_steps_total counter
stowage_steps_total 2
)");
}

}  // namespace
}  // namespace stowage::controller
