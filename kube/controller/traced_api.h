// Logs each change to the cluster at the debug level. Bodies are left out, as they hold users' data.
#pragma once

#include "fmt/format.h"
#include "kube/client/api.h"
#include "kube/controller/reporter.h"

namespace stowage::controller {

class TracedApi final : public kube::Api {
 public:
  using Reply = absl::StatusOr<std::string>;

  TracedApi(kube::Api& api, const Reporter& reporter) : api_(&api), reporter_(&reporter) {}

  std::string default_namespace() const override { return api_->default_namespace(); }
  kube::Link link() const override { return api_->link(); }
  Reply Get(const std::string& path) override { return api_->Get(path); }
  Reply Create(const std::string& path, std::string json) override {
    return Traced("POST", path, api_->Create(path, std::move(json)));
  }
  Reply Replace(const std::string& path, std::string json) override {
    return Traced("PUT", path, api_->Replace(path, std::move(json)));
  }
  Reply Patch(const std::string& path, std::string json) override {
    return Traced("PATCH", path, api_->Patch(path, std::move(json)));
  }
  Reply Delete(const std::string& path, std::string json) override {
    return Traced("DELETE", path, api_->Delete(path, std::move(json)));
  }

 private:
  Reply Traced(std::string_view method, const std::string& path, Reply reply) const {
    reporter_->Trace(fmt::format("cluster: {} {}: {}", method, path, absl::StatusCodeToString(reply.status().code())));
    return reply;
  }

  kube::Api* api_;
  const Reporter* reporter_;
};

}  // namespace stowage::controller
