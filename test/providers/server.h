// A Python server on loopback, for as long as a test needs it. Link stowage_test_server.
//
//   const test::Server cloud("test/providers/aws/stand_in.py");
//   options.endpoint = cloud.url();
//   cloud.Post("/control", R"({"fault_percent": 30})");
//
// The script prints its URL as its first line and exits when its input closes; loopback.py's serve() does both.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "stowage/http_options.h"

namespace stowage::test {

// $STOWAGE_PYTHON, else build/venv's, else the one on PATH.
std::string Python();

// Options with no rate limit, whose waits take no time.
HttpOptions ImpatientHttp();

// Throws std::runtime_error, which fails the test, if the server does not start or a call to it fails.
class Server {
 public:
  explicit Server(const std::string& script, const std::vector<std::string>& arguments = {});
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  const std::string& url() const { return url_; }  // "http://127.0.0.1:PORT"
  // The body of the reply.
  std::string Post(const std::string& path, const std::string& body = "") const;

 private:
  void Stop() const;

  pid_t child_ = 0;
  int socket_ = -1;  // the child's input and output
  std::string url_;
};

}  // namespace stowage::test
