// Calls to Azure Resource Manager: tokens, errors, pages and long-running operations.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "providers/azure/credentials.h"
#include "stowage/http_client.h"
#include "support/document/document.h"

namespace stowage::azure {

inline constexpr char kComputeVersion[] = "?api-version=2026-04-01";
inline constexpr char kNetworkVersion[] = "?api-version=2026-05-01";

using Reader = std::function<void(document::Value)>;

// Whether a failed call may have taken effect, or may work if it is repeated.
inline bool IsPassing(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) || absl::IsCancelled(status);
}

// To callers NotFound means that a machine is gone, not a subnet, a cluster or a list.
inline absl::Status NotOfAMachine(const absl::Status& status) {
  return absl::IsNotFound(status) ? absl::FailedPreconditionError(status.message()) : status;
}

// Unavailable unless the body is a JSON object that `read` finds no fault in.
absl::Status ParseReply(std::string body, const Reader& read);

// One of Azure's errors, which keeps its codes and whole message for ErrorMentions.
absl::Status AzureError(absl::StatusCode code, const std::string& azure_code, const std::string& message);
// From {"code", "message", "details"}.
absl::Status AzureError(absl::StatusCode code, document::Value error);
// Ignores letter case.
bool ErrorMentions(const absl::Status& status, std::string_view text);
// Whether Azure itself has said that a resource, or what would hold it, does not exist.
inline bool IsMissing(const absl::Status& status) {
  return absl::IsNotFound(status) || ErrorMentions(status, "ResourceGroupNotFound") ||
         ErrorMentions(status, "SubscriptionNotFound");
}

// Reads pages from `url` on, until one has no `link_field`. `get` is handed only URLs with the origin of the first.
absl::Status ReadPages(std::string url, std::string_view link_field,
                       const std::function<absl::StatusOr<http::Response>(const std::string&)>& get,
                       const Reader& read_page);

// Safe to use from many threads. A path starts at "/subscriptions" and has its query. `options` must outlive it.
class Arm {
 public:
  explicit Arm(const AzureOptions& options) : options_(options), credentials_(options), client_(options.http) {}

  // "/subscriptions/ID", or "/subscriptions/ID/resourceGroups/NAME".
  std::string Scope(const std::string& resource_group = {}) const;

  absl::Status SignIn(const CallContext& context) { return credentials_.Token(context).status(); }

  absl::Status Get(const std::string& path, const CallContext& context, const Reader& read);
  absl::Status List(const std::string& path, const CallContext& context, const Reader& read_item, int* pages = nullptr);
  // The length of a reply that is a bare list.
  absl::StatusOr<size_t> Count(const std::string& path, const CallContext& context);

  struct Change {
    std::string method;
    std::string path;
    std::string body;
    bool only_if_absent = false;
    bool wait = true;  // for the operation that it starts
    std::vector<std::pair<std::string, std::string>> headers;
  };
  absl::Status Apply(const Change& change, const CallContext& context);

  absl::Status Wait(absl::Duration wait, const CallContext& context) { return client_.Wait(wait, context); }

 private:
  // A reply that is not a success comes back as a status.
  absl::StatusOr<http::Response> Send(http::Request request, const CallContext& context);
  absl::Status Await(http::Response reply, const CallContext& context);

  const AzureOptions& options_;
  Credentials credentials_;
  http::Client client_;
};

}  // namespace stowage::azure
