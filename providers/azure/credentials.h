// Access tokens for Azure Resource Manager, from Microsoft Entra ID.
#pragma once

#include <memory>
#include <string>

#include "stowage/azure_provider.h"
#include "stowage/http_client.h"
#include "support/cache/renewed.h"
#include "support/cache/timer.h"

namespace stowage::azure {

// Fills what the options leave to the environment.
void ReadEnvironment(AzureOptions& options);

struct AccessToken {
  std::string text;
  absl::Time expires;  // by the timers' clock
};

// Safe to use from many threads. `options` must outlive it.
class Credentials {
 public:
  explicit Credentials(const AzureOptions& options);

  // Renews the token a while before it expires.
  absl::StatusOr<std::shared_ptr<const AccessToken>> Token(const CallContext& context);
  // For a token that Azure has refused.
  void Discard(const std::shared_ptr<const AccessToken>& token) { token_.Discard(token); }

 private:
  absl::StatusOr<AccessToken> Fetch(const CallContext& context);
  absl::StatusOr<AccessToken> FromLogin(const CallContext& context);
  absl::StatusOr<AccessToken> FromMetadata(const CallContext& context);
  absl::StatusOr<AccessToken> FromCli(const CallContext& context) const;
  absl::StatusOr<AccessToken> Request(const http::Request& request, const CallContext& context);
  absl::StatusOr<AccessToken> ParseToken(std::string json) const;

  const AzureOptions& options_;
  http::Client client_;
  AzureCredentials::Kind kind_;  // for the one thread that fetches
  cache::Renewed<AccessToken> token_;
};

}  // namespace stowage::azure
