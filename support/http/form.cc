#include <fmt/format.h>

#include "absl/strings/ascii.h"
#include "stowage/http_client.h"

namespace stowage::http {

std::string UrlEscape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_' || c == '~') {
      escaped += c;
    } else {
      escaped += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return escaped;
}

std::string FormEncode(const Form& fields) {
  std::string form;
  for (const auto& [name, value] : fields) {
    form.append(form.empty() ? "" : "&").append(UrlEscape(name)).append("=").append(UrlEscape(value));
  }
  return form;
}

}  // namespace stowage::http
