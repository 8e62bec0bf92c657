#include "support/http/url.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include "support/text/strings.h"

namespace stowage::http {
namespace {

std::optional<std::array<uint8_t, 4>> Ipv4Of(const std::string& host) {
  std::array<uint8_t, 4> bytes{};
  if (inet_pton(AF_INET, host.c_str(), bytes.data()) != 1) return std::nullopt;
  return bytes;
}

// In its usual spelling, and without its zone. Empty if it is malformed.
std::string Ipv6HostOf(std::string_view inside) {
  const size_t zone = std::min(inside.find("%25"), inside.size());
  if (zone < inside.size() && !text::MadeOf(inside.substr(zone + 1), "-._")) return "";
  in6_addr address{};
  std::array<char, INET6_ADDRSTRLEN> spelt{};
  if (inet_pton(AF_INET6, std::string(inside.substr(0, zone)).c_str(), &address) != 1 ||
      inet_ntop(AF_INET6, &address, spelt.data(), spelt.size()) == nullptr)
    return "";
  return "[" + std::string(spelt.data()) + "]";
}

// Transports parse the URL again. They cannot find another host in it, as this allows nothing that parsers differ on:
// no user name, backslash or escape.
std::string HostOf(std::string_view written) {
  if (written.starts_with('[') && written.ends_with(']')) return Ipv6HostOf(written.substr(1, written.size() - 2));
  const auto fits = [](char c) { return !absl::ascii_isascii(c) || text::MadeOf({&c, 1}, "-._"); };
  return std::all_of(written.begin(), written.end(), fits) ? text::Lower(written) : "";
}

// Empty if it is malformed.
std::string PortOf(std::string_view written) {
  int port = 0;
  for (const char digit : written) {
    if (!absl::ascii_isdigit(digit) || port > 65535) return "";
    port = port * 10 + (digit - '0');
  }
  return port <= 65535 ? std::to_string(port) : "";
}

}  // namespace

bool Url::IsLoopback() const {
  const auto address = Ipv4Of(host);
  return host == "localhost" || host == "[::1]" || (address && (*address)[0] == 127);
}

bool Url::IsLocal() const {
  const auto address = Ipv4Of(host);
  return IsLoopback() || host.starts_with("[fd00:ec2::") || (address && (*address)[0] == 169 && (*address)[1] == 254);
}

std::optional<Url> ParseUrl(const std::string& text) {
  const size_t scheme_end = text.find("://");
  const auto is_blank = [](char c) { return c == ' ' || absl::ascii_iscntrl(c); };
  if (scheme_end == std::string::npos || std::any_of(text.begin(), text.end(), is_blank)) return std::nullopt;
  Url url{.scheme = text::Lower(text.substr(0, scheme_end))};
  if (url.scheme != "http" && url.scheme != "https") return std::nullopt;

  std::string_view rest = std::string_view(text).substr(scheme_end + 3);
  rest = rest.substr(0, rest.find_first_of("?#"));
  const std::string_view authority = rest.substr(0, rest.find('/'));
  url.path = authority.size() < rest.size() ? rest.substr(authority.size()) : "/";
  const size_t colon = authority.ends_with(']') ? authority.size() : std::min(authority.rfind(':'), authority.size());
  url.host = HostOf(authority.substr(0, colon));
  url.port = colon + 1 < authority.size() ? PortOf(authority.substr(colon + 1)) : url.scheme == "http" ? "80" : "443";
  if (url.host.empty() || url.port.empty()) return std::nullopt;
  return url;
}

}  // namespace stowage::http
