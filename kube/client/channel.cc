#include "kube/client/channel.h"

#include <algorithm>
#include <ctime>

#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "kube/client/credentials.h"
#include "support/http/retry_after.h"
#include "support/text/escape.h"

namespace stowage::kube {
namespace {

constexpr absl::Duration kFirstBackoff = absl::Milliseconds(100);
constexpr absl::Duration kLongestBackoff = absl::Seconds(5);
constexpr absl::Duration kLongestAskedWait = absl::Minutes(5);
constexpr absl::Duration kPauseSlice = absl::Milliseconds(100);  // a Cancellation wakes nobody

absl::StatusCode CodeOfReply(int http_status) {
  switch (http_status) {
    case 401:
    case 403:
      return absl::StatusCode::kPermissionDenied;
    case 404:
      return absl::StatusCode::kNotFound;
    case 409:
      return absl::StatusCode::kAborted;
    case 410:
      return absl::StatusCode::kOutOfRange;
    case 429:
      return absl::StatusCode::kResourceExhausted;
    default:
      return http_status / 100 == 4 && http_status != 408 ? absl::StatusCode::kInvalidArgument
                                                          : absl::StatusCode::kUnavailable;
  }
}

bool HasCause(document::Value status, std::string_view reason) {
  for (const document::Value cause : status["details"]["causes"].Items()) {
    if (cause["reason"].Text() == reason) return true;
  }
  return false;
}

struct Failure {
  absl::Status status;
  bool repeatable = false;
};

// A body that is no Status object comes from something on the way, which may echo headers, so it is not quoted.
Failure FailureOfReply(const Call& call, const http::Response& reply) {
  absl::Status status(CodeOfReply(reply.status), call.method + " " + call.path.substr(0, call.path.find('?')) +
                                                     ": HTTP " + std::to_string(reply.status));
  bool over_budget = false;
  document::Parse("reply", reply.body, [&](document::Value root) {
    if (!root.is_map() || root["kind"].Text() != "Status") return;
    status = ErrorOf(root, reply.status);
    over_budget = HasCause(root, "DisruptionBudget");
  }).IgnoreError();
  if (reply.status == 429) return {status, !over_budget};
  return {status, absl::IsUnavailable(status) && call.method != "POST"};
}

Failure FailureOfTransfer(const Call& call, const absl::Status& status, bool sent) {
  if (!absl::IsUnavailable(status) && !absl::IsDeadlineExceeded(status)) return {status};
  return {absl::UnavailableError(status.message()), !sent || call.method != "POST"};
}

}  // namespace

absl::Status ErrorOf(document::Value status, int http_status) {
  absl::StatusCode code = CodeOfReply(http_status);
  if (status["reason"].Text() == "AlreadyExists") code = absl::StatusCode::kAlreadyExists;
  if (HasCause(status, "ResourceVersionTooLarge")) code = absl::StatusCode::kOutOfRange;
  const std::string message = text::Excerpt(status["message"].Text());
  return {code, message.empty() ? "HTTP " + std::to_string(http_status) : message};
}

absl::Duration Uptime() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return absl::DurationFromTimespec(now);
}

Channel::Channel(Link link)
    : link_(std::move(link)),
      connection_(link_.credentials->access().transport.get()),
      random_(std::random_device()()) {}

absl::StatusOr<std::string> Channel::Send(const Call& call) {
  const absl::Duration end = Uptime() + call.timeout;
  for (int attempt = 1;; ++attempt) {
    if (closed()) return absl::CancelledError("cancelled");
    absl::StatusOr<http::Response> reply = SendOnce(call, {absl::Now() + (end - Uptime()), link_.cancellation});
    asked_wait_ = reply.ok() ? http::RetryAfter(*reply).value_or(absl::ZeroDuration()) : absl::ZeroDuration();
    if (reply.ok() && reply->ok()) return std::move(reply->body);
    const Failure failure =
        reply.ok() ? FailureOfReply(call, *reply) : FailureOfTransfer(call, reply.status(), connection_.sent());
    const absl::Duration wait = Backoff(attempt);
    if (!failure.repeatable || attempt >= call.attempts || Uptime() + wait >= end) return failure.status;
    Pause(wait);
  }
}

// A 401 has had no effect, so the request goes once more if there are new credentials.
absl::StatusOr<http::Response> Channel::SendOnce(const Call& call, const CallContext& context) {
  const auto check = [&] { return closed() ? absl::CancelledError("cancelled") : http::CheckContext(context); };
  Credentials& credentials = *link_.credentials;
  for (bool renewed = false;; renewed = true) {
    const absl::StatusOr<std::shared_ptr<const Identity>> identity = credentials.Current(check);
    if (!identity.ok()) return identity.status();
    const std::string& token = (*identity)->token;
    http::Request request{.method = call.method,
                          .url = credentials.access().server + call.path,
                          .headers = {{"Accept", "application/json"}},
                          .body = call.body,
                          .attempt_timeout = call.timeout};
    if (!token.empty()) request.headers.emplace_back("Authorization", "Bearer " + token);
    if (!call.body.empty()) {
      request.headers.emplace_back("Content-Type",
                                   call.method == "PATCH" ? "application/merge-patch+json" : "application/json");
    }
    absl::StatusOr<http::Response> reply = connection_.Transfer(
        request, {}, context,
        {.route = &(*identity)->route, .stream = call.stream, .at_most_once = call.method == "POST"});
    if (!reply.ok() || reply->ok()) return reply;
    if (reply->status == 401 && credentials.Refused(*identity) && !renewed) continue;
    // A token this short may as well be a word of the reply.
    if (token.size() >= 12) absl::StrReplaceAll({{token, "(the token)"}}, &reply->body);
    return reply;
  }
}

absl::Duration Channel::Backoff(int failures) {
  const absl::Duration ceiling = std::min(kFirstBackoff * (1 << std::clamp(failures - 1, 0, 10)), kLongestBackoff);
  return std::min(asked_wait_, kLongestAskedWait) + ceiling * std::uniform_real_distribution(0.5, 1.0)(random_);
}

void Channel::Pause(absl::Duration time) {
  const absl::Duration end = Uptime() + time;
  std::unique_lock lock(mutex_);
  for (absl::Duration left = time; left > absl::ZeroDuration() && !closed(); left = end - Uptime()) {
    closing_.wait_for(lock, absl::ToChronoNanoseconds(std::min(left, kPauseSlice)));
  }
}

void Channel::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  connection_.Interrupt();
  closing_.notify_all();
}

}  // namespace stowage::kube
