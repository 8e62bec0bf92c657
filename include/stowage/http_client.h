// HTTPS with timeouts, retries and a rate limit, for a provider that calls a REST API. Link stowage::http.
//
//   http::Client client(options.http);
//   absl::StatusOr<http::Response> reply = client.Send(
//       {.method = "PUT", .url = base + "/things/" + http::UrlEscape(name),
//        .headers = {{"Authorization", "Bearer " + token}}, .body = body}, request.context);
//   if (reply.ok() && !reply->ok()) return absl::Status(http::StatusCodeOf(reply->status), ...);
//
// A request may be sent more than once, so it must be safe to repeat. No message holds a header, a query or a body.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "stowage/cloud_provider.h"
#include "stowage/http_options.h"

namespace stowage::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Response {
  int status = 0;
  Headers headers;  // names in lower case
  std::string body;
  int attempts = 1;  // above 1, an earlier attempt may have taken effect

  bool ok() const { return status >= 200 && status < 300; }
  // Empty if there is none.
  std::string Header(std::string_view lower_case_name) const;
};

// AWS Signature Version 4.
struct Signature {
  std::string region;
  std::string service;
  std::string key_id;
  std::string secret;
};

struct Request {
  std::string method = "GET";
  std::string url;
  Headers headers;  // InvalidArgument if one holds a line break or another control character
  std::string body;
  std::optional<Signature> signature;
  // Replies to repeat the request for, besides 408, 429, 500, 502, 503 and 504.
  std::function<bool(const Response&)> also_retry;
  // These override the client's options.
  std::optional<int> max_attempts;
  std::optional<absl::Duration> attempt_timeout;
};

// Safe to use from many threads. It keeps connections open between calls, and has one rate limit for them all.
class Client {
 public:
  explicit Client(HttpOptions options = {});
  ~Client();

  // Any reply is returned, whatever its status, once it is final or the attempts or the time have run out. With no
  // reply: Unavailable, DeadlineExceeded or Cancelled; PermissionDenied for a certificate that does not verify;
  // InvalidArgument for a bad URL or header.
  absl::StatusOr<Response> Send(const Request& request, const CallContext& context);

  // Waits between polls. Cancelled, or DeadlineExceeded at once if the wait would pass the deadline.
  absl::Status Wait(absl::Duration wait, const CallContext& context);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Cancelled, DeadlineExceeded or OK.
absl::Status CheckContext(const CallContext& context);
// The code that CloudProvider's callers expect for an HTTP status.
absl::StatusCode StatusCodeOf(int http_status);

using Form = std::vector<std::pair<std::string, std::string>>;

// Escapes all but letters, digits and "-._~", so the result is one path segment or one query value.
std::string UrlEscape(std::string_view text);
// "a=1&b=2", for a query or a form's body.
std::string FormEncode(const Form& fields);

}  // namespace stowage::http
