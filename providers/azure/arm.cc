#include "providers/azure/arm.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/cord.h"
#include "support/http/retry_after.h"
#include "support/http/url.h"

namespace stowage::azure {
namespace {

constexpr char kErrorPayload[] = "stowage.dev/azure-error";

bool SameOrigin(const std::string& a, const std::string& b) {
  const std::optional<http::Url> first = http::ParseUrl(a);
  const std::optional<http::Url> second = http::ParseUrl(b);
  return first && second && first->Origin() == second->Origin();
}

absl::Status ForeignLink() {
  return absl::UnavailableError("Azure's reply links to another host; it was not followed");
}

bool IsBusy(const http::Response& reply) {
  const auto says = [&](std::string_view code) { return reply.body.find(code) != std::string::npos; };
  return !reply.ok() && (says("\"AnotherOperationInProgress\"") || says("\"RetryableError\"") ||
                         says("\"ReferencedResourceNotProvisioned\""));
}

// Azure also answers 404 when it cannot look, which says nothing of the resource that was asked for.
bool BlamesScope(std::string_view code) {
  return code == "ResourceGroupNotFound" || code == "SubscriptionNotFound" || code.starts_with("Invalid") ||
         code == "NoRegisteredProviderFound" || code == "MissingSubscription";
}

absl::Status ErrorOf(const http::Response& reply) {
  absl::StatusCode code = IsBusy(reply) ? absl::StatusCode::kUnavailable : http::StatusCodeOf(reply.status);
  if (reply.status == 412) code = absl::StatusCode::kAlreadyExists;  // our only precondition is If-None-Match
  const absl::StatusCode in_doubt = code == absl::StatusCode::kNotFound ? absl::StatusCode::kFailedPrecondition : code;
  // A reply with no error of Azure's may be a proxy's.
  absl::Status error = AzureError(in_doubt, "HTTP " + std::to_string(reply.status), "");
  ParseReply(reply.body, [&](document::Value root) {
    // AKS leaves out the wrapper.
    if (!root["error"] && !root["code"]) return;
    const document::Value body = root["error"] ? root["error"] : root;
    if (body.is_map()) error = AzureError(BlamesScope(body["code"].Text()) ? in_doubt : code, body);
  }).IgnoreError();
  return error;
}

}  // namespace

absl::Status ParseReply(std::string body, const Reader& read) {
  bool is_object = false;
  const absl::Status status = document::Parse("Azure's reply", std::move(body), [&](document::Value root) {
    is_object = root.is_map();
    if (is_object) read(root);
  });
  if (!status.ok()) return absl::UnavailableError(status.message());
  return is_object ? absl::OkStatus() : absl::UnavailableError("Azure's reply is not a JSON object");
}

absl::Status AzureError(absl::StatusCode code, const std::string& azure_code, const std::string& message) {
  constexpr size_t kLongest = 600;
  const std::string text = azure_code + (message.empty() ? "" : ": ") + message;
  std::string shown = text.substr(0, kLongest);
  std::replace_if(
      shown.begin(), shown.end(), [](char c) { return !absl::ascii_isprint(c); }, ' ');
  absl::Status status(code, "Azure: " + shown);
  status.SetPayload(kErrorPayload, absl::Cord(absl::AsciiStrToLower(text)));
  return status;
}

absl::Status AzureError(absl::StatusCode code, document::Value error) {
  std::string message = error["message"].String();
  for (const document::Value detail : error["details"].Items()) {
    message.append(" ").append(detail["code"].Text()).append(": ").append(detail["message"].Text());
  }
  return AzureError(code, error["code"].String("Failed"), message);
}

bool ErrorMentions(const absl::Status& status, std::string_view text) {
  const auto payload = status.GetPayload(kErrorPayload);
  return payload && std::string(*payload).find(absl::AsciiStrToLower(std::string(text))) != std::string::npos;
}

absl::Status ReadPages(std::string url, std::string_view link_field,
                       const std::function<absl::StatusOr<http::Response>(const std::string&)>& get,
                       const Reader& read_page) {
  constexpr int kMostPages = 2000;
  for (int page = 0; page < kMostPages; ++page) {
    absl::StatusOr<http::Response> reply = get(url);
    if (!reply.ok()) return reply.status();
    if (!reply->ok()) return ErrorOf(*reply);
    std::string next;
    absl::Status status = ParseReply(std::move(reply->body), [&](document::Value root) {
      read_page(root);
      next = root[link_field].String();
    });
    if (!status.ok() || next.empty()) return status;
    // The price list leaves the spaces of its filter unescaped.
    for (size_t at = next.find(' '); at != std::string::npos; at = next.find(' ', at)) next.replace(at, 1, "%20");
    if (!SameOrigin(url, next)) return ForeignLink();
    if (next == url) break;
    url = std::move(next);
  }
  return absl::UnavailableError("Azure's listing does not end");
}

std::string Arm::Scope(const std::string& resource_group) const {
  return "/subscriptions/" + options_.subscription_id + (resource_group.empty() ? "" : "/resourceGroups/") +
         resource_group;
}

absl::StatusOr<http::Response> Arm::Send(http::Request request, const CallContext& context) {
  request.also_retry = IsBusy;
  request.headers.emplace_back("Accept", "application/json");
  request.headers.emplace_back("Authorization", "");
  for (bool renewed = false;; renewed = true) {
    const auto token = credentials_.Token(context);
    if (!token.ok()) return token.status();
    request.headers.back().second = "Bearer " + (*token)->text;
    absl::StatusOr<http::Response> reply = client_.Send(request, context);
    if (!reply.ok() || reply->ok()) return reply;
    if (reply->status != 401 || renewed) return ErrorOf(*reply);
    credentials_.Discard(*token);
  }
}

absl::Status Arm::Get(const std::string& path, const CallContext& context, const Reader& read) {
  absl::StatusOr<http::Response> reply = Send({.url = options_.endpoints.management + path}, context);
  return reply.ok() ? ParseReply(std::move(reply->body), read) : reply.status();
}

absl::Status Arm::List(const std::string& path, const CallContext& context, const Reader& read_item, int* pages) {
  return ReadPages(
      options_.endpoints.management + path, "nextLink",
      [&](const std::string& url) { return Send({.url = url}, context); },
      [&](document::Value page) {
        if (pages != nullptr) ++*pages;
        for (const document::Value item : page["value"].Required().Items()) read_item(item);
      });
}

absl::StatusOr<size_t> Arm::Count(const std::string& path, const CallContext& context) {
  absl::StatusOr<http::Response> reply = Send({.url = options_.endpoints.management + path}, context);
  if (!reply.ok()) return reply.status();
  size_t count = 0;
  const absl::Status status = document::Parse("Azure's reply", std::move(reply->body), [&](document::Value root) {
    for ([[maybe_unused]] const document::Value item : root.Items()) ++count;
  });
  if (!status.ok()) return absl::UnavailableError(status.message());
  return count;
}

absl::Status Arm::Apply(const Change& change, const CallContext& context) {
  http::Request request = {
      .method = change.method, .url = options_.endpoints.management + change.path, .body = change.body};
  request.headers = change.headers;
  if (!change.body.empty()) request.headers.emplace_back("Content-Type", "application/json");
  if (change.only_if_absent) request.headers.emplace_back("If-None-Match", "*");
  absl::StatusOr<http::Response> reply = Send(std::move(request), context);
  if (!reply.ok() || !change.wait) return reply.status();
  return Await(*std::move(reply), context);
}

absl::Status Arm::Await(http::Response reply, const CallContext& context) {
  constexpr int kMostPolls = 1000;
  std::string url = reply.Header("azure-asyncoperation");
  // Without that header, the operation runs for as long as its location answers 202.
  const bool has_status = !url.empty();
  if (!has_status && reply.status == 202) url = reply.Header("location");
  if (url.empty()) return absl::OkStatus();
  if (!SameOrigin(options_.endpoints.management, url)) return ForeignLink();
  for (int poll = 0; poll < kMostPolls; ++poll) {
    const absl::Duration wait = http::RetryAfter(reply).value_or(absl::Seconds(std::min(poll + 1, 5)));
    if (absl::Status status = Wait(std::min(wait, absl::Minutes(1)), context); !status.ok()) return status;
    absl::StatusOr<http::Response> next = Send({.url = url}, context);
    if (!next.ok()) return next.status();
    reply = *std::move(next);
    if (!has_status && reply.status != 202) return absl::OkStatus();
    if (!has_status) continue;
    std::optional<absl::Status> outcome;
    absl::Status parsed = ParseReply(reply.body, [&](document::Value root) {
      const std::string_view state = root["status"].Required().Text();
      if (state == "Succeeded") outcome = absl::OkStatus();
      if (state == "Failed" || state == "Canceled") outcome = AzureError(absl::StatusCode::kAborted, root["error"]);
    });
    if (!parsed.ok()) return parsed;
    if (outcome) return *outcome;
  }
  return absl::DeadlineExceededError("Azure's operation does not end");
}

}  // namespace stowage::azure
