#include "kube/controller/writer.h"

#include <atomic>

#include "kube/controller/names.h"
#include "support/parallel/for_each.h"
#include "support/text/json.h"

namespace stowage::controller {

std::vector<absl::Status> Writer::RunEach(const std::string& action, size_t count, Refusals refusals,
                                          const std::function<absl::Status(size_t)>& write) const {
  constexpr int kAtOnce = 8;
  std::vector<absl::Status> results(count, absl::CancelledError("not tried"));
  // A server that is up gives the same code for one object, such as a pod that two budgets select.
  const absl::Time patience = internal::SteadyNow() + absl::Seconds(5);
  std::atomic<bool> given_up = false;
  parallel::ForEach(count, kAtOnce, [&](size_t i) {
    if (given_up || !leading_()) {
      given_up = true;
      return;
    }
    results[i] = write(i);
    if (absl::IsUnavailable(results[i]) && patience < internal::SteadyNow()) given_up = true;
  });

  bool warned = false;
  for (const absl::Status& result : results) {
    if (absl::IsCancelled(result)) continue;
    metrics_->Add(kWrites, {{"action", action}, {"code", absl::StatusCodeToString(result.code())}});
    const bool lost_race = absl::IsNotFound(result) || absl::IsAborted(result) || absl::IsResourceExhausted(result);
    const bool expected = refusals == Refusals::kExpected && IsRefusal(result);
    if (result.ok() || lost_race || expected || std::exchange(warned, true)) continue;
    const bool lasts = IsRefusal(result) || absl::IsDataLoss(result);
    reporter_->Raise(lasts ? LogLevel::kError : LogLevel::kWarning,
                     "could not " + action + ": " + std::string(result.message()));
  }
  return results;
}

text::Json OnlyIfUid(const std::string& uid) {
  return text::Json::Object({{"preconditions", text::Json::Object({{"uid", uid}})}});
}

std::string WithoutOurFinalizer(std::vector<std::string> finalizers, const std::string& resource_version) {
  using text::Json;
  std::erase(finalizers, kFinalizer);
  const Json metadata =
      Json::Object({{"resourceVersion", resource_version}, {"finalizers", Json::Strings(finalizers)}});
  return Json::Object({{"metadata", metadata}}).text();
}

}  // namespace stowage::controller
