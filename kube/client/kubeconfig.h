// Finds the server and the user's credentials, in kubeconfig files or in a pod's service account.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kube/client/api.h"
#include "support/document/document.h"
#include "support/http/transfer.h"

namespace stowage::kube {

// A program that prints an ExecCredential.
struct Plugin {
  std::string api_version;
  std::vector<std::string> arguments;  // the program comes first
  std::map<std::string, std::string> environment;
  std::string install_hint;
};

struct Access {
  std::string server;  // a URL with no slash at its end
  std::string default_namespace;
  http::Route route;
  std::string token;
  // These rotate, so they are read again and again.
  std::string token_file;
  std::string certificate_file;
  std::string key_file;
  std::optional<Plugin> plugin;
  std::shared_ptr<const http::Transport> transport;  // if empty, libcurl
};

// InvalidArgument names the file, line and field at fault.
absl::StatusOr<Access> FindAccess(const ApiOptions& options);

inline constexpr char kServerRule[] = "must be an http or https URL with no password and no query";
// As Access::server must be spelt. Nothing if it breaks kServerRule.
std::optional<std::string> ServerUrl(std::string server);

// As document::Parse, but an error does not quote the text.
absl::Status ParseSecret(std::string_view name, std::string text, const std::function<void(document::Value)>& read);

}  // namespace stowage::kube
