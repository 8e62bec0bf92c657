#include "kube/client/api.h"

#include <vector>

#include "kube/client/channel.h"
#include "kube/client/credentials.h"
#include "stowage/http_client.h"

namespace stowage::kube {
namespace {

std::string RootOf(const Resource& resource) {
  return std::string(resource.group().empty() ? "/api/" : "/apis/").append(resource.api_version);
}

// Has as many connections as there have been requests at once.
class PooledApi final : public Api {
 public:
  explicit PooledApi(Link link) : link_(std::move(link)) {}

  std::string default_namespace() const override {
    const std::string& named = link_.credentials->access().default_namespace;
    return named.empty() ? "default" : named;
  }
  Link link() const override { return link_; }

  absl::StatusOr<std::string> Get(const std::string& path) override { return Send({"GET", path}); }
  absl::StatusOr<std::string> Create(const std::string& path, std::string json) override {
    return Send({"POST", path, std::move(json)});
  }
  absl::StatusOr<std::string> Replace(const std::string& path, std::string json) override {
    return Send({"PUT", path, std::move(json)});
  }
  absl::StatusOr<std::string> Patch(const std::string& path, std::string merge_patch) override {
    return Send({"PATCH", path, std::move(merge_patch)});
  }
  absl::StatusOr<std::string> Delete(const std::string& path, std::string delete_options) override {
    return Send({"DELETE", path, std::move(delete_options)});
  }

 private:
  absl::StatusOr<std::string> Send(const Call& call) {
    std::unique_ptr<Channel> channel;
    if (const std::lock_guard lock(mutex_); !idle_.empty()) {
      channel = std::move(idle_.back());
      idle_.pop_back();
    }
    if (channel == nullptr) channel = std::make_unique<Channel>(link_);
    absl::StatusOr<std::string> reply = channel->Send(call);
    const std::lock_guard lock(mutex_);
    // If one connection has died in silence, so have the others, and each would take a timeout to show it.
    if (absl::IsUnavailable(reply.status())) idle_.clear();
    idle_.push_back(std::move(channel));
    return reply;
  }

  const Link link_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Channel>> idle_;
};

}  // namespace

std::string Resource::Path(std::string_view key) const {
  const size_t slash = key.find('/');
  if (slash != std::string_view::npos)
    return PathIn(key.substr(0, slash)) + "/" + http::UrlEscape(key.substr(slash + 1));
  return RootOf(*this).append("/").append(plural).append(key.empty() ? "" : "/").append(http::UrlEscape(key));
}

std::string Resource::PathIn(std::string_view name_space) const {
  return RootOf(*this).append("/namespaces/").append(http::UrlEscape(name_space)).append("/").append(plural);
}

absl::StatusOr<std::unique_ptr<Api>> Api::Connect(const ApiOptions& options) {
  absl::StatusOr<Access> access = FindAccess(options);
  if (!access.ok()) return access.status();
  return std::make_unique<PooledApi>(Link{std::make_shared<Credentials>(*std::move(access)), options.cancellation});
}

absl::StatusOr<std::unique_ptr<Api>> Api::Connect(std::string server,
                                                  std::shared_ptr<const http::Transport> transport) {
  std::optional<std::string> url = ServerUrl(std::move(server));
  if (!url) return absl::InvalidArgumentError(std::string("server: ") + kServerRule);
  return std::make_unique<PooledApi>(
      Link{std::make_shared<Credentials>(Access{.server = *std::move(url), .transport = std::move(transport)})});
}

}  // namespace stowage::kube
