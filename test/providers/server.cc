#include "test/providers/server.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include "stowage/http_client.h"

namespace stowage::test {

std::string Python() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test changes this variable.
  if (const char* chosen = std::getenv("STOWAGE_PYTHON")) return chosen;
  return access("build/venv/bin/python", X_OK) == 0 ? "build/venv/bin/python" : "python3";
}

HttpOptions ImpatientHttp() {
  return {.requests_per_second = 0, .sleep = [](absl::Duration /*wait*/) {}};
}

Server::Server(const std::string& script, const std::vector<std::string>& arguments) {
  // PYTHONPATH lets a script in any folder import loopback.py.
  std::vector<std::string> words = {"env", "PYTHONPATH=test/providers", Python(), "-B", script};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw std::runtime_error("no socket pair");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  if (posix_spawnp(&child_, pointers[0], &actions, nullptr, pointers.data(), environ) != 0) child_ = 0;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];

  for (char c = 0; read(socket_, &c, 1) == 1 && c != '\n';) url_ += c;
  if (url_.find("://127.0.0.1:") == std::string::npos) {
    Stop();
    throw std::runtime_error(script + " did not start; ./dev test installs test/providers/requirements.txt");
  }
}

Server::~Server() { Stop(); }

void Server::Stop() const {
  close(socket_);
  if (child_ <= 0) return;
  kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
}

std::string Server::Post(const std::string& path, const std::string& body) const {
  const absl::StatusOr<http::Response> reply =
      http::Client({.attempt_timeout = absl::Minutes(5), .max_attempts = 1})
          .Send({.method = "POST", .url = url_ + path, .headers = {{"Content-Type", "application/json"}}, .body = body},
                {});
  if (!reply.ok()) throw std::runtime_error(reply.status().ToString());
  if (!reply->ok()) throw std::runtime_error(path + ": " + std::to_string(reply->status) + " " + reply->body);
  return reply->body;
}

}  // namespace stowage::test
