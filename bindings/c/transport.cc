// The callback `http` as an http::Transport.
#include "support/http/transport.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "absl/time/clock.h"
#include "bindings/c/call.h"
#include "bindings/c/callbacks.h"
#include "bindings/c/controller_fields.h"
#include "bindings/c/wire.h"

namespace stowage::c {
namespace {

HttpRequest MessageOf(const http::Attempt& attempt) {
  const http::Request& request = attempt.request;
  HttpRequest message{.method = request.method,
                      .url = request.url,
                      .body = request.body,
                      .signature = request.signature,
                      .direct = attempt.direct,
                      .at_most_once = attempt.how.at_most_once,
                      .ca_file = attempt.options.ca_file,
                      .connect_timeout = attempt.options.connect_timeout};
  for (const auto& [name, value] : request.headers) message.headers.push_back({name, value});
  return message;
}

// One attempt, as the callback makes it. Whatever is in doubt counts as a failure that may have reached the server.
class Exchange final : public CallFollower {
 public:
  Exchange(const http::Attempt& attempt, http::Reception& reception) : attempt_(&attempt), reception_(&reception) {}

  void Answered(const CallAnswer& answer) override {
    const absl::StatusOr<HttpResponse> response = Parse<HttpResponse>("HttpResponse", answer.reply);
    const std::lock_guard lock(mutex_);
    if (begun_) return;
    unsent_ = !answer.status.ok() && response.ok() && response->unsent;
    if (!answer.status.ok() || !response.ok() || response->status < 200 || response->status > 999) return;
    begun_ = true;
    reception_->response.status = response->status;
    for (const HttpHeader& header : response->headers) reception_->AddHeader(header.name, header.value);
    if (reception_->streaming()) Pass({});
  }

  bool Take(std::string_view bytes) override {
    if (GivesUp(false)) return false;
    const std::lock_guard lock(mutex_);
    if (!begun_) broken_ = true;
    return begun_ && Pass(bytes);
  }

  bool GivesUp(bool out_of_time) override {
    if (!out_of_time && !broken_ && !attempt_->cancelled()) return false;
    told_to_give_up_ = true;
    return true;
  }

  // Tells a stream's reader that time passes, until the callback has returned.
  void Tick(const std::stop_token& done) {
    std::condition_variable_any rest;
    std::unique_lock lock(mutex_);
    while (!rest.wait_for(lock, done, std::chrono::milliseconds(http::kStreamPollMillis),
                          [&] { return done.stop_requested(); })) {
      if (begun_ && reception_->streaming()) Pass({});
    }
  }

  // Once the callback has returned and the ticking has ended.
  absl::Status Outcome(const absl::Status& answered) {
    reception_->sent = !unsent_;
    if (answered.ok() && begun_ && !broken_ && !told_to_give_up_) return absl::OkStatus();
    if (attempt_->cancelled()) return absl::CancelledError("cancelled");
    if (broken_ || (answered.ok() && !begun_ && !told_to_give_up_))
      return absl::UnavailableError("the callback http gave no HttpResponse with a status, or its body was lost");
    if (told_to_give_up_ || absl::IsDeadlineExceeded(answered)) return absl::DeadlineExceededError("timed out");
    // Once a reply has begun, the request has had its effect, and no setting is at fault.
    const bool lasting = !begun_ && (absl::IsPermissionDenied(answered) || absl::IsInvalidArgument(answered));
    return {lasting ? answered.code() : absl::StatusCode::kUnavailable, answered.message()};
  }

 private:
  bool Pass(std::string_view bytes) noexcept {
    try {
      if (!broken_ && reception_->Take(bytes)) return true;
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // It must not pass through the callback's frames.
    }
    broken_ = true;
    return false;
  }

  const http::Attempt* attempt_;
  std::atomic<bool> broken_ = false;  // a part of the body was not taken
  std::atomic<bool> told_to_give_up_ = false;
  std::mutex mutex_;  // guards the rest
  http::Reception* reception_;
  bool begun_ = false;
  bool unsent_ = false;
};

class CallbackCarrier final : public http::Carrier {
 public:
  explicit CallbackCarrier(const stowage_callbacks& callbacks) : http_(callbacks.http), user_(callbacks.user) {}

  absl::Status Carry(const http::Attempt& attempt, http::Reception& reception) override {
    const absl::StatusOr<std::string> request = Write("HttpRequest", MessageOf(attempt));
    if (!request.ok()) return request.status();
    Exchange exchange(attempt, reception);
    CallAnswer answer;
    {
      std::jthread ticker;
      if (attempt.how.stream) ticker = std::jthread([&](const std::stop_token& done) { exchange.Tick(done); });
      answer = Ask(http_, user_, *request, {absl::Now() + attempt.timeout}, &exchange);
    }
    return exchange.Outcome(answer.status);
  }

 private:
  stowage_callback http_;
  void* user_;
};

class CallbackTransport final : public http::Transport {
 public:
  explicit CallbackTransport(const stowage_callbacks& callbacks) : callbacks_(callbacks) {}

  std::unique_ptr<http::Carrier> Open() const override { return std::make_unique<CallbackCarrier>(callbacks_); }

 private:
  stowage_callbacks callbacks_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const http::Transport>> MakeCallbackTransport(const stowage_callbacks& callbacks) {
  if (callbacks.http == nullptr) {
    return absl::InvalidArgumentError(
        "callbacks.http is NULL: the C library has no HTTP client, so supply one, or use the C++ library");
  }
  return std::make_shared<CallbackTransport>(callbacks);
}

}  // namespace stowage::c
