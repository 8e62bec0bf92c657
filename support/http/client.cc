#include <algorithm>
#include <mutex>
#include <random>

#include "absl/time/clock.h"
#include "stowage/http_client.h"
#include "stowage/internal/clock.h"
#include "support/http/retry_after.h"
#include "support/http/transfer.h"

namespace stowage::http {
namespace {

constexpr absl::Duration kCancellationCheck = absl::Milliseconds(20);
// A server that asks for more gets no retry; the caller sees its reply instead.
constexpr absl::Duration kLongestRetryAfter = absl::Minutes(2);
constexpr size_t kMostIdleConnections = 16;

bool IsPassing(int status) {
  return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

bool WorthRepeating(const Request& request, const absl::StatusOr<Response>& reply) {
  if (!reply.ok()) return absl::IsUnavailable(reply.status()) || absl::IsDeadlineExceeded(reply.status());
  return IsPassing(reply->status) || (request.also_retry && request.also_retry(*reply));
}

}  // namespace

std::string Response::Header(std::string_view lower_case_name) const {
  for (const auto& [name, value] : headers) {
    if (name == lower_case_name) return value;
  }
  return "";
}

struct Client::State {
  absl::Duration TakeTurn();
  absl::Duration Backoff(int failures);
  absl::StatusOr<Response> SendOnce(const Request& request, const CallContext& context);

  const HttpOptions options;
  std::mutex mutex;  // guards the rest
  std::vector<std::unique_ptr<Connection>> idle;
  absl::Time paid_until = absl::InfinitePast();  // when the requests so far are paid for, on a steady clock
  absl::Duration skipped;                        // the waits that HttpOptions::sleep stood in for
  std::minstd_rand random{std::random_device()()};
};

Client::Client(HttpOptions options) : state_(new State{std::move(options)}) {}
Client::~Client() = default;

absl::StatusOr<Response> Client::Send(const Request& request, const CallContext& context) {
  const int most = request.max_attempts.value_or(state_->options.max_attempts);
  for (int attempt = 1;; ++attempt) {
    if (absl::Status turn = Wait(state_->TakeTurn(), context); !turn.ok()) return turn;
    absl::StatusOr<Response> reply = state_->SendOnce(request, context);
    if (reply.ok()) reply->attempts = attempt;
    if (attempt >= most || !WorthRepeating(request, reply)) return reply;
    const absl::Duration asked = reply.ok() ? RetryAfter(*reply).value_or(absl::ZeroDuration()) : absl::ZeroDuration();
    if (asked > kLongestRetryAfter) return reply;
    absl::Status waited = Wait(asked + state_->Backoff(attempt), context);
    if (absl::IsCancelled(waited)) return waited;
    if (!waited.ok()) return reply;
  }
}

absl::Status Client::Wait(absl::Duration wait, const CallContext& context) {
  if (absl::Status status = CheckContext(context); !status.ok() || wait <= absl::ZeroDuration()) return status;
  if (absl::Now() + wait >= context.deadline)
    return absl::DeadlineExceededError("the deadline comes before the next attempt");
  if (state_->options.sleep) {
    state_->options.sleep(wait);
    const std::lock_guard lock(state_->mutex);
    state_->skipped += wait;
  } else {
    const absl::Time end = internal::SteadyNow() + wait;
    for (absl::Duration left = wait; left > absl::ZeroDuration() && !context.cancellation.cancelled();
         left = end - internal::SteadyNow()) {
      absl::SleepFor(std::min(left, kCancellationCheck));
    }
  }
  return CheckContext(context);
}

// A token bucket, kept as the time at which it will be full again.
absl::Duration Client::State::TakeTurn() {
  if (options.requests_per_second <= 0) return absl::ZeroDuration();
  const absl::Duration cost = absl::Seconds(1) / options.requests_per_second;
  const std::lock_guard lock(mutex);
  const absl::Time now = internal::SteadyNow() + skipped;
  paid_until = std::max(paid_until, now) + cost;
  return paid_until - now - cost * std::max(options.burst, 1);
}

absl::Duration Client::State::Backoff(int failures) {
  const absl::Duration ceiling =
      std::min(options.first_backoff * (int64_t{1} << std::min(failures - 1, 30)), options.max_backoff);
  const std::lock_guard lock(mutex);
  return ceiling * std::uniform_real_distribution(0.5, 1.0)(random);
}

absl::StatusOr<Response> Client::State::SendOnce(const Request& request, const CallContext& context) {
  std::unique_ptr<Connection> connection;
  if (const std::lock_guard lock(mutex); !idle.empty()) {
    connection = std::move(idle.back());
    idle.pop_back();
  }
  if (!connection) connection = std::make_unique<Connection>(options.transport.get());
  absl::StatusOr<Response> reply = connection->Transfer(request, options, context);
  if (const std::lock_guard lock(mutex); idle.size() < kMostIdleConnections) idle.push_back(std::move(connection));
  return reply;
}

absl::Status CheckContext(const CallContext& context) {
  if (context.cancellation.cancelled()) return absl::CancelledError("cancelled");
  if (absl::Now() >= context.deadline) return absl::DeadlineExceededError("the deadline has passed");
  return absl::OkStatus();
}

absl::StatusCode StatusCodeOf(int http_status) {
  if (http_status >= 200 && http_status < 300) return absl::StatusCode::kOk;
  if (http_status == 401) return absl::StatusCode::kUnauthenticated;
  if (http_status == 403) return absl::StatusCode::kPermissionDenied;
  if (http_status == 404) return absl::StatusCode::kNotFound;
  if (http_status >= 500 || IsPassing(http_status)) return absl::StatusCode::kUnavailable;
  return http_status >= 400 && http_status != 409 ? absl::StatusCode::kInvalidArgument
                                                  : absl::StatusCode::kFailedPrecondition;
}

std::optional<absl::Duration> RetryAfter(const Response& response) {
  const std::string text = response.Header("retry-after");
  if (const std::optional<int64_t> seconds = internal::ParseInteger(text)) {
    return absl::Seconds(std::max<int64_t>(*seconds, 0));
  }
  absl::Time when;
  if (!absl::ParseTime("%a, %d %b %Y %H:%M:%S GMT", text, &when, nullptr)) return std::nullopt;
  return std::max(when - absl::Now(), absl::ZeroDuration());
}

}  // namespace stowage::http
