// One attempt at one request; the only code that sees libcurl.
#pragma once

#include <atomic>

#include "stowage/http_client.h"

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
  const Route* route = nullptr;
  // Takes a successful reply's body as it comes, and is called with nothing a few times a second while none does.
  // False ends the transfer as Cancelled.
  std::function<bool(std::string_view)> stream;
  // Otherwise libcurl sends the request again when a connection that it has kept closes without a reply.
  bool at_most_once = false;
};

// For one thread at a time. It keeps its sockets open for the next transfer.
class Connection {
 public:
  Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  absl::StatusOr<Response> Transfer(const Request& request, const HttpOptions& options, const CallContext& context,
                                    const TransferOptions& how = {});
  // False if the last transfer surely did not reach the server.
  bool sent() const { return sent_; }
  // From any thread: ends the transfer under way, and all later ones, as Cancelled.
  void Interrupt();

 private:
  std::atomic<bool> interrupted_ = false;
  bool sent_ = false;
  void* multi_ = nullptr;
  void* easy_ = nullptr;
};

}  // namespace stowage::http
