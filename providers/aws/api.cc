#include "providers/aws/api.h"

#include <algorithm>
#include <set>

#include "absl/time/clock.h"
#include "stowage/http_client.h"
#include "support/text/json.h"

namespace stowage::aws {
namespace {

// `fetch` takes a page's token, empty at first, and replaces it with the next one.
absl::Status EachPage(const std::string& action, const std::function<absl::Status(std::string&)>& fetch) {
  std::set<std::string> seen;
  for (std::string token; seen.insert(token).second;) {
    if (absl::Status status = fetch(token); !status.ok() || token.empty()) return status;
  }
  return absl::UnavailableError(action + ": the pages go round in a circle");
}

}  // namespace

http::Form FilterForm(const Filters& filters) {
  http::Form form;
  for (size_t i = 0; i < filters.size(); ++i) {
    const std::string prefix = "Filter." + std::to_string(i + 1);
    form.emplace_back(prefix + ".Name", filters[i].first);
    int number = 0;
    for (const std::string& value : filters[i].second) {
      form.emplace_back(prefix + ".Value." + std::to_string(++number), value);
    }
  }
  return form;
}

Api Api::Within(absl::Duration most) const {
  Api brief = *this;
  brief.context.deadline = std::min(context.deadline, absl::Now() + most);
  return brief;
}

absl::StatusOr<std::string> Api::Send(const Call& call, Fault& fault) const {
  const auto keys = credentials->Get(context);
  if (!keys.ok()) return keys.status();
  absl::StatusOr<std::string> body = transport->Send(call, keys->get(), context, fault);
  if (!absl::IsUnauthenticated(body.status())) return body;
  // The keys may have been revoked or rotated before their time.
  credentials->Reject(*keys);
  const auto others = credentials->Get(context);
  if (!others.ok() || ((*others)->id == (*keys)->id && (*others)->token == (*keys)->token)) return body;
  const bool repeated = fault.repeated;
  body = transport->Send(call, others->get(), context, fault);
  fault.repeated = fault.repeated || repeated;
  return body;
}

absl::StatusOr<pugi::xml_document> Api::Query(const Service& service, const std::string& action, const http::Form& form,
                                              Fault* fault) const {
  Fault unwanted;
  const std::string served_in = &service == &kIam ? PartitionOf(region).iam_region : region;
  const absl::StatusOr<std::string> body =
      Send(QueryCall(service, served_in, action, form), fault != nullptr ? *fault : unwanted);
  if (!body.ok()) return body.status();
  return ParseReply(action, *body);
}

absl::Status Api::Describe(const std::string& action, http::Form form, int page_size, const char* set,
                           const std::function<void(Xml)>& visit, Fault* fault) const {
  if (page_size > 0) form.emplace_back("MaxResults", std::to_string(page_size));
  return EachPage(action, [&](std::string& token) {
    http::Form page = form;
    if (!token.empty()) page.emplace_back("NextToken", token);
    const absl::StatusOr<pugi::xml_document> reply = Query(kEc2, action, page, fault);
    if (!reply.ok()) return reply.status();
    for (const Xml item : Items(reply->document_element(), set)) visit(item);
    token = Text(reply->document_element(), "nextToken");
    return absl::OkStatus();
  });
}

absl::Status Api::ListIam(const std::string& action, const http::Form& form, const char* list,
                          const std::function<void(Xml)>& visit, Fault* fault) const {
  return EachPage(action, [&](std::string& token) {
    http::Form page = form;
    if (!token.empty()) page.emplace_back("Marker", token);
    const absl::StatusOr<pugi::xml_document> reply = Query(kIam, action, page, fault);
    if (!reply.ok()) return reply.status();
    const Xml result = reply->document_element().child((action + "Result").c_str());
    for (const Xml item : result.child(list).children("member")) visit(item);
    token = Text(result, "IsTruncated") == "true" ? Text(result, "Marker") : "";
    return absl::OkStatus();
  });
}

absl::Status Api::Json(const Call& call, const ReadJson& read) const {
  Fault fault;
  absl::StatusOr<std::string> body = Send(call, fault);
  if (!body.ok()) return body.status();
  const absl::Status status = document::Parse("the reply to " + call.action, *std::move(body), read);
  return status.ok() ? status : absl::UnavailableError(status.message());
}

absl::Status Api::JsonPages(const Service& service, const std::string& action, const text::Json& body,
                            const ReadJson& read) const {
  return EachPage(action, [&](std::string& token) {
    text::Json page = body;
    if (!token.empty()) page.Set("NextToken", std::exchange(token, ""));
    return Json(service, action, page, [&](document::Value root) {
      read(root);
      token = root["NextToken"].String();
    });
  });
}

absl::Status Api::RestPages(const Service& service, const std::string& action, const std::string& path,
                            const ReadJson& read) const {
  return EachPage(action, [&](std::string& token) {
    const std::string query = token.empty() ? "" : "?nextToken=" + http::UrlEscape(token);
    return Json({&service, region, action, "", path + query}, [&](document::Value root) {
      read(root);
      token = root["nextToken"].String();
    });
  });
}

}  // namespace stowage::aws
