// Signed calls in one region, with their pages.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "providers/aws/credentials.h"
#include "providers/aws/transport.h"
#include "stowage/http_client.h"
#include "support/document/document.h"
#include "support/text/json.h"

namespace stowage::aws {

// All must hold; each holds if any of its values does.
using Filters = std::vector<std::pair<std::string, std::vector<std::string>>>;

inline const Filters::value_type kNotTerminated = {"instance-state-name",
                                                   {"pending", "running", "stopping", "stopped", "shutting-down"}};

http::Form FilterForm(const Filters& filters);

// A cheap handle for the length of one call to the provider.
struct Api {
  using ReadJson = std::function<void(document::Value)>;

  Transport* transport;
  Credentials* credentials;
  std::string region;
  CallContext context;

  const AwsOptions& options() const { return transport->options(); }
  absl::Time Now() const { return transport->Now(); }
  absl::Time TimerNow() const { return transport->TimerNow(); }
  Api In(const std::string& other_region) const { return {transport, credentials, other_region, context}; }
  // For a call that must not use up the time of those that follow it.
  Api Within(absl::Duration most) const;
  absl::Status Wait(absl::Duration wait) const { return transport->Client("waits").Wait(wait, context); }

  absl::StatusOr<pugi::xml_document> Query(const Service& service, const std::string& action, const http::Form& form,
                                           Fault* fault = nullptr) const;
  // Visits each item of the list `set` on every page of an EC2 action. A page size of zero asks for no pages.
  absl::Status Describe(const std::string& action, http::Form form, int page_size, const char* set,
                        const std::function<void(Xml)>& visit, Fault* fault = nullptr) const;
  // The same for IAM.
  absl::Status ListIam(const std::string& action, const http::Form& form, const char* list,
                       const std::function<void(Xml)>& visit, Fault* fault = nullptr) const;

  absl::Status Json(const Call& call, const ReadJson& read) const;
  absl::Status Json(const Service& service, const std::string& action, const text::Json& body,
                    const ReadJson& read) const {
    return Json({&service, region, action, body.text()}, read);
  }
  absl::Status JsonPages(const Service& service, const std::string& action, const text::Json& body,
                         const ReadJson& read) const;
  absl::Status RestPages(const Service& service, const std::string& action, const std::string& path,
                         const ReadJson& read) const;

 private:
  absl::StatusOr<std::string> Send(const Call& call, Fault& fault) const;
};

}  // namespace stowage::aws
