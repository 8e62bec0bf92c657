// Providers while the time of day is set. Without steady timers, most of these would never end.
#include <chrono>

#include "stowage/http_client.h"
#include "stowage/multi_provider.h"
#include "support/process/process.h"
#include "test/providers/aws/rig.h"
#include "test/providers/azure/rig.h"

namespace {

std::atomic<int64_t> hours_ahead = 0;
std::atomic<int64_t> hours_per_reading = 0;

}  // namespace

absl::Time absl::Now() {
  return absl::FromChrono(std::chrono::system_clock::now()) + absl::Hours(hours_ahead += hours_per_reading);
}

namespace stowage::test {
namespace {

// While it lasts, each reading of the time of day is an hour before the last.
struct FallingClock {
  FallingClock() { hours_per_reading = -1; }
  ~FallingClock() { hours_ahead = hours_per_reading = 0; }
};

TEST_CASE_METHOD(FallingClock, "a back-off and a helper's timeout end though the clock is set back") {
  CHECK(http::Client().Wait(absl::Milliseconds(1), {}).ok());
  CHECK(absl::IsDeadlineExceeded(process::Run({"sleep", "60"}, {}, absl::Milliseconds(1)).status()));
}

TEST_CASE_METHOD(AzureRig, "Azure's caches and the timeouts of regions and parts end though the clock is set back") {
  const FallingClock clock;
  options.clock = nullptr;
  options.catalog_lifetime = absl::ZeroDuration();
  List();
  const int once = Ask("count-calls", "/skus");
  List();
  CHECK(Ask("count-calls", "/skus") == 2 * once);

  Set(R"({"refusing": {"/virtualMachines": 0}})");
  options.region_timeout = options.http.attempt_timeout = absl::Hours(1);
  const auto multi = MakeMultiProvider({.parts = {{"azure", Make()}}, .part_timeout = absl::Milliseconds(1)}).value();
  CHECK(absl::IsDeadlineExceeded(multi->ListMachines({}).status()));
  CHECK(absl::IsDeadlineExceeded(multi->PollInterruptions({}).status()));
  options.region_timeout = absl::Milliseconds(1);
  CHECK(absl::IsDeadlineExceeded(Make()->ListMachines({}).status()));
}

TEST_CASE_METHOD(AwsRig, "AWS's caches do not age by the time of day") {
  options.clock = nullptr;
  const auto aws = Make();
  Must(aws->ListOfferings({}));
  const int calls = Count("DescribeInstanceTypes");
  hours_ahead = 24;
  Must(aws->ListOfferings({}));
  hours_ahead = 0;
  CHECK(Count("DescribeInstanceTypes") == calls);
}

}  // namespace
}  // namespace stowage::test
