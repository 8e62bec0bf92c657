// One attempt at one request; the only code that sees libcurl.
#pragma once

#include "providers/http/client.h"

namespace stowage::http {

// For one thread at a time. It keeps its sockets open for the next transfer.
class Connection {
 public:
  Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  absl::StatusOr<Response> Transfer(const Request& request, const HttpOptions& options, const CallContext& context);

 private:
  void* multi_ = nullptr;
  void* easy_ = nullptr;
};

}  // namespace stowage::http
