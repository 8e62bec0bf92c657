#include "providers/azure/credentials.h"

#include "providers/azure/arm.h"
#include "stowage/http_client.h"
#include "support/process/process.h"
#include "support/text/escape.h"
#include "support/text/file.h"

namespace stowage::azure {

using CredentialKind = AzureCredentials::Kind;

void ReadEnvironment(AzureOptions& options) {
  for (const auto& [field, variable] : {std::pair{&options.subscription_id, "AZURE_SUBSCRIPTION_ID"},
                                        {&options.credentials.tenant_id, "AZURE_TENANT_ID"},
                                        {&options.credentials.client_id, "AZURE_CLIENT_ID"},
                                        {&options.credentials.client_secret, "AZURE_CLIENT_SECRET"},
                                        {&options.credentials.federated_token_file, "AZURE_FEDERATED_TOKEN_FILE"},
                                        {&options.endpoints.login, "AZURE_AUTHORITY_HOST"}}) {
    if (field->empty()) *field = process::Variable(variable);
  }
  if (options.endpoints.login.empty()) options.endpoints.login = "https://login.microsoftonline.com";
}

Credentials::Credentials(const AzureOptions& options)
    : options_(options),
      client_(options.http),
      kind_(options.credentials.kind),
      token_(
          {.least = absl::Seconds(30),
           .time_left = [&options](const AccessToken& each) { return each.expires - cache::TimerNow(options.clock); },
           .early = absl::Minutes(5)}) {
  if (kind_ != CredentialKind::kAutomatic) return;
  if (!options.credentials.federated_token_file.empty()) kind_ = CredentialKind::kWorkloadIdentity;
  if (!options.credentials.client_secret.empty()) kind_ = CredentialKind::kClientSecret;
}

absl::StatusOr<std::shared_ptr<const AccessToken>> Credentials::Token(const CallContext& context) {
  return token_.Get([&] { return cache::TimerNow(options_.clock); }, [&] { return http::CheckContext(context); },
                    [&] { return Fetch(context); });
}

absl::StatusOr<AccessToken> Credentials::Fetch(const CallContext& context) {
  if (kind_ == CredentialKind::kManagedIdentity) return FromMetadata(context);
  if (kind_ == CredentialKind::kCli) return FromCli(context);
  if (kind_ != CredentialKind::kAutomatic) return FromLogin(context);

  // The source that answers is kept, so that the provider never changes its identity.
  absl::StatusOr<AccessToken> managed = FromMetadata(context);
  if (managed.ok()) {
    kind_ = CredentialKind::kManagedIdentity;
    return managed;
  }
  if (absl::Status status = http::CheckContext(context); !status.ok()) return status;
  absl::StatusOr<AccessToken> cli = FromCli(context);
  if (cli.ok()) kind_ = CredentialKind::kCli;
  if (!absl::IsUnauthenticated(cli.status())) return cli;
  return absl::UnauthenticatedError(
      "no Azure credentials: neither AZURE_CLIENT_SECRET nor AZURE_FEDERATED_TOKEN_FILE is set; managed identity: " +
      std::string(managed.status().message()) + "; " + std::string(cli.status().message()));
}

absl::StatusOr<AccessToken> Credentials::FromLogin(const CallContext& context) {
  const AzureCredentials& given = options_.credentials;
  if (given.tenant_id.empty() || given.client_id.empty()) {
    return absl::UnauthenticatedError("Azure sign-in needs AZURE_TENANT_ID and AZURE_CLIENT_ID");
  }
  http::Form form = {{"grant_type", "client_credentials"},
                     {"client_id", given.client_id},
                     {"scope", options_.endpoints.management + "/.default"}};
  if (kind_ == CredentialKind::kClientSecret) {
    if (given.client_secret.empty()) return absl::UnauthenticatedError("Azure sign-in needs AZURE_CLIENT_SECRET");
    form.emplace_back("client_secret", given.client_secret);
  } else {
    // Read each time, as the kubelet rotates it.
    const std::optional<std::string> assertion = text::ReadTrimmed(given.federated_token_file);
    if (!assertion) {
      return absl::UnauthenticatedError("cannot read AZURE_FEDERATED_TOKEN_FILE \"" +
                                        text::Excerpt(given.federated_token_file) + '"');
    }
    form.emplace_back("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
    form.emplace_back("client_assertion", *assertion);
  }
  return Request({.method = "POST",
                  .url = options_.endpoints.login + "/" + http::UrlEscape(given.tenant_id) + "/oauth2/v2.0/token",
                  .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
                  .body = http::FormEncode(form)},
                 context);
}

absl::StatusOr<AccessToken> Credentials::FromMetadata(const CallContext& context) {
  if (options_.endpoints.metadata.empty()) return absl::UnauthenticatedError("the metadata endpoint is turned off");
  http::Form query = {{"api-version", "2018-02-01"}, {"resource", options_.endpoints.management + "/"}};
  if (!options_.credentials.client_id.empty()) query.emplace_back("client_id", options_.credentials.client_id);
  http::Request request = {
      .url = options_.endpoints.metadata + "/metadata/identity/oauth2/token?" + http::FormEncode(query),
      .headers = {{"Metadata", "true"}},
      // The service answers so while it is being updated.
      .also_retry = [](const http::Response& reply) { return reply.status == 404 || reply.status == 410; }};
  // Off Azure nothing answers, and the user should not wait long to learn it.
  if (kind_ == CredentialKind::kAutomatic) {
    request.max_attempts = 1;
    request.attempt_timeout = absl::Seconds(2);
  }
  return Request(request, context);
}

absl::StatusOr<AccessToken> Credentials::FromCli(const CallContext& context) const {
  const absl::StatusOr<process::Result> result =
      process::Run({options_.credentials.cli_program, "account", "get-access-token", "--output", "json", "--resource",
                    options_.endpoints.management + "/", "--subscription", options_.subscription_id},
                   context);
  if (absl::IsNotFound(result.status())) return absl::UnauthenticatedError("the Azure CLI is not installed");
  if (!result.ok()) return result.status();
  if (result->exit_code != 0) return absl::UnauthenticatedError("the Azure CLI gave no token; run az login");
  return ParseToken(result->output);
}

absl::StatusOr<AccessToken> Credentials::Request(const http::Request& request, const CallContext& context) {
  absl::StatusOr<http::Response> reply = client_.Send(request, context);
  if (!reply.ok()) return reply.status();
  if (reply->ok()) return ParseToken(std::move(reply->body));
  std::string reason = "HTTP " + std::to_string(reply->status);
  ParseReply(reply->body, [&](document::Value root) {
    reason = root["error_description"].String(reason);
  }).IgnoreError();
  const absl::Status status(http::StatusCodeOf(reply->status), "Azure sign-in: " + text::Excerpt(reason));
  return IsPassing(status) ? status : absl::UnauthenticatedError(status.message());
}

absl::StatusOr<AccessToken> Credentials::ParseToken(std::string json) const {
  AccessToken token{.expires = cache::TimerNow(options_.clock)};
  const absl::Status status = ParseReply(std::move(json), [&](document::Value root) {
    token.text = root["access_token"].String(root["accessToken"].Text());
    if (const auto seconds = internal::ParseInteger(root["expires_in"].Text())) {
      token.expires += absl::Seconds(*seconds);
    } else if (const auto epoch = internal::ParseInteger(root["expires_on"].Text())) {
      token.expires += absl::FromUnixSeconds(*epoch) - cache::TimeOfDay(options_.clock);
    } else {
      // An older CLI gives only a local time, and renews its tokens five minutes early.
      token.expires += absl::Minutes(5);
    }
  });
  // The parser's message could quote the token.
  if (!status.ok() || token.text.empty()) return absl::UnauthenticatedError("Azure sign-in: the reply holds no token");
  return token;
}

}  // namespace stowage::azure
