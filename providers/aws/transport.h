// One request to one AWS service: its endpoint, its signature and the meaning of its errors.
#pragma once

#include <algorithm>
#include <map>
#include <mutex>
#include <pugixml.hpp>
#include <string>

#include "providers/aws/endpoints.h"
#include "stowage/aws_provider.h"
#include "stowage/http_client.h"
#include "support/cache/timer.h"

namespace stowage::aws {

struct Keys {
  std::string id;
  std::string secret;
  std::string token;
  absl::Time expires = absl::InfiniteFuture();
};

struct Call {
  const Service* service;
  std::string region;
  std::string action;
  std::string body;
  std::string path = "/";  // any other is fetched with GET
};

Call QueryCall(const Service& service, const std::string& region, const std::string& action, http::Form form);

// An error as AWS gave it; the code is empty if there was no reply.
struct Fault {
  std::string code;
  std::string message;
  bool repeated = false;  // an earlier attempt may have taken effect
};

// Throttling and faults of the service, which are worth a retry.
bool IsPassingError(std::string_view code);
// As much of AWS's text as a message can hold, on one line.
std::string OneLine(std::string message);
// For an error that came with this HTTP status.
absl::StatusCode CodeOfError(std::string_view code, int http_status = 400);

// Safe to use from many threads.
class Transport {
 public:
  explicit Transport(AwsOptions options) : options_(std::move(options)) {}

  const AwsOptions& options() const { return options_; }
  std::string Variable(const std::string& name) const;  // of the environment
  absl::Time Now() const { return cache::TimeOfDay(options_.clock); }
  absl::Time TimerNow() const { return cache::TimerNow(options_.clock); }
  // Each name has a client, and so a rate limit, of its own.
  http::Client& Client(const std::string& name);

  std::string Endpoint(const Call& call) const;
  // The body of a good reply. With null keys the request is not signed.
  absl::StatusOr<std::string> Send(const Call& call, const Keys* keys, const CallContext& context, Fault& fault);

 private:
  const AwsOptions options_;
  std::mutex mutex_;
  std::map<std::string, http::Client> clients_;
};

using Xml = pugi::xml_node;

// Unavailable unless the body is this action's reply, so that a proxy's page never reads as an empty list.
absl::StatusOr<pugi::xml_document> ParseReply(const std::string& action, const std::string& body);

// `path` is "a/b/c". A missing element reads as empty, zero or the distant past.
inline std::string Text(Xml node, const char* path) { return node.first_element_by_path(path).child_value(); }
// Every number that is read is a count or a size, and the product of two must not overflow.
inline int64_t Integer(Xml node, const char* path) {
  return std::clamp<int64_t>(node.first_element_by_path(path).text().as_llong(), 0, int64_t{1} << 30);
}
inline double Real(Xml node, const char* path) { return node.first_element_by_path(path).text().as_double(); }
inline auto Items(Xml node, const char* path) { return node.first_element_by_path(path).children("item"); }
absl::Time TimeOf(const std::string& text);

}  // namespace stowage::aws
