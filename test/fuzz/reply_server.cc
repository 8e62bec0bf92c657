#include "test/fuzz/reply_server.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <map>

#include "absl/strings/str_replace.h"
#include "fmt/format.h"
#include "support/text/strings.h"
#include "test/fuzz/targets.h"

namespace stowage::fuzz {
namespace {

constexpr size_t kMostRequests = 64;
constexpr size_t kChunkSize = 97;  // so that a stream's lines come in pieces

std::string_view TakeWord(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find(' '));
  line.remove_prefix(std::min(word.size() + 1, line.size()));
  return word;
}

int LeadingNumber(std::string_view text, int fallback) {
  std::from_chars(text.data(), text.data() + text.size(), fallback);
  return fallback;
}

// Zero until it is whole.
size_t SizeOfRequest(std::string_view bytes) {
  constexpr std::string_view kLength = "\r\nContent-Length: ";
  const size_t blank = bytes.find("\r\n\r\n");
  if (blank == std::string_view::npos) return 0;
  const size_t length = bytes.substr(0, blank).find(kLength);
  const size_t size =
      blank + 4 + (length == std::string_view::npos ? 0 : LeadingNumber(bytes.substr(length + kLength.size()), 0));
  return size <= bytes.size() ? size : 0;
}

}  // namespace

ReplyServer::ReplyServer() : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const linger reset{.l_onoff = 1, .l_linger = 0};
  Expect(listener_ >= 0 && setsockopt(listener_, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset)) == 0 &&
             bind(listener_, generic, size) == 0 && listen(listener_, SOMAXCONN) == 0 &&
             getsockname(listener_, generic, &size) == 0,
         "a loopback port is free");
  url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
  thread_ = std::thread([this] { Run(); });
}

ReplyServer::~ReplyServer() {
  shutdown(listener_, SHUT_RDWR);
  thread_.join();
  close(listener_);
}

ReplyServer& ReplyServer::Serve(std::string_view replies, const Cancellation& stop, bool client_waits) {
  static ReplyServer server;
  const std::lock_guard lock(server.mutex_);
  server.replies_.clear();
  server.requests_.clear();
  server.stop_ = stop;
  server.client_waits_ = client_waits;
  while (!replies.empty()) {
    const std::string_view text = replies.substr(0, replies.find('\f'));
    replies.remove_prefix(std::min(text.size() + 1, replies.size()));
    server.replies_.push_back(server.ReadReply(text));
  }
  return server;
}

ReplyServer::Reply ReplyServer::ReadReply(std::string_view text) const {
  // Each link leads back here: "http://a" becomes "http://127.0.0.1:PORT/a".
  const std::string own = url_.substr(url_.find("://")) + '/';
  const std::string linked = absl::StrReplaceAll(std::string(text), {{"://", own}});
  std::string_view rest = linked;
  std::string_view line = TakeLine(rest);
  Reply reply{.word = std::string(TakeWord(line))};
  reply.status = std::clamp(LeadingNumber(TakeWord(line), 200), 200, 599);
  reply.body = rest;
  const std::string name = text::Lower(line.substr(0, line.find(':')));
  if (text::IsOneOf(name, {"azure-asyncoperation", "location", "retry-after", "x-amzn-errortype"}) &&
      name.size() < line.size() && std::ranges::none_of(line, [](unsigned char each) { return each < ' '; })) {
    reply.header = std::string(line) + "\r\n";
  }
  return reply;
}

bool ReplyServer::WasAsked(std::string_view words) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(requests_, [&](const std::string& each) { return each.find(words) != std::string::npos; });
}

std::string ReplyServer::Answer(std::string request) {
  const std::lock_guard lock(mutex_);
  Reply refusal;
  Reply* reply = &refusal;
  for (Reply& each : replies_) {
    if (each.word.empty() || request.find(each.word) == std::string::npos) continue;
    reply = &each;
    if (!std::exchange(each.used, true)) break;
  }
  requests_.push_back(std::move(request));
  const int status = reply->status;
  const bool waits = status == 408 || status == 429 || status >= 500 || status / 100 == 3 || !reply->header.empty();
  if (requests_.size() >= kMostRequests || (client_waits_ && waits)) stop_.Cancel();

  std::string bytes = fmt::format("HTTP/1.1 {} Reply\r\n{}", status, reply->header);
  if (status == 204 || status == 304) return bytes + "\r\n";
  bytes += "Transfer-Encoding: chunked\r\n\r\n";
  for (size_t at = 0; at < reply->body.size(); at += kChunkSize) {
    const std::string_view chunk = std::string_view(reply->body).substr(at, kChunkSize);
    bytes += fmt::format("{:x}\r\n{}\r\n", chunk.size(), chunk);
  }
  return bytes + "0\r\n\r\n";
}

// False once the client has gone.
bool ReplyServer::ServeConnection(int socket, std::string& unread) {
  std::array<char, 4096> bytes;
  const ssize_t count = read(socket, bytes.data(), bytes.size());
  if (count <= 0) return false;
  unread.append(bytes.data(), count);
  if (SizeOfRequest(unread) == 0) return true;
  const std::string answer = Answer(std::exchange(unread, {}));
  return send(socket, answer.data(), answer.size(), MSG_NOSIGNAL) == std::ssize(answer);
}

void ReplyServer::Run() {
  std::map<int, std::string> unread;  // by socket
  for (bool listening = true; listening;) {
    std::vector<pollfd> sockets = {{listener_, POLLIN}};
    for (const auto& each : unread) sockets.push_back({each.first, POLLIN});
    poll(sockets.data(), sockets.size(), -1);
    for (const pollfd& each : sockets) {
      if (each.revents == 0) continue;
      if (each.fd == listener_) {
        listening = (each.revents & POLLHUP) == 0;
        if (const int accepted = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC); accepted >= 0) unread[accepted];
      } else if (!ServeConnection(each.fd, unread[each.fd])) {
        close(each.fd);
        unread.erase(each.fd);
      }
    }
  }
  for (const auto& each : unread) close(each.first);
}

}  // namespace stowage::fuzz
