#include "kube/controller/metrics.h"
#include "kube/controller/server.h"
#include "stowage/http_client.h"
#include "stowage/internal/clock.h"
#include "support/text/json.h"
#include "test/controller/fixture.h"

namespace stowage::controller {
namespace {

TEST_CASE("a NodeClaim of the first release is read whole") {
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
  CHECK(ClaimJson(claim, text::Json::Raw(stored.metadata)) == text);
  CHECK(stored.template_hash.empty());
  CHECK(stored.has_other_hash);
}

TEST_CASE("a claim comes back as it was stored") {
  Claim claim{.name = "c"};
  SECTION("with nothing set") {}
  SECTION("with spans at their ends") {
    claim.expire_after = absl::InfiniteDuration();
    claim.termination_grace_period = absl::ZeroDuration();
    claim.failure.emplace();
  }
  SECTION("with all that keeps it safe") {
    claim.expire_after = absl::Hours(720);
    claim.termination_grace_period = absl::Seconds(90);
    claim.evicting = claim.out_of_sight = true;
    claim.failure = LaunchFailure{{"shop/web"}, 2, 3, absl::FromUnixMillis(1500), "digest", "it did not boot"};
  }
  Claim read{.attempt = 9};
  REQUIRE(document::Parse("c", ClaimJson(claim, NewClaimMetadata(claim, "")), [&](document::Value root) {
            read = ReadClaimObject(root).claim;
          }).ok());
  CHECK(read == claim);
}

TEST_CASE("only a loop that is expected to turn, and has long stood still, is unhealthy") {
  const absl::Time start = absl::UnixEpoch();
  Pulse pulse;
  CHECK(pulse.Check(start + absl::Hours(9)).ok());
  pulse.Beat(start);
  CHECK(pulse.Check(start + absl::Minutes(14)).ok());
  CHECK(pulse.Check(start + absl::Minutes(15)).message() == "the loop has made no progress for 15m");
  pulse.Rest();
  CHECK(pulse.Check(start + absl::Hours(9)).ok());
}

TEST_CASE("/healthz follows the loop's pulse") {
  Metrics metrics;
  const std::unique_ptr<Server> server = Server::Listen("127.0.0.1:0", metrics).value();
  const http::Request probe{.url = "http://127.0.0.1:" + std::to_string(server->port()) + "/healthz",
                            .max_attempts = 1};
  metrics.pulse().Beat(internal::SteadyNow() - Pulse::kLongestSilence);
  CHECK(http::Client().Send(probe, {}).value().status == 503);
  metrics.pulse().Beat(internal::SteadyNow());
  CHECK(http::Client().Send(probe, {}).value().status == 200);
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
