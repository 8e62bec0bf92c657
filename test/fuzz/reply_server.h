// A server on loopback, within this process, that answers from a fuzzer's input. It has one thread and leaves no socket
// waiting to close, so that thousands of clients a second can come and go.
//
// Form feeds part the replies. The first line of each is "WORD [STATUS [Header: value]]", and the rest is its body. A
// request gets the first unused reply whose word it holds, else the last such one again, else a 400.
#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "stowage/cancellation.h"

namespace stowage::fuzz {

class ReplyServer {
 public:
  // The one of this process, with these replies and no memory of earlier ones. It cancels `stop` when the client has
  // asked too often, and, if the client cannot be told to do without waits, at a reply that would have it wait.
  static ReplyServer& Serve(std::string_view replies, const Cancellation& stop, bool client_waits = false);
  ~ReplyServer();

  const std::string& url() const { return url_; }
  // Whether a request has held these words.
  bool WasAsked(std::string_view words) const;

 private:
  struct Reply {
    std::string word;
    int status = 400;
    std::string header;
    std::string body;
    bool used = false;
  };

  ReplyServer();
  Reply ReadReply(std::string_view text) const;
  std::string Answer(std::string request);
  bool ServeConnection(int socket, std::string& unread);
  void Run();

  int listener_;
  std::string url_;
  mutable std::mutex mutex_;  // guards the next four
  std::vector<Reply> replies_;
  std::vector<std::string> requests_;
  Cancellation stop_;
  bool client_waits_ = false;
  std::thread thread_;
};

}  // namespace stowage::fuzz
