// What carries one attempt at a request: libcurl, or the program that the C library is part of. Connection checks the
// request first, and Reception holds the rules for the reply, so a transport only moves bytes. Header only.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "stowage/http_client.h"
#include "support/http/url.h"

namespace stowage::http {

// How to reach a server that has an authority of its own. Certificates and the key are PEM.
struct Route {
  std::string authority;  // trusted instead of the system's
  std::string certificate;
  std::string key;
  std::string server_name;  // expected in the server's certificate instead of the URL's host
  bool skip_verification = false;
  std::string proxy;  // a URL, used instead of the proxy variables
};

struct TransferOptions {
  const Route* route = nullptr;  // for libcurl alone
  // Takes a successful reply's body as it comes, and is called with nothing a few times a second while none does.
  // False ends the transfer as Cancelled.
  std::function<bool(std::string_view)> stream;
  // Otherwise the request may be sent again when a connection that was kept closes without a reply.
  bool at_most_once = false;
};

inline constexpr int kStreamPollMillis = 250;  // streams are many, and mostly silent

struct Attempt {
  const Request& request;
  const Url& url;
  const HttpOptions& options;
  const TransferOptions& how;
  absl::Duration timeout;
  bool direct;                      // no proxy variable applies
  std::function<bool()> cancelled;  // for any thread
};

// A reply as it comes. For one thread at a time.
struct Reception {
  static constexpr size_t kLargestReply = size_t{256} << 20;

  bool streaming() const { return how.stream && response.ok(); }

  void AddHeader(const std::string& name, std::string value) {
    absl::StripAsciiWhitespace(&value);
    response.headers.emplace_back(absl::AsciiStrToLower(name), std::move(value));
  }

  // Once the status is set. False if no more is wanted.
  bool Take(std::string_view bytes) {
    if (declined || too_large) return false;
    if (streaming()) {
      declined = !how.stream(bytes);
    } else {
      too_large = bytes.size() > kLargestReply - response.body.size();
      if (!too_large) response.body.append(bytes);
    }
    return !declined && !too_large;
  }

  const TransferOptions& how;
  Response response;
  bool sent = false;      // the request may have reached the server
  bool declined = false;  // by the stream's reader
  bool too_large = false;
};

// For one thread at a time, except Wake.
class Carrier {
 public:
  virtual ~Carrier() = default;

  // Follows no redirect. The codes are those of Client::Send, and a message need not name the request.
  virtual absl::Status Carry(const Attempt& attempt, Reception& reception) = 0;
  // Makes the attempt under way ask soon whether it is cancelled.
  virtual void Wake() {}
};

// Safe to use from many threads.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual std::unique_ptr<Carrier> Open() const = 0;
};

// Where no transport is given. In curl.cc, or for a build without libcurl in no_curl.cc, which returns null.
std::unique_ptr<Carrier> OpenCurl();

}  // namespace stowage::http
