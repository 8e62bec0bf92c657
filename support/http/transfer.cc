#include "support/http/transfer.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "support/text/strings.h"

namespace stowage::http {
namespace {

absl::Status CheckHeaders(const Headers& headers) {
  const auto is_control = [](char c) { return c != '\t' && absl::ascii_iscntrl(c); };
  for (const auto& [name, value] : headers) {
    if (name.empty() || !text::MadeOf(name, "-_")) return absl::InvalidArgumentError("a header's name is malformed");
    if (std::any_of(value.begin(), value.end(), is_control))
      return absl::InvalidArgumentError("the header " + name + " holds a control character");
  }
  return absl::OkStatus();
}

// A transport may quote what it was given. A value that is short may as well be a word of the message.
std::string WithoutSecrets(std::string message, const Request& request) {
  std::vector<std::pair<std::string, std::string>> secrets;
  const auto add = [&](const std::string& secret) {
    if (secret.size() >= 12) secrets.emplace_back(secret, "...");
  };
  if (const size_t query = request.url.find('?'); query != std::string::npos)
    secrets.emplace_back(request.url.substr(query), "");
  for (const auto& [name, value] : request.headers) {
    add(value);
    add(value.substr(value.find(' ') + 1));
  }
  add(request.body);
  if (request.signature) add(request.signature->secret);
  absl::StrReplaceAll(secrets, &message);
  return message;
}

}  // namespace

Connection::Connection(const Transport* transport) : carrier_(transport != nullptr ? transport->Open() : OpenCurl()) {}

void Connection::Interrupt() {
  interrupted_ = true;
  if (carrier_ != nullptr) carrier_->Wake();
}

absl::StatusOr<Response> Connection::Transfer(const Request& request, const HttpOptions& options,
                                              const CallContext& context, const TransferOptions& how) {
  sent_ = false;
  if (carrier_ == nullptr) return absl::FailedPreconditionError("this build has no libcurl, and was given no HTTP");
  const std::optional<Url> url = ParseUrl(request.url);
  if (!url) return absl::InvalidArgumentError("an endpoint is not an http or https URL without a password");
  if (request.method.empty() || !std::all_of(request.method.begin(), request.method.end(), absl::ascii_isupper)) {
    return absl::InvalidArgumentError("the HTTP method is malformed");
  }
  const std::string subject = request.method + " " + url->Origin() + url->path + ": ";
  if (url->scheme == "http" && !url->IsLocal() && !options.allow_plain_http) {
    return absl::InvalidArgumentError(subject + "plain HTTP is only for loopback and link-local addresses");
  }
  if (absl::Status status = CheckHeaders(request.headers); !status.ok()) return status;

  const Attempt attempt{
      .request = request,
      .url = *url,
      .options = options,
      .how = how,
      .timeout = std::min(request.attempt_timeout.value_or(options.attempt_timeout), context.deadline - absl::Now()),
      .direct = url->IsLocal(),
      .cancelled = [&] { return interrupted_ || context.cancellation.cancelled(); }};
  if (attempt.cancelled()) return absl::CancelledError(subject + "cancelled");
  Reception reception{how};
  const absl::Status status = carrier_->Carry(attempt, reception);
  sent_ = reception.sent;
  if (reception.declined) return absl::CancelledError(subject + "cancelled");
  if (reception.too_large) return absl::UnavailableError(subject + "the reply is too large");
  if (!status.ok())
    return absl::Status(status.code(), subject + WithoutSecrets(std::string(status.message()), request));
  return std::move(reception.response);
}

}  // namespace stowage::http
