#include "kube/client/survey.h"

#include <map>
#include <optional>

#include "kube/client/list.h"

namespace stowage::kube {
namespace {

absl::Status Discover(Channel& channel, const std::string& path, const std::function<void(document::Value)>& read) {
  absl::StatusOr<std::string> reply = channel.Send({.path = path});
  return reply.ok() ? document::Parse(path, *std::move(reply), read) : reply.status();
}

// The first of `api_versions` that has the kind, or empty. Listing a kind that does not exist is forbidden, rather
// than not found, to a user with few rights.
absl::StatusOr<std::string_view> ServedVersion(Channel& channel, std::string_view plural,
                                               const std::vector<std::string>& api_versions) {
  for (const std::string& api_version : api_versions) {
    bool served = false;
    absl::Status status = Discover(channel, "/apis/" + api_version, [&](document::Value root) {
      for (const document::Value each : root["resources"].Items()) served |= each["name"].Text() == plural;
    });
    if (!status.ok()) return status;
    if (served) return api_version;
  }
  return std::string_view();
}

// Whatever the server said, the fault is not in the user's input.
absl::Status SurveyFailure(std::string_view what, const absl::Status& status) {
  const bool plain = absl::IsPermissionDenied(status) || absl::IsCancelled(status);
  return {plain ? status.code() : absl::StatusCode::kUnavailable,
          std::string("cannot list the cluster's ").append(what).append(": ").append(std::string(status.message()))};
}

// The "group/version" names of each group, the server's favourite first.
using Groups = std::map<std::string, std::vector<std::string>>;

// One attempt at all the lists.
class SurveyPass {
 public:
  SurveyPass(Channel& channel, Groups& groups, int page_size, const SurveySink& sink)
      : channel_(channel), groups_(groups), page_size_(page_size), sink_(sink) {}

  absl::StatusOr<std::vector<std::string>> Run(std::span<const Kind> kinds) {
    for (const Kind& kind : kinds) {
      if (absl::Status status = ListKind(kind); !status.ok()) return status;
    }
    return served_;
  }
  bool expired() const { return expired_; }

 private:
  absl::Status ListKind(const Kind& kind) {
    Resource resource = kind.resource;
    if (kind.own() || kind.Has(Kind::kForeign)) {
      const auto version = ServedVersion(channel_, resource.plural, groups_[std::string(resource.group())]);
      if (!version.ok()) return SurveyFailure(resource.plural, version.status());
      if (version->empty()) return absl::OkStatus();
      resource.api_version = *version;
    }
    std::optional<absl::Status> taken;
    const absl::Status listed = ListInPages(channel_, resource, page_size_, [&](ListedObject object) {
                                  if (!taken || taken->ok()) taken = sink_.take(std::move(object.json));
                                }).status();
    // Half of a kind is not as good as none.
    if (kind.Has(Kind::kDispensable) && absl::IsPermissionDenied(listed) && !taken) return absl::OkStatus();
    expired_ = absl::IsOutOfRange(listed);
    if (!listed.ok()) return SurveyFailure(resource.plural, listed);
    served_.emplace_back(resource.kind);
    return taken.value_or(absl::OkStatus());
  }

  Channel& channel_;
  Groups& groups_;
  int page_size_;
  const SurveySink& sink_;
  std::vector<std::string> served_;
  bool expired_ = false;
};

}  // namespace

absl::StatusOr<std::vector<std::string>> Survey(Api& api, std::span<const Kind> known, const SurveySink& sink) {
  Channel channel(api.link());
  Groups groups;
  const absl::Status discovered = Discover(channel, "/apis", [&](document::Value root) {
    for (const document::Value group : root["groups"].Required().Items()) {
      for (const document::Value version : group["versions"].Items()) {
        groups[group["name"].String()].push_back(version["groupVersion"].String());
      }
    }
  });
  if (!discovered.ok()) return SurveyFailure("API groups", discovered);

  // Ours come last, as an object replaces an earlier one of its kind and name.
  std::vector<Kind> in_order(known.begin(), known.end());
  std::stable_partition(in_order.begin(), in_order.end(), [](const Kind& each) { return !each.own(); });
  absl::StatusOr<std::vector<std::string>> served;
  for (const int page_size : kPageSizes) {
    SurveyPass pass(channel, groups, page_size, sink);
    served = pass.Run(in_order);
    if (!pass.expired()) break;
    sink.start_over();
  }
  return served;
}

}  // namespace stowage::kube
