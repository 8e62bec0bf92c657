#include "providers/aws/transport.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "stowage/http_client.h"
#include "support/document/document.h"
#include "support/process/process.h"
#include "support/text/strings.h"

namespace stowage::aws {
namespace {

// EC2 has Response/Errors/Error, the other query services ErrorResponse/Error, and the JSON ones a type.
Fault FaultOf(const http::Response& response) {
  Fault fault{.repeated = response.attempts > 1};
  if (pugi::xml_document xml; xml.load_buffer(response.body.data(), response.body.size())) {
    const Xml error = xml.find_node([](Xml node) { return std::string_view(node.name()) == "Error"; });
    fault.code = Text(error, "Code");
    fault.message = Text(error, "Message");
  } else {
    const std::string header = response.Header("x-amzn-errortype");
    fault.code = header.substr(0, header.find(':'));
    document::Parse("error", response.body, [&](document::Value root) {
      fault.code = root["__type"].String(fault.code);
      fault.message = root["message"].String(root["Message"].Text());
    }).IgnoreError();
    fault.code.erase(0, fault.code.find('#') + 1);
  }
  if (fault.code.empty()) fault.code = "HTTP " + std::to_string(response.status);
  return fault;
}

// A complaint about a signature goes on to quote the request, session token and all.
std::string SafeMessage(std::string message, const Keys* keys) {
  if (keys != nullptr) absl::StrReplaceAll({{keys->token, "(hidden)"}, {keys->secret, "(hidden)"}}, &message);
  return OneLine(std::move(message));
}

}  // namespace

std::string OneLine(std::string message) {
  message.resize(std::min({message.size(), message.find('\n'), size_t{400}}));
  std::replace_if(
      message.begin(), message.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return message;
}

Call QueryCall(const Service& service, const std::string& region, const std::string& action, http::Form form) {
  form.insert(form.begin(), {{"Action", action}, {"Version", service.version}});
  // Spaces are spelt as the SDKs spell them, since moto encodes the form afresh before it checks the signature.
  return {&service, region, action, absl::StrReplaceAll(http::FormEncode(form), {{"%20", "+"}})};
}

bool IsPassingError(std::string_view code) {
  return text::IsOneOf(
      code, {"RequestLimitExceeded", "Throttling", "ThrottlingException", "ThrottledException", "RequestThrottled",
             "RequestThrottledException", "TooManyRequestsException", "EC2ThrottledException", "RequestTimeout",
             "RequestTimeoutException", "InternalError", "InternalFailure", "InternalErrorException", "ServerInternal",
             "ServiceUnavailable", "Unavailable", "IDPCommunicationError", "ConcurrentTagAccess"});
}

absl::StatusCode CodeOfError(std::string_view code, int http_status) {
  if (IsPassingError(code)) return absl::StatusCode::kUnavailable;
  if (text::IsOneOf(code,
                    {"AuthFailure", "ExpiredToken", "ExpiredTokenException", "RequestExpired", "InvalidClientTokenId",
                     "UnrecognizedClientException", "SignatureDoesNotMatch", "InvalidSignatureException",
                     "InvalidIdentityToken", "IncompleteSignature", "MissingAuthenticationToken"})) {
    return absl::StatusCode::kUnauthenticated;
  }
  if (code.starts_with("AuthFailure.") || code.starts_with("AccessDenied") ||
      text::IsOneOf(code, {"UnauthorizedOperation", "OptInRequired", "Blocked", "PendingVerification"})) {
    return absl::StatusCode::kPermissionDenied;
  }
  // To our callers NotFound means that a machine is gone, which only the code that asked about one can tell.
  return http_status == 404 ? absl::StatusCode::kFailedPrecondition : http::StatusCodeOf(http_status);
}

std::string Transport::Variable(const std::string& name) const {
  return options_.environment ? options_.environment(name) : process::Variable(name);
}

http::Client& Transport::Client(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return clients_.try_emplace(name, options_.http).first->second;
}

std::string Transport::Endpoint(const Call& call) const {
  const auto option = [&](const std::string& key) {
    const auto found = options_.endpoints.find(key);
    return found == options_.endpoints.end() ? "" : found->second;
  };
  for (std::string url :
       {option(call.service->name), option("*"), Variable(std::string("AWS_ENDPOINT_URL_") + call.service->variable),
        Variable("AWS_ENDPOINT_URL")}) {
    if (url.ends_with('/')) url.pop_back();
    if (!url.empty()) return absl::StrReplaceAll(url, {{"{region}", call.region}});
  }
  return UsualEndpoint(*call.service, call.region,
                       options_.fips || text::Lower(Variable("AWS_USE_FIPS_ENDPOINT")) == "true");
}

absl::StatusOr<std::string> Transport::Send(const Call& call, const Keys* keys, const CallContext& context,
                                            Fault& fault) {
  const Service& service = *call.service;
  http::Request request{.url = Endpoint(call) + call.path, .body = call.body};
  request.also_retry = [](const http::Response& reply) { return !reply.ok() && IsPassingError(FaultOf(reply).code); };
  if (call.path == "/") {
    request.method = "POST";
    if (service.target == nullptr) {
      request.headers = {{"Content-Type", "application/x-www-form-urlencoded; charset=utf-8"}};
    } else {
      request.headers = {{"Content-Type", std::string("application/x-amz-json-") + service.version},
                         {"X-Amz-Target", std::string(service.target) + "." + call.action}};
    }
  }
  if (keys != nullptr) {
    request.signature = {call.region, service.name, keys->id, keys->secret};
    if (!keys->token.empty()) request.headers.emplace_back("X-Amz-Security-Token", keys->token);
  }
  absl::StatusOr<http::Response> reply = Client(service.name + (" " + call.region)).Send(request, context);
  const std::string subject = service.name + (":" + call.action) + " in " + call.region + ": ";
  fault = {};
  if (!reply.ok()) return absl::Status(reply.status().code(), subject + std::string(reply.status().message()));
  if (reply->ok()) return std::move(reply->body);
  fault = FaultOf(*reply);
  fault.message = SafeMessage(fault.code + (fault.message.empty() ? "" : ": " + fault.message), keys);
  return absl::Status(CodeOfError(fault.code, reply->status), subject + fault.message);
}

absl::StatusOr<pugi::xml_document> ParseReply(const std::string& action, const std::string& body) {
  pugi::xml_document xml;
  if (!xml.load_buffer(body.data(), body.size()) || xml.document_element().name() != action + "Response") {
    return absl::UnavailableError(action + ": the reply is not the XML that was expected");
  }
  return xml;
}

absl::Time TimeOf(const std::string& text) {
  absl::Time time;
  return absl::ParseTime(absl::RFC3339_full, text, &time, nullptr) ? time : absl::InfinitePast();
}

}  // namespace stowage::aws
