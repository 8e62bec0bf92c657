#include "kube/client/kubeconfig.h"

#include <filesystem>
#include <fstream>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "stowage/http_client.h"
#include "support/http/url.h"
#include "support/process/process.h"
#include "support/text/escape.h"
#include "support/text/file.h"
#include "support/text/json.h"

namespace stowage::kube {
namespace {

namespace fs = std::filesystem;
using document::Value;
using text::Json;

struct ConfigFile {
  // A relative path starts from the file that holds it.
  std::string Resolve(const std::string& named) const {
    std::error_code ignored;
    return named.empty() ? "" : (fs::absolute(path, ignored).parent_path() / named).string();
  }

  std::string path;
  std::string text;
};

bool Exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool IsSet(Value field) {
  if (field.is_scalar()) return !field.Text().empty();
  return field.is_list() ? !field.Items().empty() : !field.Fields().empty();
}

std::string Decoded(Value field) {
  std::string bytes;
  if (!absl::Base64Unescape(field.String(), &bytes)) field.Fail("is not base64");
  return bytes;
}

// The path in `field`, which must name a file that can be read; empty if there is none.
std::string ReadablePath(Value field, const ConfigFile& file) {
  std::string path = file.Resolve(field.String());
  // The path is not quoted, as a key may have been pasted in its place.
  if (!path.empty() && !std::ifstream(path)) field.Fail("names a file that cannot be read");
  return path;
}

std::string ReadProxy(Value field) {
  std::string proxy = field.String();
  // Kubernetes' clients leave it to a SOCKS proxy to resolve names.
  if (proxy.starts_with("socks5://")) return proxy.insert(proxy.find(':'), "h");
  if (!proxy.empty() && !proxy.starts_with("http://") && !proxy.starts_with("https://")) {
    field.Fail("must start with http://, https:// or socks5://");
  }
  return proxy;
}

// Returns the cluster as a plugin is told of it.
Json ReadCluster(Value cluster, const ConfigFile& file, Access& access) {
  access.server = ServerUrl(cluster["server"].Required().String()).value_or("");
  if (access.server.empty()) cluster["server"].Fail(kServerRule);
  http::Route& route = access.route;
  route.authority = Decoded(cluster["certificate-authority-data"]);
  if (route.authority.empty() && IsSet(cluster["certificate-authority"])) {
    route.authority = text::ReadTrimmed(ReadablePath(cluster["certificate-authority"], file)).value_or("");
    if (route.authority.empty()) cluster["certificate-authority"].Fail("names an empty file");
  }
  route.skip_verification = cluster["insecure-skip-tls-verify"].Bool();
  if (route.skip_verification && !route.authority.empty()) {
    cluster["insecure-skip-tls-verify"].Fail("cannot be combined with a certificate authority");
  }
  route.server_name = cluster["tls-server-name"].String();
  if (http::UrlEscape(route.server_name) != route.server_name) cluster["tls-server-name"].Fail("is not a host's name");
  route.proxy = ReadProxy(cluster["proxy-url"]);

  Json told = Json::Object({{"server", access.server}, {"insecure-skip-tls-verify", route.skip_verification}});
  if (!route.authority.empty()) told.Set("certificate-authority-data", absl::Base64Escape(route.authority));
  for (const char* name : {"tls-server-name", "proxy-url"}) {
    if (IsSet(cluster[name])) told.Set(name, cluster[name].Text());
  }
  for (const Value each : cluster["extensions"].Items()) {
    if (each["name"].Text() != "client.authentication.k8s.io/exec") continue;
    told.Set("config", Json::Raw(each["extension"].Json()));
    break;
  }
  return told;
}

Plugin ReadPlugin(Value exec, const ConfigFile& file, const Json& cluster) {
  Plugin plugin{.api_version = exec["apiVersion"].Required().String(),
                .arguments = exec["args"].Strings(),
                .install_hint = exec["installHint"].String()};
  if (plugin.api_version != "client.authentication.k8s.io/v1" &&
      plugin.api_version != "client.authentication.k8s.io/v1beta1") {
    exec["apiVersion"].Fail("only client.authentication.k8s.io/v1 and v1beta1 are supported");
  }
  if (exec["interactiveMode"].Text() == "Always") {
    exec["interactiveMode"].Fail("Always is not supported, as a plugin gets no terminal");
  }
  const std::string command = exec["command"].Required().String();
  plugin.arguments.insert(plugin.arguments.begin(),
                          command.find('/') == std::string::npos ? command : file.Resolve(command));
  for (const Value each : exec["env"].Items()) {
    plugin.environment[each["name"].Required().String()] = each["value"].String();
  }
  Json spec = Json::Object({{"interactive", false}});
  if (exec["provideClusterInfo"].Bool()) spec.Set("cluster", cluster);
  plugin.environment["KUBERNETES_EXEC_INFO"] =
      Json::Object({{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}}).text();
  return plugin;
}

void ReadUser(Value user, const ConfigFile& file, const Json& cluster, Access& access) {
  if (IsSet(user["auth-provider"])) user["auth-provider"].Fail("is not supported; use an exec plugin");
  for (const char* name : {"username", "password", "as", "as-uid", "as-groups", "as-user-extra"}) {
    if (IsSet(user[name])) user[name].Fail("is not supported");
  }
  http::Route& route = access.route;
  access.token = user["token"].String();
  access.token_file = ReadablePath(user["tokenFile"], file);
  route.certificate = Decoded(user["client-certificate-data"]);
  route.key = Decoded(user["client-key-data"]);
  if (route.certificate.empty()) access.certificate_file = ReadablePath(user["client-certificate"], file);
  if (route.key.empty()) access.key_file = ReadablePath(user["client-key"], file);
  const bool certified = !route.certificate.empty() || !access.certificate_file.empty();
  if (certified == (route.key.empty() && access.key_file.empty())) {
    user.Fail("needs both client-certificate and client-key, or neither");
  }
  // As in kubectl, a plugin is for a user who has nothing else.
  if (user["exec"] && !certified && access.token.empty() && access.token_file.empty()) {
    access.plugin = ReadPlugin(user["exec"], file, cluster);
  }
}

absl::Status RefuseFiles(const std::vector<ConfigFile>& files, const std::string& why) {
  std::string names;
  for (const ConfigFile& file : files) names.append(names.empty() ? "" : ", ").append(text::Excerpt(file.path));
  return absl::InvalidArgumentError(names + ": " + why);
}

// Reads the "context", "cluster" or "user" of this name from the first file that has one. Others may be anything.
absl::Status ReadEntry(const std::vector<ConfigFile>& files, const std::string& sort, const std::string& name,
                       const std::function<void(Value, const ConfigFile&)>& read) {
  const std::string list = sort + "s";
  const std::string subject = sort + " " + name;
  for (const ConfigFile& file : files) {
    bool found = false;
    absl::Status status = ParseSecret(file.path, file.text, [&](Value root) {
      for (const Value entry : root[list].Items()) {
        if (found || entry["name"].Text() != name) continue;
        found = true;
        entry[sort].SetSubject(subject);
        read(entry[sort], file);
      }
    });
    if (found || !status.ok()) return status;
  }
  return RefuseFiles(files, "there is no " + text::Excerpt(subject));
}

absl::StatusOr<Access> FromFiles(const std::vector<std::string>& paths, std::string context) {
  std::vector<ConfigFile> files;
  for (const std::string& path : paths) {
    absl::StatusOr<std::string> bytes = text::ReadBytes(path);
    if (!bytes.ok()) return text::Refuse(path, "the kubeconfig cannot be read");
    files.push_back({path, *std::move(bytes)});
    absl::Status status = ParseSecret(path, files.back().text, [&](Value root) {
      if (context.empty()) context = root["current-context"].String();
    });
    if (!status.ok()) return status;
  }
  if (context.empty()) return RefuseFiles(files, "there is no current-context; name one with --context");

  Access access;
  std::string cluster;
  std::string user;
  Json told = Json::Object();
  absl::Status status = ReadEntry(files, "context", context, [&](Value entry, const ConfigFile& /*file*/) {
    cluster = entry["cluster"].Required().String();
    user = entry["user"].String();
    access.default_namespace = entry["namespace"].String();
  });
  if (status.ok()) {
    status = ReadEntry(files, "cluster", cluster,
                       [&](Value entry, const ConfigFile& file) { told = ReadCluster(entry, file, access); });
  }
  if (status.ok() && !user.empty()) {
    status = ReadEntry(files, "user", user,
                       [&](Value entry, const ConfigFile& file) { ReadUser(entry, file, told, access); });
  }
  if (!status.ok()) return status;
  return access;
}

absl::StatusOr<Access> FromServiceAccount(const std::string& folder, std::string host) {
  if (host.find(':') != std::string::npos) host = "[" + host + "]";
  const std::string port = process::Variable("KUBERNETES_SERVICE_PORT");
  Access access{.server = "https://" + host + ":" + (port.empty() ? "443" : port),
                .default_namespace = text::ReadTrimmed(folder + "/namespace").value_or(""),
                .route = {.authority = text::ReadTrimmed(folder + "/ca.crt").value_or("")},
                .token_file = folder + "/token"};
  if (access.route.authority.empty()) return absl::InvalidArgumentError(folder + "/ca.crt: is empty or cannot be read");
  return access;
}

}  // namespace

absl::Status ParseSecret(std::string_view name, std::string text, const std::function<void(Value)>& read) {
  absl::Status status = document::Parse(name, std::move(text), read);
  if (status.ok()) return status;
  // The parser's messages quote the input after one of these.
  std::string message(status.message());
  for (const char* mark : {", found \"", " \"", " *"}) {
    message.resize(std::min(message.size(), message.find(mark, text::Excerpt(name).size())));
  }
  return absl::InvalidArgumentError(message);
}

std::optional<std::string> ServerUrl(std::string server) {
  if (server.find("://") == std::string::npos) server.insert(0, "https://");
  while (server.ends_with('/')) server.pop_back();
  if (!http::ParseUrl(server) || server.find_first_of("?#") != std::string::npos) return std::nullopt;
  return server;
}

absl::StatusOr<Access> FindAccess(const ApiOptions& options) {
  if (!options.kubeconfig.empty()) return FromFiles({options.kubeconfig}, options.context);
  if (const std::string listed = process::Variable("KUBECONFIG"); !listed.empty()) {
    std::vector<std::string> paths = absl::StrSplit(listed, ':');
    std::erase_if(paths, [](const std::string& path) { return !Exists(path); });
    if (paths.empty())
      return absl::InvalidArgumentError("$KUBECONFIG names no file that exists: " + text::Excerpt(listed));
    return FromFiles(paths, options.context);
  }
  const std::string host = process::Variable("KUBERNETES_SERVICE_HOST");
  if (!host.empty() && options.context.empty() && Exists(options.service_account + "/token")) {
    return FromServiceAccount(options.service_account, host);
  }
  const std::string usual = process::Variable("HOME") + "/.kube/config";
  if (Exists(usual)) return FromFiles({usual}, options.context);
  return absl::InvalidArgumentError(
      "no cluster is named: there is no --kubeconfig, $KUBECONFIG, service account or ~/.kube/config");
}

}  // namespace stowage::kube
