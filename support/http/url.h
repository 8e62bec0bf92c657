// The parts of a URL.
#pragma once

#include <optional>
#include <string>

namespace stowage::http {

struct Url {
  std::string scheme;
  std::string host;  // in lower case; an IPv6 address keeps its brackets
  std::string port;  // the scheme's own if none is given
  std::string path;

  // Compare these before sending credentials to a URL that a reply supplied.
  std::string Origin() const { return scheme + "://" + host + ":" + port; }
  bool IsLoopback() const;
  // Loopback, or link-local, where the clouds' metadata services live.
  bool IsLocal() const;
};

// Nothing unless it is an http or https URL with no user name or password.
std::optional<Url> ParseUrl(const std::string& text);

}  // namespace stowage::http
