#include "providers/descriptor/config.h"

#include "support/text/file.h"

namespace stowage::config {

BootstrapOptions Shared::Bootstrap(document::Value cloud) const {
  const document::Value section = cloud["bootstrap"] ? cloud["bootstrap"] : root["bootstrap"];
  if (!section) return {};
  if (section["token"]) section["token"].Fail("secrets do not belong in this file; use tokenFile");
  section.AllowOnly({"kind", "server", "tokenFile", "version", "installerUrl", "externalIp", "caCertHash",
                     "clusterName", "certificateAuthority", "serviceCidr", "templateFile"});
  BootstrapOptions options;
  options.kind = section["kind"].Required().OneOf<BootstrapKind>({{"none", BootstrapKind::kNone},
                                                                  {"k3s", BootstrapKind::kK3s},
                                                                  {"kubeadm", BootstrapKind::kKubeadm},
                                                                  {"eks", BootstrapKind::kEks},
                                                                  {"template", BootstrapKind::kTemplate}});
  options.server = section["server"].String();
  options.token_file = Path(section["tokenFile"]);
  options.version = section["version"].String();
  options.installer_url = section["installerUrl"].String(options.installer_url);
  options.external_ip = section["externalIp"].Bool();
  options.ca_cert_hash = section["caCertHash"].String();
  options.cluster_name = section["clusterName"].String();
  options.certificate_authority = section["certificateAuthority"].String();
  options.service_cidr = section["serviceCidr"].String();
  if (options.kind == BootstrapKind::kTemplate) {
    options.template_text = text::ReadBytes(Path(section["templateFile"].Required())).value_or("");
    if (options.template_text.empty()) section["templateFile"].Fail("cannot be read, or is empty");
  }
  return options;
}

HttpOptions Shared::Http(document::Value cloud) const {
  const document::Value section = cloud["http"] ? cloud["http"] : root["http"];
  section.AllowOnly(
      {"connectTimeout", "attemptTimeout", "maxAttempts", "requestsPerSecond", "burst", "caFile", "allowPlainHttp"});
  HttpOptions options{.transport = transport};
  options.connect_timeout = section["connectTimeout"].Duration(options.connect_timeout);
  options.attempt_timeout = section["attemptTimeout"].Duration(options.attempt_timeout);
  options.max_attempts = section["maxAttempts"].Int(options.max_attempts, 1, 100);
  options.requests_per_second = section["requestsPerSecond"].Number(options.requests_per_second);
  if (options.requests_per_second < 0) section["requestsPerSecond"].FailExpecting("a number, at least 0");
  options.burst = section["burst"].Int(options.burst, 1);
  options.ca_file = Path(section["caFile"]);
  options.allow_plain_http = section["allowPlainHttp"].Bool();
  return options;
}

void Adopt(absl::StatusOr<std::unique_ptr<CloudProvider>> provider, document::Value section, MultiPart& part) {
  if (provider.ok()) {
    part.provider = *std::move(provider);
  } else {
    section.Fail(std::string(provider.status().message()));
  }
}

}  // namespace stowage::config
