// One attempt at one request, with the checks that hold whatever carries it.
#pragma once

#include <atomic>

#include "support/http/transport.h"

namespace stowage::http {

// For one thread at a time. It keeps its sockets open for the next transfer.
class Connection {
 public:
  // With no transport, over libcurl.
  explicit Connection(const Transport* transport = nullptr);

  absl::StatusOr<Response> Transfer(const Request& request, const HttpOptions& options, const CallContext& context,
                                    const TransferOptions& how = {});
  // False if the last transfer surely did not reach the server.
  bool sent() const { return sent_; }
  // From any thread: ends the transfer under way, and all later ones, as Cancelled.
  void Interrupt();

 private:
  const std::unique_ptr<Carrier> carrier_;
  std::atomic<bool> interrupted_ = false;
  bool sent_ = false;
};

}  // namespace stowage::http
