// How a provider talks to its cloud.
//
//   AwsOptions options{.cluster = "shop", .regions = {{"us-east-1"}}};
//   options.http.requests_per_second = 5;
//
// TLS is always verified and redirects are never followed. The usual proxy variables apply, except to loopback and
// link-local addresses.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/time/time.h"

namespace stowage {

namespace http {
class Transport;
}

struct HttpOptions {
  absl::Duration connect_timeout = absl::Seconds(5);
  absl::Duration attempt_timeout = absl::Seconds(30);
  int max_attempts = 6;
  // The longest wait after a first failure. It doubles up to the most; each wait is drawn from its upper half.
  absl::Duration first_backoff = absl::Milliseconds(250);
  absl::Duration max_backoff = absl::Seconds(20);
  // The rate limit for one endpoint, retries included. Zero lifts it.
  double requests_per_second = 20;
  int burst = 50;
  std::string ca_file;            // PEM certificates to trust instead of the system's
  bool allow_plain_http = false;  // to hosts other than loopback and link-local ones
  // For tests: called instead of waiting, from any thread.
  std::function<void(absl::Duration)> sleep;
  std::shared_ptr<const http::Transport> transport;  // the C library's, in place of libcurl; leave it empty
};

}  // namespace stowage
